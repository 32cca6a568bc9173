// Readers give the code that a process generated a module of its own, so that its names are kept
// like a file's. The module's stamp holds the process's id and when it began.
#pragma once

#include <string_view>

namespace shim::capture {

// The host's name follows.
constexpr std::string_view kGeneratedCodeOn = "code generated on ";

}  // namespace shim::capture
