// How a capture defines the sets of <shim/attribute_sets.h>.
#pragma once

#include <shim/attribute_sets.h>

#include "capture/format/format.hpp"

namespace shim::capture {

constexpr auto kAttributeSet = static_cast<DefinitionCode>(0xFFD4);  // body: short records

}  // namespace shim::capture
