// Each member of a team opens only its share of the captures, and tells the others what they hold.
#pragma once

#include "capture/reader/opened_capture.hpp"

namespace shim::capture {

// By their places in the folder. One that cannot be read is null.
using OpenedCaptures = std::vector<std::unique_ptr<OpenedCapture>>;

// Adds the outlines of those that the others have opened.
void share_outlines(const RunFolder& folder, OpenedCaptures& opened);

// Adds what the others' definitions have added to their facts. `warnings` are by the place of their
// process in `facts.own_processes`.
void share_definitions(Team& team, RunFacts& facts, StackTable& stacks,
                       std::vector<Strings> warnings);

}  // namespace shim::capture
