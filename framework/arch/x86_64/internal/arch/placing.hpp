// Finds the pieces of a function's result and arguments from their types, by the System V ABI.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "arch/passing.hpp"

namespace shim::arch {

// What matters of a type that is made of integers, pointers, floats and doubles, all aligned.
struct Shape {
  enum Kind : uint8_t { kPadding, kFloat, kInteger };
  static constexpr uint32_t kMostInRegisters = 16;

  static Shape of_scalar(uint32_t bytes, Kind kind) {
    Shape shape{bytes, bytes};
    std::fill_n(shape.kinds.begin(), bytes, kind);
    return shape;
  }

  void include(const Shape& part, uint64_t offset) {
    alignment = std::max(alignment, part.alignment);
    for (uint64_t byte = offset; byte < kinds.size(); ++byte) {
      kinds[byte] = std::max(kinds[byte], part.kinds[byte - offset]);
    }
  }

  Kind kind_of_word(uint32_t offset) const {
    return *std::max_element(kinds.begin() + offset, kinds.begin() + offset + 8);
  }

  // Compilers differ over a word that is empty.
  bool is_certain() const {
    return bytes > kMostInRegisters ||
           (kind_of_word(0) != kPadding && (bytes <= 8 || kind_of_word(8) != kPadding));
  }

  uint32_t bytes = 0;
  uint32_t alignment = 1;
  std::array<Kind, kMostInRegisters> kinds{};  // of each byte
};

// Give it the result first, and then each parameter.
class Placer {
 public:
  void place_result(const Shape& shape, std::vector<Piece>& pieces) {
    if (shape.bytes > Shape::kMostInRegisters) {
      place_result_by_address();
      pieces.push_back({Piece::kBehind, kResultRegister, 0, shape.bytes});
      return;
    }
    Placer registers;
    registers.place_argument(shape, 0, pieces);
    for (Piece& piece : pieces) {
      if (piece.place == Piece::kInteger) {
        piece.index = piece.index == 0 ? kResultRegister : kSecondResultRegister;
      }
    }
  }

  // The caller passes the address for it ahead of the arguments.
  void place_result_by_address() { ++integers_; }

  void place_argument(const Shape& shape, uint32_t offset, std::vector<Piece>& pieces) {
    Placer after = *this;
    std::vector<Piece> words;
    for (uint32_t at = 0; at < shape.bytes && shape.bytes <= Shape::kMostInRegisters; at += 8) {
      const bool is_float = shape.kind_of_word(at) == Shape::kFloat;
      words.push_back({is_float ? Piece::kVector : Piece::kInteger,
                       is_float ? after.vectors_++ : after.integers_++, offset + at,
                       std::min(shape.bytes - at, 8U)});
    }
    if (words.empty() || after.integers_ > 6 || after.vectors_ > 8) {
      pieces.push_back({Piece::kStack, stack_bytes_, offset, shape.bytes});
      stack_bytes_ += (shape.bytes + 7) / 8 * 8;
      return;
    }
    *this = after;
    pieces.insert(pieces.end(), words.begin(), words.end());
  }

 private:
  uint32_t integers_ = 0;
  uint32_t vectors_ = 0;
  uint32_t stack_bytes_ = 0;
};

}  // namespace shim::arch
