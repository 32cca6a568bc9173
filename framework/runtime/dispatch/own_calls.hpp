// Keeps a library's calls of its own functions out of an adapter; see <shim/outermost.h>.
#pragma once

#include <shim/outermost.h>

#include "base/files.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

class OwnCalls {
 public:
  // For an adapter that is loaded. It does nothing unless the adapter asks for it.
  void prepare(const Path& adapter, std::span<shim_binding> bindings);

  // Call this after each of the API's libraries is redirected. Throws an Error if the kernel
  // refuses.
  void leave_out(const Redirects& redirects, const std::vector<const LoadedObject*>& libraries);

 private:
  std::span<shim_binding> bindings_;
  const shim_code_range** callers_ = nullptr;
};

}  // namespace shim
