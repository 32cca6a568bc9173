// Names an OpenCL build in a dump, and tells a replay whether a source was edited.
#pragma once

#include <array>
#include <boost/crc.hpp>
#include <cinttypes>
#include <cstdio>
#include <string>

namespace common {

// CRC-64/XZ, in hexadecimal.
inline std::string checksum(std::string_view bytes) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, UINT64_MAX, UINT64_MAX, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  std::array<char, 17> text{};
  (void)std::snprintf(text.data(), text.size(), "%016" PRIx64, uint64_t{crc.checksum()});
  return text.data();
}

}  // namespace common
