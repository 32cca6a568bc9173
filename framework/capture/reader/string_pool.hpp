// Keeps one copy of each text, at an address that never changes.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory_resource>
#include <string_view>
#include <utility>
#include <vector>

namespace shim {

// A run may have millions of short texts, which would be mostly overhead in a set of strings.
class StringPool {
 public:
  // The copy is followed by a NUL.
  const char* intern(std::string_view text) {
    if (count_ >= slots_.size() / 4 * 3) {
      grow();
    }
    const char*& slot = slot_of(text);
    if (slot == nullptr) {
      const size_t size = text.size();
      char* copy = static_cast<char*>(bytes_.allocate(sizeof size + size + 1, 1));
      std::memcpy(copy, &size, sizeof size);
      *std::copy(text.begin(), text.end(), copy + sizeof size) = '\0';
      slot = copy + sizeof size;
      ++count_;
    }
    return slot;
  }

 private:
  // Its size is stored before it, since it may hold NULs.
  static std::string_view view_of(const char* copy) {
    size_t size = 0;
    std::memcpy(&size, copy - sizeof size, sizeof size);
    return {copy, size};
  }

  const char*& slot_of(std::string_view text) {
    for (size_t place = std::hash<std::string_view>()(text);; ++place) {
      const char*& slot = slots_[place & (slots_.size() - 1)];
      if (slot == nullptr || view_of(slot) == text) {
        return slot;
      }
    }
  }

  void grow() {
    std::vector<const char*> larger(std::max<size_t>(2 * slots_.size(), 256));
    for (const char* copy : std::exchange(slots_, std::move(larger))) {
      if (copy != nullptr) {
        slot_of(view_of(copy)) = copy;
      }
    }
  }

  std::pmr::monotonic_buffer_resource bytes_;
  std::vector<const char*> slots_;  // a power of two
  size_t count_ = 0;
};

}  // namespace shim
