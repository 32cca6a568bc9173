// Takes every redirect back, for a host that leaves its process. The caller keeps threads apart,
// and libraries from being loaded or unloaded.
#pragma once

#include "runtime/redirect/redirect.hpp"

namespace shim {

// Until this is called, the others do nothing.
void prepare_to_undo();

// Before the patches are applied. The second notes the wrappers too.
void note_wrapper(const Redirect& redirect);
void note_redirects(const Redirects& redirects, const std::vector<Patch>& patches);

// Also where the loader has bound a reference to a wrapper since. The program may have kept a
// wrapper's address, so wrappers must go on working.
void undo_redirects();

}  // namespace shim
