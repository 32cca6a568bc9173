// A checksum of each finished capture, which is made and checked outside the program.
#pragma once

#include "capture/reader/run_folder.hpp"

namespace shim::capture {

// Seals those whose processes are gone. One that cannot be written stays without a seal.
void seal_captures(const RunFolder& folder);

// A warning for each sealed capture that is no longer as it was. With a team, of its own share.
Strings find_broken_seals(const RunFolder& folder);

}  // namespace shim::capture
