// Keeps passwords and tokens on command lines out of what users commit and send.
#pragma once

#include <span>
#include <string>

namespace shim {

// `text` has arguments with NULs or spaces between them. Each secret that is recognised becomes
// "***", in place and without allocating. Returns the new length, which is never greater.
size_t hide_secrets(std::span<char> text);

inline std::string without_secrets(std::string text) {
  text.resize(hide_secrets(text));
  return text;
}

}  // namespace shim
