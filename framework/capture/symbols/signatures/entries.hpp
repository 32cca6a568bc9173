// Small questions to an entry of DWARF.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>
#include <vector>

namespace shim::signatures {

inline int tag_of(Dwarf_Die entry) { return dwarf_tag(&entry); }

inline bool has(Dwarf_Die entry, unsigned name) { return dwarf_hasattr(&entry, name) == 1; }

// These three also ask the declaration that the entry completes.
inline std::string_view text(Dwarf_Die entry, unsigned name = DW_AT_name) {
  Dwarf_Attribute attribute;
  const char* found = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return found != nullptr ? found : "";
}

inline std::optional<uint64_t> number(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word found = 0;
  return dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &found) == 0
             ? std::optional(found)
             : std::nullopt;
}

inline std::optional<Dwarf_Die> linked(Dwarf_Die entry, unsigned name = DW_AT_type) {
  Dwarf_Attribute attribute;
  Dwarf_Die found;
  return dwarf_formref_die(dwarf_attr_integrate(&entry, name, &attribute), &found) != nullptr
             ? std::optional(found)
             : std::nullopt;
}

inline std::vector<Dwarf_Die> children(Dwarf_Die entry) {
  std::vector<Dwarf_Die> all;
  for (int status = dwarf_child(&entry, &entry); status == 0;
       status = dwarf_siblingof(&entry, &entry)) {
    all.push_back(entry);
  }
  return all;
}

inline std::vector<Dwarf_Die> parameters(Dwarf_Die function) {
  std::vector<Dwarf_Die> all;
  for (const Dwarf_Die& child : children(function)) {
    const bool is_pack = tag_of(child) == DW_TAG_GNU_formal_parameter_pack;
    for (const Dwarf_Die& each : is_pack ? children(child) : std::vector{child}) {
      if (tag_of(each) == DW_TAG_formal_parameter) {
        all.push_back(each);
      }
    }
  }
  return all;
}

}  // namespace shim::signatures
