#include "capture/symbols/signatures/types.hpp"

#include <shim/call.h>

#include <bit>

namespace shim::signatures {
namespace {

using arch::Shape;

constexpr int kMostDepth = 48;
constexpr uint64_t kMostBytes = 1 << 13;  // a stub copies a result to the program's stack
constexpr size_t kMostConstants = 1024;

bool is_word_or_less(uint64_t bytes) { return std::has_single_bit(bytes) && bytes <= 8; }

bool is_over_aligned(Dwarf_Die entry) { return number(entry, DW_AT_alignment).value_or(1) > 8; }

// Without its typedefs and qualifiers.
std::optional<Dwarf_Die> bare(std::optional<Dwarf_Die> entry, bool* is_const = nullptr) {
  for (int depth = 0; entry && depth < kMostDepth && !is_over_aligned(*entry); ++depth) {
    const int tag = tag_of(*entry);
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
        tag != DW_TAG_restrict_type) {
      return entry;
    }
    if (is_const != nullptr && tag == DW_TAG_const_type) {
      *is_const = true;
    }
    entry = linked(*entry);
  }
  return std::nullopt;
}

std::string spelling(const std::optional<Dwarf_Die>& entry, int depth = 0) {
  if (!entry || depth == kMostDepth) {
    return "void";
  }
  const auto inner = [&] { return spelling(linked(*entry), depth + 1); };
  switch (tag_of(*entry)) {
    case DW_TAG_pointer_type:
      return inner() + " *";
    case DW_TAG_reference_type:
      return inner() + " &";
    case DW_TAG_rvalue_reference_type:
      return inner() + " &&";
    case DW_TAG_const_type: {
      const std::string type = inner();
      return type.ends_with('*') ? type + "const" : "const " + type;
    }
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
      return inner();
    case DW_TAG_array_type:
      return inner() + "[]";
    case DW_TAG_subroutine_type:
      return inner() + " (...)";
    default:
      return text(*entry).empty() ? "(unnamed)" : std::string(text(*entry));
  }
}

// SHIM_TYPE_VOID for any that is not passed as a plain word.
uint32_t class_of_base(Dwarf_Die entry, uint64_t bytes) {
  switch (is_word_or_less(bytes) ? number(entry, DW_AT_encoding).value_or(0) : 0) {
    case DW_ATE_boolean:
      return SHIM_TYPE_BOOL;
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return SHIM_TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
      return SHIM_TYPE_UNSIGNED;
    case DW_ATE_float:
      return bytes >= sizeof(float) ? SHIM_TYPE_FLOAT : SHIM_TYPE_VOID;
    default:
      return SHIM_TYPE_VOID;
  }
}

bool points_to_text(Dwarf_Die pointer) {
  bool is_const = false;
  const std::optional<Dwarf_Die> target = bare(linked(pointer), &is_const);
  return tag_of(pointer) == DW_TAG_pointer_type && target && is_const && text(*target) == "char";
}

// The tag of the reference to its own class that a member function takes first, or 0.
int own_reference_taken(Dwarf_Die function, Dwarf_Die owner) {
  for (const Dwarf_Die& parameter : parameters(function)) {
    if (!has(parameter, DW_AT_artificial)) {
      const std::optional<Dwarf_Die> type = bare(linked(parameter));
      const std::optional<Dwarf_Die> target = type ? bare(linked(*type)) : std::nullopt;
      const int tag = type && target && text(*target) == text(owner) ? tag_of(*type) : 0;
      return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ? tag : 0;
    }
  }
  return 0;
}

enum class Copying { kBytewise, kUnknown, kByCode };

// By what the class itself declares. GCC leaves it to be worked out.
Copying copying_of(Dwarf_Die entry) {
  if (const std::optional<uint64_t> stated = number(entry, DW_AT_calling_convention)) {
    return *stated == DW_CC_pass_by_value ? Copying::kBytewise : Copying::kByCode;
  }
  const std::string_view constructor = text(entry).substr(0, text(entry).find('<'));
  Copying copying = Copying::kBytewise;
  bool can_be_copied = false;
  bool may_have_lost_copying = false;
  for (const Dwarf_Die& member : children(entry)) {
    if (number(member, DW_AT_virtuality).value_or(0) != 0) {
      return Copying::kByCode;
    }
    if (tag_of(member) != DW_TAG_subprogram) {
      continue;
    }
    const int reference = own_reference_taken(member, entry);
    const bool copies = text(member) == constructor && reference != 0;
    may_have_lost_copying |=
        text(member) == "operator=" && reference == DW_TAG_rvalue_reference_type;
    if (!copies && !text(member).starts_with('~')) {
      continue;
    }
    if (number(member, DW_AT_defaulted) == uint64_t{DW_DEFAULTED_in_class}) {
      can_be_copied |= copies;
    } else if (has(member, DW_AT_artificial) || has(member, DW_AT_deleted) ||
               (copies && parameters(member).size() != 2)) {
      copying = Copying::kUnknown;
    } else {
      return Copying::kByCode;
    }
  }
  return may_have_lost_copying && !can_be_copied ? Copying::kUnknown : copying;
}

bool takes_room(Dwarf_Die member) {
  return tag_of(member) == DW_TAG_inheritance ||
         (tag_of(member) == DW_TAG_member && !has(member, DW_AT_declaration));
}

// For a bit-field, that of the integer which holds it.
std::optional<uint64_t> offset_of(Dwarf_Die member, const Shape& shape) {
  if (has(member, DW_AT_data_member_location)) {
    return number(member, DW_AT_data_member_location);
  }
  const uint64_t first = number(member, DW_AT_data_bit_offset).value_or(0);
  const uint64_t last = first + number(member, DW_AT_bit_size).value_or(1) - 1;
  const uint64_t bits = uint64_t{shape.bytes} * 8;
  return first / bits == last / bits ? std::optional(first / bits * shape.bytes) : std::nullopt;
}

// Empty unless it is aligned as usual, and lies within that many bytes.
std::optional<uint64_t> place_within(uint64_t bytes, Dwarf_Die member, const Shape& shape) {
  const std::optional<uint64_t> offset = offset_of(member, shape);
  return offset && !is_over_aligned(member) && *offset % shape.alignment == 0 && *offset <= bytes &&
                 *offset + shape.bytes <= bytes
             ? offset
             : std::nullopt;
}

std::string name_of_member(Dwarf_Die member) {
  return text(member).empty() ? spelling(linked(member)) : std::string(text(member));
}

}  // namespace

