#include "capture/seal/checksum.hpp"

#include <zlib.h>
#if SHIM_WITH_LIBISAL
#include <isa-l/crc.h>
#endif

#include <atomic>
#include <stdexcept>

namespace shim {

uint32_t checksum_of(std::string_view bytes, uint32_t sum) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
#if SHIM_WITH_LIBISAL
  // ISA-L is many times quicker, but zlib does this much in the time that loading it takes.
  constexpr int64_t kBytesOfZlib = 1 << 20;
  static std::atomic<int64_t> left_to_zlib = kBytesOfZlib;
  try {
    if (left_to_zlib < 0 || (left_to_zlib -= std::ssize(bytes)) < 0) {
      return crc32_gzip_refl(sum, data, bytes.size());
    }
  } catch (const std::runtime_error&) {
    left_to_zlib = INT64_MAX;  // it is not installed
  }
#endif
  return static_cast<uint32_t>(crc32_z(sum, data, bytes.size()));
}

uint32_t join_checksums(uint32_t first, uint32_t second, uint64_t second_bytes) {
  return static_cast<uint32_t>(crc32_combine(first, second, static_cast<z_off_t>(second_bytes)));
}

}  // namespace shim
