// The CRC-32 of gzip, which seals use too.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim {

// Goes on from `sum`, which is that of the bytes before, or 0.
uint32_t checksum_of(std::string_view bytes, uint32_t sum = 0);

// Of two pieces together, from each one's own.
uint32_t join_checksums(uint32_t first, uint32_t second, uint64_t second_bytes);

}  // namespace shim
