// Carries attributes from the plugins that add them to those that record calls.
#pragma once

#include <shim/attributes.h>

namespace shim {

// For a runtime that is being made.
const shim_attributes* offer_call_attributes();

}  // namespace shim
