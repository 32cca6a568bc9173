// The signatures of a library's functions, as shim_signatures reads them from its debug
// information.
#pragma once

#include <deque>

#include "base/json.hpp"
#include "runtime/dispatch/opaque_calls.hpp"

namespace shim {

// It must last as long as the functions that it has described.
class Signatures {
 public:
  // `wanted` has a symbol and its address in the file for each function. Throws an Error.
  void read(const Path& library, const Json& wanted);

  // For the function at that place in `wanted`. Null, with nothing changed, if it is not known.
  const Passing* describe(size_t index, shim_function& function);

 private:
  std::vector<shim_field>& keep_fields(const Json& fields);

  Json found_;
  std::vector<shim_type> types_;
  std::deque<std::vector<shim_field>> fields_;
  std::deque<std::vector<shim_constant>> constants_;
  std::deque<Passing> passings_;
};

}  // namespace shim
