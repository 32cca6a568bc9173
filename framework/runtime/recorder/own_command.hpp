// This process's command line, as a run keeps it.
#pragma once

#include <span>

namespace shim::capture {

// Fills `text` with it and pads with NULs. Of one that does not fit it keeps the start, and after
// "..." the later arguments that look like files. It works in a signal handler.
void read_own_command(std::span<char> text, bool keeps_secrets);

}  // namespace shim::capture
