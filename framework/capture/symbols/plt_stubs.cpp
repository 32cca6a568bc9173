#include "capture/symbols/plt_stubs.hpp"

#include <map>

#include "arch/elf.hpp"

namespace shim::symbols {
namespace {

template <class Visit>
void for_each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header{}; gelf_getshdr(section, &header) != nullptr) {
      visit(section, header);
    }
  }
}

// The symbols whose addresses the loader puts into the GOT, by the address of the slot.
std::map<uint64_t, const char*> read_slots(Elf* elf) {
  std::map<uint64_t, const char*> slots;
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    Elf_Scn* table = elf_getscn(elf, header.sh_link);
    GElf_Shdr table_header{};
    if (header.sh_type != SHT_RELA || gelf_getshdr(table, &table_header) == nullptr) {
      return;
    }
    Elf_Data* relocations = elf_getdata(section, nullptr);
    Elf_Data* symbols = elf_getdata(table, nullptr);
    GElf_Rela relocation{};
    for (int index = 0; gelf_getrela(relocations, index, &relocation) != nullptr; ++index) {
      const auto type = GELF_R_TYPE(relocation.r_info);
      if (GElf_Sym symbol{}; arch::fills_got_slot(type) &&
                             gelf_getsym(symbols, static_cast<int>(GELF_R_SYM(relocation.r_info)),
                                         &symbol) != nullptr) {
        slots[relocation.r_offset] = elf_strptr(elf, table_header.sh_link, symbol.st_name);
      }
    }
  });
  return slots;
}

}  // namespace

std::vector<PltStub> find_plt_stubs(Elf* elf) {
  std::map<uint64_t, const char*> slots = read_slots(elf);
  size_t section_names = 0;
  elf_getshdrstrndx(elf, &section_names);
  std::vector<PltStub> stubs;
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    const char* name = elf_strptr(elf, section_names, header.sh_name);
    const bool has_stubs = name != nullptr && std::string_view(name).starts_with(".plt");
    const Elf_Data* data = has_stubs ? elf_getdata(section, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) {
      return;
    }
    const std::string_view code(static_cast<const char*>(data->d_buf), data->d_size);
    const uint64_t bytes = arch::plt_stub_bytes(header.sh_entsize);
    for (uint64_t offset = 0; offset < code.size(); offset += bytes) {
      const uint64_t start = header.sh_addr + offset;
      if (const char* target = slots[arch::slot_of_plt_stub(code.substr(offset, bytes), start)]) {
        stubs.push_back({start, bytes, target});
      }
    }
  });
  return stubs;
}

}  // namespace shim::symbols
