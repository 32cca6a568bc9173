#include <array>
#include <boost/crc.hpp>
#include <cinttypes>
#include <cstdio>
#include <shim/support/checksum.hpp>

namespace shim {

std::string checksum(std::string_view bytes) {
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693, UINT64_MAX, UINT64_MAX, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  std::array<char, 17> text{};
  (void)std::snprintf(text.data(), text.size(), "%016" PRIx64, uint64_t{crc.checksum()});
  return text.data();
}

}  // namespace shim
