// For a process that is about to lose its way to the run's folder.
#pragma once

#include "runtime/redirect/redirect.hpp"

namespace shim {

// chroot, and the changes of user.
Redirects confinement_redirects();

// Creates the capture while that is possible. From then on the launcher can lengthen it.
void prepare_for_confinement();

}  // namespace shim
