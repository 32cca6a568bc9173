// A replay's output against the dumped one.
#pragma once

#include "base/json.hpp"

namespace shim::replay {

struct Tolerance {
  double share = 0;
  double amount = 0;

  bool is_set() const { return share > 0 || amount > 0; }
};

// "float" for "float4*". Empty for a type that is not one of OpenCL C's numbers.
std::string element_type(std::string_view declared);

// An object with "type", "elements" and "differing", and where they apply, "within_tolerance",
// "largest_difference" and "first". With no type, bytes are compared.
Json compare(std::string_view expected, std::string_view actual, const std::string& type,
             const Tolerance& tolerance);

}  // namespace shim::replay
