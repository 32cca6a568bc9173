// C++ types as the C types that are passed in the same way, so that an adapter is C whatever its
// header is.
#pragma once

#include "generator/clang_types.hpp"

namespace shim::generator {

class CxxTypes {
 public:
  // libclang cannot say how a class is passed, but the compiler can evaluate it. This is source for
  // the end of the headers, with a question for each class that these functions pass by value.
  static std::string questions_about(const std::vector<CXCursor>& functions);

  // `declarations` are those of the headers with the questions. Structs go to `typedefs`.
  CxxTypes(const std::vector<CXCursor>& declarations, std::string api, std::string& typedefs);

  // Whether the caller makes room for the value, and passes its address.
  bool is_passed_by_address(CXType type) const;

  // As an empty class is.
  bool is_passed_as_nothing(CXType type) const;

  // All three throw an Error that says why a wrapper cannot pass it on.
  Type describe(CXType type);

 private:
  unsigned answer_for(CXType record) const;
  std::string struct_like(CXType type);

  std::string api_;
  std::string& typedefs_;
  std::map<std::string, unsigned> answers_;
  std::map<std::string, std::string> struct_names_;  // by their members
};

// Of any object.
Type pointer_named(const std::string& name);

// Null if that depends on a template's argument.
std::optional<bool> has_virtual_base(CXCursor of_class);

}  // namespace shim::generator
