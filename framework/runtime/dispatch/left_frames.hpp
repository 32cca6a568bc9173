// For a build with AddressSanitizer, which comes behind libc and so does not see a jump itself.
#pragma once

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace shim {

// Before this thread's frames are left for good while their stack lives on: by longjmp, or by a
// child of vfork that exits or calls exec.
inline void forget_frames() {
#ifdef __SANITIZE_ADDRESS__
  __asan_handle_no_return();
#endif
}

}  // namespace shim
