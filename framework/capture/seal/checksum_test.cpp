#include "capture/seal/checksum.hpp"

#include <doctest/doctest.h>

#include <string>

namespace shim::test {

TEST_CASE("a checksum is gzip's, whether it is made whole, in steps or in pieces") {
  constexpr uint32_t kSum = 0xA25CAE48;  // by Python's zlib.crc32
  std::string bytes(3'000'000, 0);
  for (size_t index = 0; index < bytes.size(); ++index) {
    bytes[index] = static_cast<char>(index * index % 251);
  }
  const std::string_view head = std::string_view(bytes).substr(0, 1001);
  const std::string_view tail = std::string_view(bytes).substr(head.size());
  // Only the first megabyte of a process is left to zlib.
  for (int round = 0; round < 2; ++round) {
    CHECK(checksum_of("123456789") == 0xCBF43926);
    const uint32_t first = checksum_of(head);
    CHECK(checksum_of(tail, first) == kSum);
    CHECK(join_checksums(first, checksum_of(tail), tail.size()) == kSum);
    CHECK(checksum_of(bytes) == kSum);
  }
}

}  // namespace shim::test
