// Reads DWARF's numbers from a span. Past its end, or after a failure, each of them is 0.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>

namespace shim::modules {

// How a pointer is written (DW_EH_PE_*): a form in the low bits, and above it what it counts from.
enum Encoding : uint8_t {
  kWord = 0x00,
  kUnsignedLeb = 0x01,
  kUnsigned2 = 0x02,
  kUnsigned4 = 0x03,
  kUnsigned8 = 0x04,
  kSignedLeb = 0x09,
  kSigned2 = 0x0A,
  kSigned4 = 0x0B,
  kSigned8 = 0x0C,
  kFormBits = 0x0F,
  kFromItself = 0x10,
  kFromIndex = 0x30,
  kOmitted = 0xFF
};

class DwarfCursor {
 public:
  DwarfCursor() = default;
  explicit DwarfCursor(std::span<const uint8_t> bytes) : rest_(bytes) {}

  uintptr_t address() const { return reinterpret_cast<uintptr_t>(rest_.data()); }
  size_t bytes_left() const { return rest_.size(); }
  bool has_failed() const { return has_failed_; }

  void fail() {
    rest_ = {};
    has_failed_ = true;
  }

  // The next bytes, as a cursor of their own.
  DwarfCursor take(uint64_t bytes) {
    if (bytes > rest_.size()) {
      fail();
      return *this;
    }
    const DwarfCursor part(rest_.first(bytes));
    rest_ = rest_.subspan(bytes);
    return part;
  }

  template <class Number>
  Number fixed() {
    Number number = 0;
    if (const DwarfCursor part = take(sizeof number); !part.has_failed_) {
      std::memcpy(&number, part.rest_.data(), sizeof number);
    }
    return number;
  }

  uint8_t byte() { return fixed<uint8_t>(); }

  // A signed one is in two's complement, so that sums and products cannot overflow.
  uint64_t leb(bool is_signed = false) {
    uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const uint64_t next = byte();
      number |= (next & 0x7F) << shift;
      if (next < 0x80) {
        return is_signed && next >= 0x40 ? number | ~uint64_t{0x7F} << shift : number;
      }
    }
    fail();
    return 0;
  }

  uint64_t number(uint8_t encoding) {
    switch (encoding & kFormBits) {
      case kWord:
      case kUnsigned8:
      case kSigned8:
        return fixed<uint64_t>();
      case kUnsignedLeb:
        return leb();
      case kSignedLeb:
        return leb(true);
      case kUnsigned2:
        return fixed<uint16_t>();
      case kUnsigned4:
        return fixed<uint32_t>();
      case kSigned2:
        return static_cast<uint64_t>(fixed<int16_t>());
      case kSigned4:
        return static_cast<uint64_t>(fixed<int32_t>());
      default:
        fail();
        return 0;
    }
  }

  uintptr_t pointer(uint8_t encoding) {
    const uintptr_t origin = (encoding & kFromItself) != 0 ? address() : 0;
    if ((encoding & ~(kFormBits | kFromItself)) != 0) {
      fail();
    }
    return origin + number(encoding);
  }

 private:
  std::span<const uint8_t> rest_;
  bool has_failed_ = false;
};

}  // namespace shim::modules
