// Gives each pause of a device to its cause.
#pragma once

#include "device/holds.hpp"
#include "device/losses.hpp"

namespace trace_analyzer::device {

// `commands` are the device's, in order of their starts. A hold explains one pause, and is used up.
void add_pauses(const Scene& scene, std::span<const Command* const> commands,
                std::unordered_map<uint32_t, Hold>& holds, Losses& losses);

}  // namespace trace_analyzer::device
