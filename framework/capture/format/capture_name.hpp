// What a capture's file is called.
#pragma once

#include "base/raw_file.hpp"
#include "capture/format/format.hpp"

namespace shim::capture {

constexpr size_t kLongestFileName = 128;

// `sequence` tells apart the programs that one process runs through exec. It allocates nothing.
inline FixedText<kLongestFileName> capture_name(std::string_view host, int64_t pid, int sequence) {
  return FixedText<kLongestFileName>(host, ".", pid, ".", sequence, kExtension);
}

}  // namespace shim::capture
