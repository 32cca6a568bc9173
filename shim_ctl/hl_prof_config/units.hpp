// The flags of a chip's trace units, which come from HwTrace's scheme.
#pragma once

#include "command_line.hpp"
#include "draft.hpp"

namespace shim::prof_config {

Strings chip_names(const Schemes& schemes);

// A section for each group of units.
std::vector<Section> unit_sections(const Schemes& schemes, const std::string& chip);

// For the draft's chip, or if it has none, for every chip that has the flag. Groups come before
// single units, whatever the order of the flags.
void apply_unit_flags(const Arguments& arguments, Draft& draft, Strings& notes);

}  // namespace shim::prof_config
