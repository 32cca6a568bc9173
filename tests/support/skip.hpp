// Leaving out what this machine cannot test.
#pragma once

#include <string>

namespace shim::test {

// The test goes on, and counts as skipped unless anything in it fails. Never decide this by what
// Shim says, or a fault would pass for a skip.
void skip(const std::string& reason);

}  // namespace shim::test