Types::Types() { add(SHIM_TYPE_VOID, "void", {}); }

Type Types::add(uint32_t type_class, const std::string& name, const Shape& shape) {
  list_.append(Json::Object{{"class", type_class}, {"name", name}, {"bytes", shape.bytes}});
  return {list_.items().size() - 1, shape};
}

Type Types::add_address_of(const std::string& name) {
  Type type = add(SHIM_TYPE_POINTER, name + " &", Shape::of_scalar(8, Shape::kInteger));
  type.is_by_address = true;
  return type;
}

std::optional<Type> Types::find(Dwarf_Die entry) {
  const auto [known, is_new] = known_.try_emplace(entry.addr);
  if (const std::optional<Dwarf_Die> plain = bare(entry); is_new && plain && depth_ < kMostDepth) {
    ++depth_;
    known->second = read(*plain, spelling(entry));
    --depth_;
  }
  return known->second;
}

std::optional<Type> Types::read(Dwarf_Die entry, const std::string& name) {
  switch (tag_of(entry)) {
    case DW_TAG_base_type: {
      const uint64_t bytes = number(entry, DW_AT_byte_size).value_or(0);
      const uint32_t type_class = class_of_base(entry, bytes);
      if (type_class == SHIM_TYPE_VOID) {
        return std::nullopt;
      }
      return add(type_class, name,
                 Shape::of_scalar(static_cast<uint32_t>(bytes),
                                  type_class == SHIM_TYPE_FLOAT ? Shape::kFloat : Shape::kInteger));
    }
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
      return add(points_to_text(entry) ? SHIM_TYPE_STRING : SHIM_TYPE_POINTER, name,
                 Shape::of_scalar(8, Shape::kInteger));
    case DW_TAG_enumeration_type:
      return read_enum(entry, name);
    case DW_TAG_array_type:
      return read_array(entry, name);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
      return read_class(entry, name);
    default:
      return std::nullopt;
  }
}

