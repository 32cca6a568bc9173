#include "runtime/functions/code_symbols.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <shim/support/text.hpp>
#include <tuple>
#include <utility>

#include "base/function_name.hpp"

namespace shim::functions {

CodeSymbols::CodeSymbols(const CodeFile& file) {
  const uint32_t type = file.has_section(".symtab") ? SHT_SYMTAB : SHT_DYNSYM;
  for (const Elf64_Shdr& table : file.sections()) {
    if (table.sh_type != type) {
      continue;
    }
    const char* source = "";
    for (const Elf64_Sym& symbol : file.symbols_in(table)) {
      const char* name = file.text_at(table.sh_link, symbol.st_name);
      source = ELF64_ST_TYPE(symbol.st_info) == STT_FILE ? name : source;
      // An undefined one has an address if the program's stub stands for it.
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value != 0) {
        symbols_.push_back({symbol.st_value, name,
                            ELF64_ST_BIND(symbol.st_info) == STB_LOCAL ? source : "",
                            static_cast<uint32_t>(symbol.st_size), 0});
      }
    }
  }
  sort();
}

CodeSymbols::CodeSymbols(std::string listing) : listing_(std::move(listing)) {
  const char* next = listing_.c_str();
  const char* end = next + listing_.size();
  const auto text = [&] {
    return std::exchange(next, std::min(next + std::strlen(next) + 1, end));
  };
  const auto number = [&] { return std::strtoull(text(), nullptr, 10); };
  while (next != end) {
    symbols_.push_back({number(), text(), text(), static_cast<uint32_t>(number()),
                        static_cast<uint32_t>(number())});
  }
  sort();
}

// Among aliases, the one that comes last is found: `malloc`, and not `__libc_malloc`.
void CodeSymbols::sort() {
  const auto order = [](std::string_view name) {
    return std::tuple(name.find_first_not_of('_'), name.size(), name);
  };
  std::ranges::sort(symbols_, [&order](const CodeSymbol& left, const CodeSymbol& right) {
    return left.start != right.start ? left.start < right.start
                                     : order(left.name) > order(right.name);
  });
}

const CodeSymbol* CodeSymbols::at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(symbols_, address, {}, &CodeSymbol::start);
  return next != symbols_.begin() && address - next[-1].start < std::max(next[-1].bytes, 1U)
             ? &next[-1]
             : nullptr;
}

Spelling::Spelling(std::string_view symbol) {
  // The rest of a function is called by its beginning, so under one name it would count twice.
  const bool is_part = symbol.find(".part.") != std::string_view::npos;
  for (const char* mark :
       {"@", ".isra.", ".constprop.", ".part.", ".lto_priv.", ".llvm.", ".localalias"}) {
    symbol = symbol.substr(0, symbol.find(mark, 1));
  }
  const std::string readable = readable_function(std::string(symbol));
  name = with_fortran_module(readable);
  if (is_part) {
    short_name = std::exchange(name, name + ".part");
  } else if (name != readable) {
    short_name = name.substr(name.find("::") + 2);
  }
}

}  // namespace shim::functions
