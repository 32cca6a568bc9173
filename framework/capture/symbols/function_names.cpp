#include "capture/symbols/function_names.hpp"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <shim/support/text.hpp>
#include <span>
#include <tuple>

#include "base/function_name.hpp"
#include "base/text.hpp"
#include "capture/symbols/plt_stubs.hpp"

#if SHIM_WITH_LIBIBERTY
// Its header declares libc's functions anew, in ways that C++ refuses.
extern "C" char* rust_demangle(const char* symbol, int options);
#endif

namespace shim::symbols {

std::string readable_name(std::string_view symbol) {
  for (const char* mark :
       {"@", ".isra.", ".constprop.", ".part.", ".cold", ".lto_priv.", ".llvm."}) {
    symbol = symbol.substr(0, symbol.find(mark, 1));
  }
  const std::string plain(symbol);
#if SHIM_WITH_LIBIBERTY
  // First, since Rust's older names are also valid names of C++.
  if (const std::unique_ptr<char, decltype(&free)> rust(rust_demangle(plain.c_str(), 0), free);
      rust != nullptr) {
    return rust.get();
  }
#endif
  return with_fortran_module(demangled(plain));
}

FunctionNames::FunctionNames(Dwfl_Module* module, std::string file_name)
    : file_name_(std::move(file_name)) {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module, &bias);
  read_symbols(module, elf);
  read_unwind_index(elf);
}

// Sorted here, since libdw's own lookup goes through every symbol for each address.
void FunctionNames::read_symbols(Dwfl_Module* module, Elf* elf) {
  for (int index = 0, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name != nullptr && *name != '\0' && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
        symbol.st_shndx != SHN_UNDEF) {
      symbols_.push_back({start, symbol.st_size, name});
    }
  }
  for (const PltStub& stub : find_plt_stubs(elf)) {
    symbols_.push_back({stub.start, stub.bytes, stub.target, true});
  }
  // Among aliases, `malloc` goes before `__libc_malloc`.
  std::ranges::sort(symbols_, {}, [](const Symbol& symbol) {
    return std::tuple(symbol.start, symbol.name.find_first_not_of('_'), symbol.name.size(),
                      symbol.name);
  });
  const auto are_aliases = [](const Symbol& left, const Symbol& right) {
    return left.start == right.start;
  };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), are_aliases), symbols_.end());
}

// A stripped file still has .eh_frame_hdr: 12 bytes, then a start and an entry for each function.
void FunctionNames::read_unwind_index(Elf* elf) {
  constexpr size_t kHeaderWords = 3;
  constexpr int32_t kUsualEncodings = 1 | (DW_EH_PE_pcrel | DW_EH_PE_sdata4) << 8 |
                                      DW_EH_PE_udata4 << 16 |
                                      (DW_EH_PE_datarel | DW_EH_PE_sdata4) << 24;
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
    const Elf_Data* data = segment.p_type != PT_GNU_EH_FRAME
                               ? nullptr
                               : elf_getdata_rawchunk(elf, static_cast<int64_t>(segment.p_offset),
                                                      segment.p_filesz, ELF_T_SWORD);
    if (data == nullptr) {
      continue;
    }
    const std::span words(static_cast<const int32_t*>(data->d_buf), data->d_size / sizeof(int32_t));
    for (size_t word = kHeaderWords; word < words.size() && words[0] == kUsualEncodings;
         word += 2) {
      starts_.push_back(segment.p_vaddr + static_cast<uint64_t>(words[word]));
    }
  }
  std::ranges::sort(starts_);
}

std::string FunctionNames::at(uint64_t address) const {
  const auto next_start = std::ranges::upper_bound(starts_, address);
  const uint64_t start = next_start != starts_.begin() ? next_start[-1] : address;
  if (const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
      next != symbols_.begin() && (address - next[-1].start < next[-1].bytes ||
                                   (next[-1].start == start && !next[-1].is_stub))) {
    return readable_name(next[-1].name) + (next[-1].is_stub ? "@plt" : "");
  }
  return format("{}+{:#x}", file_name_, start);
}

uint64_t FunctionNames::end_of(uint64_t address) const {
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  return next != symbols_.begin() ? std::max(address, next[-1].start + next[-1].bytes) : address;
}

}  // namespace shim::symbols
