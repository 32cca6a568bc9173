// Keeps Shim's libraries and the capture from using up what a program may lock.
#pragma once

#include "config/plan.hpp"
#include "runtime/redirect/redirect.hpp"

namespace shim {

// mlockall. `plan` must stay.
Redirects memory_lock_redirects(const Plan& plan);

}  // namespace shim
