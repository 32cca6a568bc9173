// The types of DWARF as those of <shim/call.h>, with how they are passed.
#pragma once

#include <map>

#include "arch/placing.hpp"
#include "base/json.hpp"
#include "capture/symbols/signatures/entries.hpp"

namespace shim::signatures {

struct Type {
  size_t index;  // in Types::list
  arch::Shape shape;
  bool is_by_address = false;  // a class that cannot be copied bytewise; this describes a pointer
};

class Types {
 public:
  static constexpr size_t kVoid = 0;

  Types();

  // Empty unless it is certain how the type is passed.
  std::optional<Type> find(Dwarf_Die entry);

  // Each type comes after those of its fields.
  Json& list() { return list_; }

 private:
  std::optional<Type> read(Dwarf_Die entry, const std::string& name);
  std::optional<Type> read_enum(Dwarf_Die entry, const std::string& name);
  std::optional<Type> read_array(Dwarf_Die entry, const std::string& name);
  std::optional<Type> read_class(Dwarf_Die entry, const std::string& name);
  Type add(uint32_t type_class, const std::string& name, const arch::Shape& shape);
  Type add_address_of(const std::string& name);

  Json list_ = Json::Array();
  std::map<const void*, std::optional<Type>> known_;
  int depth_ = 0;
};

}  // namespace shim::signatures
