#include "capture/symbols/signatures/signatures.hpp"

#include <elfutils/libdwfl.h>

#include <memory>
#include <set>

#include "capture/symbols/signatures/types.hpp"

namespace shim::signatures {
namespace {

using Definitions = std::map<uint64_t, std::vector<Dwarf_Die>>;

// Only at the addresses that are there already.
void find_definitions(Dwarf_Die scope, uint64_t bias, Definitions& definitions, int depth = 0) {
  constexpr int kMostNamespaces = 32;
  for (Dwarf_Die& entry : children(scope)) {
    if (tag_of(entry) == DW_TAG_namespace && depth < kMostNamespaces) {
      find_definitions(entry, bias, definitions, depth + 1);
    } else if (tag_of(entry) == DW_TAG_subprogram) {
      Dwarf_Addr base = 0;
      Dwarf_Addr start = 0;
      Dwarf_Addr end = 0;
      for (ptrdiff_t at = 0; (at = dwarf_ranges(&entry, at, &base, &start, &end)) > 0;) {
        if (const auto wanted = definitions.find(start + bias); wanted != definitions.end()) {
          wanted->second.push_back(entry);
        }
      }
    }
  }
}

// The file may have been replaced since it was loaded.
std::set<std::pair<uint64_t, std::string_view>> plain_functions(Dwfl_Module* module) {
  std::set<std::pair<uint64_t, std::string_view>> functions;
  for (int index = 0, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &start, nullptr, nullptr, nullptr);
    if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
      functions.emplace(start, std::string_view(name, strcspn(name, "@")));
    }
  }
  return functions;
}

// A linker may have folded functions of different types into one.
std::optional<Dwarf_Die> choose(const std::vector<Dwarf_Die>& entries, std::string_view symbol) {
  for (const Dwarf_Die& entry : entries) {
    const std::string_view mangled = text(entry, DW_AT_linkage_name);
    if (entries.size() == 1 || (mangled.empty() ? text(entry) : mangled) == symbol) {
      return entry;
    }
  }
  return std::nullopt;
}

Dwarf_Die unit_of(Dwarf_Die entry) {
  Dwarf_Die unit = entry;
  dwarf_diecu(&entry, &unit, nullptr, nullptr);
  return unit;
}

bool is_c(uint64_t language) {
  constexpr uint64_t kC17 = 0x2C;
  return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
         language == DW_LANG_C11 || language == kC17;
}

bool is_cpp(uint64_t language) {
  constexpr uint64_t kCpp17 = 0x2A;
  constexpr uint64_t kCpp20 = 0x2B;
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
         language == kCpp17 || language == kCpp20;
}

// With -g1 there are none, and every function looks like void f(void).
bool describes_types(Dwarf_Die unit) {
  for (int status = dwarf_child(&unit, &unit); status == 0;
       status = dwarf_siblingof(&unit, &unit)) {
    if (tag_of(unit) == DW_TAG_base_type || tag_of(unit) == DW_TAG_typedef) {
      return true;
    }
  }
  return false;
}

// Empty if they are not certain.
std::optional<std::vector<Dwarf_Die>> passed_parameters(Dwarf_Die function) {
  // A copy of an inline function may list its parameters in any order, or only some.
  Dwarf_Die whole = function;
  for (int step = 0; step < 4 && has(whole, DW_AT_abstract_origin); ++step) {
    whole = linked(whole, DW_AT_abstract_origin).value_or(whole);
  }
  std::vector<Dwarf_Die> all = parameters(whole);
  // GCC describes the forms of a constructor or destructor as one, with what any of them takes.
  std::erase_if(all, [](const Dwarf_Die& each) { return text(each) == "__in_chrg"; });
  const auto is_optional = [](const Dwarf_Die& each) { return text(each) == "__vtt_parm"; };
  const uint64_t language = number(unit_of(whole), DW_AT_language)
                                .value_or(number(unit_of(function), DW_AT_language).value_or(0));
  const bool is_prototyped = dwarf_hasattr_integrate(&function, DW_AT_prototyped) == 1;
  if (has(whole, DW_AT_abstract_origin) || std::ranges::any_of(all, is_optional) ||
      !(is_cpp(language) || (is_c(language) && (is_prototyped || all.empty()))) ||
      number(function, DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal ||
      (all.empty() && !is_prototyped && !linked(function) && !describes_types(unit_of(whole)))) {
    return std::nullopt;
  }
  return all;
}

Json json_of(const std::vector<arch::Piece>& pieces) {
  Json list = Json::Array();
  for (const arch::Piece& piece : pieces) {
    list.append(Json::Object{{"place", static_cast<uint32_t>(piece.place)},
                             {"index", piece.index},
                             {"offset", piece.offset},
                             {"bytes", piece.bytes}});
  }
  return list;
}

std::optional<Type> passed_type(Dwarf_Die holder, Types& types) {
  const std::optional<Dwarf_Die> entry = linked(holder);
  const std::optional<Type> type = entry ? types.find(*entry) : std::nullopt;
  return type && type->shape.is_certain() ? type : std::nullopt;
}

// A typedef of void has no type of its own, as a function without a result has none.
bool returns_nothing(Dwarf_Die entry) {
  for (int step = 0; step < 8; ++step) {
    const std::optional<Dwarf_Die> type = linked(entry);
    if (!type || tag_of(*type) != DW_TAG_typedef) {
      return dwarf_hasattr_integrate(&entry, DW_AT_type) == 0;
    }
    entry = *type;
  }
  return false;
}

// Null unless it is one operation at that address.
const Dwarf_Op* location_at(Dwarf_Die entry, unsigned name, Dwarf_Addr address) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  return dwarf_getlocation_addr(dwarf_attr(&entry, name, &attribute), address, &operations, &count,
                                1) == 1 &&
                 count == 1
             ? operations
             : nullptr;
}

