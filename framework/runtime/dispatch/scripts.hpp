// The service behind <shim/scripts.h>.
#pragma once

#include <shim/scripts.h>

namespace shim {

const shim_scripts* offer_scripts();

}  // namespace shim
