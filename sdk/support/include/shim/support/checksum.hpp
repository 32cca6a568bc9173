// A short name for some content, by which to tell whether it has changed.
#pragma once

#include <string>
#include <string_view>

namespace shim {

// CRC-64/XZ, in hexadecimal.
std::string checksum(std::string_view bytes);

}  // namespace shim
