// The flags that are the same for every chip.
#pragma once

#include "command_line.hpp"
#include "draft.hpp"

namespace shim::prof_config {

constexpr const char* kArchKey = "HwTrace.generalOptions.arch";

std::vector<Section> general_sections(const Strings& chips);

// Empty if no flag names one.
std::string chip_named(const Arguments& arguments, const Strings& chips);

// Adds a note for each flag that does nothing.
void apply_general_flags(const Arguments& arguments, Draft& draft, Strings& notes);

}  // namespace shim::prof_config
