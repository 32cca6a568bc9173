// Finds out which enter hooks change a call's arguments. Few do, and to compare costs less than to
// copy, so the links get their copies only then.
#pragma once

#include <array>
#include <cstring>
#include <type_traits>

#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/steps.hpp"

namespace shim {

constexpr size_t kAnyBytes = SIZE_MAX;  // up to kUsualArgumentBytes

// 0 if no link could tell that they have changed.
inline size_t watched_bytes(const Chain& chain) {
  return chain.kept_bytes != 0 ? chain.function->args_size : 0;
}

// For a chain with that many watched bytes.
template <size_t Bytes>
class ArgumentWatch {
 public:
  SHIM_HOT ArgumentWatch(const Chain& chain, const void* args) {
    if (const size_t bytes = bytes_of(chain); bytes != 0) {
      std::memcpy(last_.data(), args, bytes);
    }
  }

  SHIM_HOT void check_after(uint32_t index, Frame& frame, const Chain& chain, const void* args) {
    if (SHIM_UNLIKELY(has_changed(bytes_of(chain), static_cast<const char*>(args)))) {
      keep(index, frame, chain, args);
    }
  }

  // Null while the call's own arguments are right for every link.
  SHIM_HOT char* kept() const { return Bytes != 0 ? kept_ : nullptr; }

 private:
  SHIM_HOT static size_t bytes_of(const Chain& chain) {
    return Bytes != kAnyBytes ? Bytes : watched_bytes(chain);
  }

  SHIM_HOT bool has_changed(size_t bytes, const char* args) const {
    if constexpr (Bytes == kAnyBytes) {
      return bytes != 0 && std::memcmp(last_.data(), args, bytes) != 0;
    } else {
      // No wider than the stores that made them, or the loads would wait for those.
      using Piece = std::conditional_t<Bytes % 8 == 0, uint64_t, uint32_t>;
      Piece difference = 0;
#pragma GCC unroll 8
      for (size_t offset = 0; offset < bytes; offset += sizeof(Piece)) {
        Piece before = 0;
        Piece now = 0;
        std::memcpy(&before, last_.data() + offset, sizeof before);
        std::memcpy(&now, args + offset, sizeof now);
        difference |= before ^ now;
      }
      return difference != 0;
    }
  }

  SHIM_COLD void keep(uint32_t changer, Frame& frame, const Chain& chain, const void* args) {
    uint32_t index = changer;
    if (kept_ == nullptr) {
      kept_ = static_cast<char*>(frame.call.allocate(&frame.call, chain.kept_bytes));
      index = 0;
      if (kept_ == nullptr) {
        Runtime::get().recorder().count_lost(1);  // some exit hooks will see the wrong arguments
      }
    }
    for (; kept_ != nullptr && index < chain.length; ++index) {
      keep_arguments(chain.links()[index], index < changer ? last_.data() : args, kept_);
    }
    std::memcpy(last_.data(), args, bytes_of(chain));
  }

  char* kept_ = nullptr;
  std::array<char, std::clamp<size_t>(Bytes, 1, kUsualArgumentBytes)> last_;
};

}  // namespace shim
