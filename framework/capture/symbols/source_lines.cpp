#include "capture/symbols/source_lines.hpp"

#include <dwarf.h>

#include <algorithm>

#include "capture/symbols/function_names.hpp"

namespace shim::symbols {
namespace {

const char* text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string name_of(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    if (const char* text = text_of(function, name)) {
      return readable_name(text);
    }
  }
  return "?";
}

SourcePlace place_in(Dwarf_Die& unit, const char* file, uint64_t line) {
  if (file == nullptr || line == 0) {
    return {};
  }
  const char* directory = text_of(unit, DW_AT_comp_dir);
  return {"", (Path(directory != nullptr ? directory : "") / file).lexically_normal(),
          static_cast<uint32_t>(line)};
}

SourcePlace line_at(Dwarf_Die& unit, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  dwarf_lineno(row, &line);
  return place_in(unit, dwarf_linesrc(row, nullptr, nullptr), static_cast<uint64_t>(line));
}

SourcePlace call_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return place_in(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr),
                  number_of(inlined, DW_AT_call_line));
}

// Outermost first.
std::vector<Dwarf_Die> inlined_at(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> inlined;
  for (int status = dwarf_child(&scope, &scope); status == 0;) {
    if (dwarf_haspc(&scope, address) != 1) {
      status = dwarf_siblingof(&scope, &scope);
      continue;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
      inlined.push_back(scope);
    }
    status = dwarf_child(&scope, &scope);
  }
  return inlined;
}

}  // namespace

void SourceLines::Ranges::add(Dwarf_Die entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    if (start != 0 && start < end) {  // the linker leaves discarded code at zero
      by_start_.try_emplace(start, end, entry);
    }
  }
}

Dwarf_Die* SourceLines::Ranges::find(uint64_t address, uint64_t end) {
  const auto next = by_start_.upper_bound(address);
  if (next != by_start_.begin() && address < std::prev(next)->second.first) {
    return &std::prev(next)->second.second;
  }
  return next != by_start_.end() && next->first < end ? &next->second.second : nullptr;
}

// libdw's own lookup needs .debug_aranges, which Clang does not write.
SourceLines::SourceLines(Dwfl_Module* module) {
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias_)) != nullptr;) {
    units_.add(*unit);
  }
}

SourceLines::Ranges& SourceLines::functions_of(Dwarf_Die& unit) {
  const auto [entry, is_new] = functions_.try_emplace(unit.addr);
  if (is_new) {
    const auto add = [](Dwarf_Die* function, void* ranges) -> int {
      static_cast<Ranges*>(ranges)->add(*function);
      return DWARF_CB_OK;
    };
    dwarf_getfuncs(&unit, add, &entry->second, 0);
  }
  return entry->second;
}

SourcePlace SourceLines::definition_at(uint64_t address, uint64_t end) {
  Dwarf_Die* unit = units_.find(address - bias_, end - bias_);
  Dwarf_Die* function =
      unit != nullptr ? functions_of(*unit).find(address - bias_, end - bias_) : nullptr;
  int line = 0;
  if (function != nullptr && dwarf_decl_line(function, &line) == 0) {
    if (const char* file = dwarf_decl_file(function)) {
      return place_in(*unit, file, static_cast<uint64_t>(line));
    }
  }
  return at(address).back();
}

SourcePlaces SourceLines::at(uint64_t address) {
  address -= bias_;
  Dwarf_Die* unit = units_.find(address);
  if (unit == nullptr) {
    return {{}};
  }
  SourcePlaces places{line_at(*unit, address)};
  if (const Dwarf_Die* function = functions_of(*unit).find(address)) {
    std::vector<Dwarf_Die> inlined = inlined_at(*function, address);
    std::for_each(inlined.rbegin(), inlined.rend(), [&](Dwarf_Die& each) {
      places.back().function = name_of(each);
      places.push_back(call_of(*unit, each));
    });
  }
  return places;
}

}  // namespace shim::symbols