std::optional<Type> Types::read_enum(Dwarf_Die entry, const std::string& name) {
  const uint64_t bytes = number(entry, DW_AT_byte_size).value_or(0);
  const std::optional<Dwarf_Die> base = bare(linked(entry));
  const uint32_t type_class = class_of_base(base.value_or(entry), bytes);
  if (type_class == SHIM_TYPE_VOID || type_class == SHIM_TYPE_FLOAT) {
    return std::nullopt;
  }
  Json constants = Json::Array();
  for (const Dwarf_Die& constant : children(entry)) {
    const std::optional<uint64_t> value = number(constant, DW_AT_const_value);
    if (value && constants.items().size() < kMostConstants) {
      constants.append(Json::Object{{"name", std::string(text(constant))},
                                    {"value", static_cast<int64_t>(*value)}});
    }
  }
  const Type type =
      add(type_class, name, Shape::of_scalar(static_cast<uint32_t>(bytes), Shape::kInteger));
  list_.edit_items().back().member("constants") = std::move(constants);
  return type;
}

std::optional<Type> Types::read_array(Dwarf_Die entry, const std::string& name) {
  const std::optional<Dwarf_Die> item_entry = linked(entry);
  const std::optional<Type> item = item_entry ? find(*item_entry) : std::nullopt;
  if (!item || has(entry, DW_AT_GNU_vector)) {
    return std::nullopt;
  }
  uint64_t bytes = item->shape.bytes;
  for (const Dwarf_Die& range : children(entry)) {
    const uint64_t count =
        number(range, DW_AT_count).value_or(number(range, DW_AT_upper_bound).value_or(~0ULL) + 1);
    if (count == 0 || count > kMostBytes || (bytes *= count) > kMostBytes) {
      return std::nullopt;
    }
  }
  if (item->is_by_address) {
    return item;
  }
  Shape shape{static_cast<uint32_t>(bytes)};
  for (uint64_t at = 0; at < std::min<uint64_t>(bytes, Shape::kMostInRegisters);
       at += item->shape.bytes) {
    shape.include(item->shape, at);
  }
  return add(SHIM_TYPE_OPAQUE, name, shape);
}

std::optional<Type> Types::read_class(Dwarf_Die entry, const std::string& name) {
  const Copying copying = has(entry, DW_AT_declaration) ? Copying::kUnknown : copying_of(entry);
  if (copying == Copying::kByCode) {
    return add_address_of(name);
  }
  const uint64_t bytes = number(entry, DW_AT_byte_size).value_or(0);
  bool is_known = copying == Copying::kBytewise && bytes > 0 && bytes <= kMostBytes;
  bool has_plain_fields = tag_of(entry) != DW_TAG_union_type;
  Shape shape{static_cast<uint32_t>(bytes)};
  Json fields = Json::Array();
  for (const Dwarf_Die& member : children(entry)) {
    if (!takes_room(member)) {
      continue;
    }
    const std::optional<Dwarf_Die> type_entry = linked(member);
    const std::optional<Type> type = type_entry ? find(*type_entry) : std::nullopt;
    if (type && type->is_by_address) {
      return tag_of(entry) == DW_TAG_union_type || has(entry, DW_AT_calling_convention)
                 ? std::nullopt
                 : std::optional(add_address_of(name));
    }
    const std::optional<uint64_t> offset =
        type ? place_within(bytes, member, type->shape) : std::nullopt;
    if (!offset) {
      is_known = false;
      continue;
    }
    shape.include(type->shape, *offset);
    has_plain_fields &= !has(member, DW_AT_bit_size);
    fields.append(
        Json::Object{{"name", name_of_member(member)}, {"type", type->index}, {"offset", *offset}});
  }
  // An empty class is passed in no place at all.
  if (!is_known || (fields.items().empty() && bytes > 1)) {
    return std::nullopt;
  }
  const Type type = add(has_plain_fields ? SHIM_TYPE_STRUCT : SHIM_TYPE_OPAQUE, name, shape);
  if (has_plain_fields) {
    list_.edit_items().back().member("fields") = std::move(fields);
  }
  return type;
}

}  // namespace shim::signatures