// GCC does not mark a function as ms_abi. But it says where a parameter is at the start: in another
// register, or in the room that such a function's caller leaves for it.
bool is_passed_as_on_windows(Dwarf_Die function, Dwarf_Addr start, Dwarf_Die parameter,
                             size_t position, const arch::Piece& piece) {
  const Dwarf_Op* place = nullptr;
  for (const Dwarf_Die& each : parameters(function)) {
    if (linked(each, DW_AT_abstract_origin).value_or(each).addr == parameter.addr) {
      place = location_at(each, DW_AT_location, start);
    }
  }
  if (place == nullptr || piece.place > arch::Piece::kVector) {
    return false;
  }
  if (place->atom == DW_OP_fbreg) {
    const Dwarf_Op* base = location_at(function, DW_AT_frame_base, start);
    return base != nullptr && base->atom == DW_OP_call_frame_cfa &&
           static_cast<int64_t>(place->number) >= 0;
  }
  const uint32_t theirs = arch::register_on_windows(piece, position);
  return theirs != 0 && place->atom == DW_OP_reg0 + theirs;
}

Json signature_of(Dwarf_Die function, Dwarf_Addr start, Types& types) {
  constexpr size_t kMostParameters = 256;
  const std::optional<std::vector<Dwarf_Die>> all = passed_parameters(function);
  const std::optional<Type> result =
      returns_nothing(function) ? Type{Types::kVoid, {}} : passed_type(function, types);
  if (!all || all->size() > kMostParameters || !result) {
    return {};
  }
  arch::Placer placer;
  std::vector<arch::Piece> result_pieces;
  if (result->index != Types::kVoid) {
    placer.place_result(result->shape, result_pieces);
  }
  if (result->is_by_address) {
    placer.place_result_by_address();
  }
  std::vector<arch::Piece> pieces;
  Json params = Json::Array();
  uint32_t bytes = 0;
  for (const Dwarf_Die& parameter : *all) {
    const std::optional<Type> type = passed_type(parameter, types);
    if (!type) {
      return {};
    }
    const std::string name(text(parameter));
    params.append(
        Json::Object{{"name", name.empty() ? format("arg{}", params.items().size() + 1) : name},
                     {"type", type->index},
                     {"offset", bytes}});
    const size_t first_piece = pieces.size();
    placer.place_argument(type->shape, bytes, pieces);
    if (first_piece < pieces.size() &&
        is_passed_as_on_windows(function, start, parameter, params.items().size() - 1,
                                pieces[first_piece])) {
      return {};
    }
    bytes += (type->shape.bytes + 7) / 8 * 8;
  }
  return Json::Object{{"params", std::move(params)},
                      {"args_size", bytes},
                      {"args_pieces", json_of(pieces)},
                      {"result", result->index},
                      {"result_pieces", json_of(result_pieces)},
                      {"changeable", !result->is_by_address}};
}

}  // namespace

Json read_signatures(const Path& library, const Json& wanted) {
  static constexpr Dwfl_Callbacks kCallbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo,
                                             dwfl_offline_section_address, nullptr};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&kCallbacks), dwfl_end);
  Dwfl_Module* module = dwfl_report_elf(session.get(), "", library.c_str(), -1, 0, true);
  if (module == nullptr) {
    throw Error("cannot read {}: {}", library.string(), dwfl_errmsg(-1));
  }
  dwfl_report_end(session.get(), nullptr, nullptr);
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(module, &bias);
  if (dwarf == nullptr) {
    return Json::Object();
  }
  Definitions definitions;
  for (const Json& each : wanted.items()) {
    definitions.try_emplace(static_cast<uint64_t>(each["address"].integer()));
  }
  Dwarf_Die root;
  Dwarf_Die split;
  uint8_t kind = 0;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, &kind, &root, &split) == 0;) {
    if (kind == DW_UT_compile || (kind == DW_UT_skeleton && split.addr != nullptr)) {
      find_definitions(kind == DW_UT_compile ? root : split, bias, definitions);
    }
  }
  const auto present = plain_functions(module);
  Types types;
  Json functions = Json::Array();
  for (const Json& each : wanted.items()) {
    const auto address = static_cast<uint64_t>(each["address"].integer());
    const std::string& symbol = each["symbol"].string();
    const std::optional<Dwarf_Die> entry = choose(definitions[address], symbol);
    // A thunk's own entry says nothing of what it passes on.
    functions.append(entry && present.contains({address, symbol}) && !symbol.starts_with("_ZT")
                         ? signature_of(*entry, address - bias, types)
                         : Json());
  }
  return Json::Object{{"types", std::move(types.list())}, {"functions", std::move(functions)}};
}

}  // namespace shim::signatures
