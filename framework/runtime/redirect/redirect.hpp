// Sends a loaded library's functions to our wrappers, for every caller.
//
// The library's own symbol table is changed, so whatever the loader resolves from then on (lazy
// calls, later libraries, dlsym) finds the wrapper. What it has resolved already is rebound.
#pragma once

#include <shim/source.h>

#include <string_view>
#include <unordered_map>

#include "runtime/redirect/loaded_object.hpp"

namespace shim {

struct Redirect {
  shim_any_function wrapper;  // null to leave the function as it is
  shim_any_function* real;    // is set before the wrapper can be reached
  bool is_twin = false;  // redirected only if it has the address that another symbol gave `real`
  // The library calls it through tables of its own. Those are changed, and the symbol is not.
  bool is_internal = false;
  // Is asked for each older version of the symbol that is another function, which may have another
  // signature. Without it, such a version is left alone.
  Redirect (*for_older)(std::string_view symbol) = nullptr;
};

inline Redirect redirect_to(auto* wrapper, shim_any_function& real) {
  return {reinterpret_cast<shim_any_function>(wrapper), &real};
}

// For a function of which programs that were built for an older glibc get another form.
template <Redirect (*Newest)(), Redirect (*Older)()>
Redirect in_both_versions() {
  Redirect both = Newest();
  both.for_older = [](std::string_view /*symbol*/) { return Older(); };
  return both;
}

using Redirects = std::unordered_map<std::string_view, Redirect>;

struct Redirected {
  // One of the changes to the library's table, by which to tell later whether it is still the same
  // load. The address is null if nothing was changed.
  Patch proof{};
  std::vector<std::string_view> functions;  // those that the library defines
};

// For an indirect function, that of the one which it chooses.
uintptr_t address_of_function(const LoadedObject& library, const Elf64_Sym& symbol);

// Adds the changes that make the loader find that address for the symbol.
void point_symbol_at(const LoadedObject& library, Elf64_Sym& symbol, uintptr_t address,
                     std::vector<Patch>& patches);

// Before glibc 2.34, some of libc's functions are in these. libshim.so is linked with them all.
bool is_libc_part(std::string_view soname);

size_t count_definitions(const LoadedObject& library, const Redirects& redirects);

// With libc, its parts among the callers are redirected too. Throws an Error if the kernel refuses.
Redirected redirect(const LoadedObject& library, const Redirects& redirects,
                    const std::vector<LoadedObject>& callers);

}  // namespace shim
