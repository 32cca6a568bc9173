// Where a call has its arguments and its result, by the System V ABI.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "arch/opaque_stubs.hpp"

namespace shim::arch {

// A part of a value, and where it is passed.
struct Piece {
  enum Place : uint32_t {
    kInteger,  // `index` is within StubCall::integers
    kVector,   // within StubVectors
    kStack,    // the bytes above the return address
    kBehind,   // the memory that the integer at `index` points to
  };

  Place place;
  uint32_t index;
  uint32_t offset;  // in the argument block, or in the result
  uint32_t bytes;
};

constexpr uint32_t kResultRegister = 6;
constexpr uint32_t kSecondResultRegister = 2;

// By DWARF's numbers: the register in which the convention of Windows would pass that parameter.
// 0 if it is the same as the piece's, or there is none.
inline uint32_t register_on_windows(const Piece& piece, size_t position) {
  constexpr std::array<uint32_t, 6> kOurs{5, 4, 1, 2, 8, 9};
  constexpr std::array<uint32_t, 4> kTheirs{2, 1, 8, 9};
  constexpr uint32_t kFirstVector = 17;
  if (position >= kTheirs.size() || piece.place > Piece::kVector) {
    return 0;
  }
  if (piece.place == Piece::kVector) {
    return piece.index != position ? kFirstVector + static_cast<uint32_t>(position) : 0;
  }
  return kOurs.at(piece.index) != kTheirs[position] ? kTheirs[position] : 0;
}

inline void* place_of(const Piece& piece, StubCall& call, StubVectors& vectors) {
  switch (piece.place) {
    case Piece::kInteger:
      return &call.integers[piece.index];
    case Piece::kVector:
      return &vectors[piece.index];
    case Piece::kStack:
      return reinterpret_cast<char*>(&call + 1) + piece.index;
    default:
      return reinterpret_cast<void*>(call.integers[piece.index]);
  }
}

// For a call that is answered: a function gives back the address of a result in memory.
inline void prepare_answer(StubCall& call) { call.integers[kResultRegister] = call.integers[0]; }

}  // namespace shim::arch
