// Keeps one copy of each text, at an address that never changes.
#pragma once

#include <algorithm>
#include <cstdint>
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
    if (count_ >= slots_.size() / 8 * 7) {
      grow();
    }
    const auto hash = static_cast<uint32_t>(std::hash<std::string_view>()(text));
    Slot& slot = find(
        hash, [&](const Slot& taken) { return taken.hash == hash && view_of(taken.text) == text; });
    if (slot.text == nullptr) {
      const size_t size = text.size();
      char* copy = static_cast<char*>(bytes_.allocate(sizeof size + size + 1, 1));
      std::memcpy(copy, &size, sizeof size);
      *std::copy(text.begin(), text.end(), copy + sizeof size) = '\0';
      slot = {copy + sizeof size, hash};
      ++count_;
    }
    return slot.text;
  }

 private:
  // With the hash, neither a search nor growing has to visit other texts.
  struct [[gnu::packed]] Slot {
    const char* text = nullptr;
    uint32_t hash = 0;
  };

  // Its size is stored before it, since it may hold NULs.
  static std::string_view view_of(const char* copy) {
    size_t size = 0;
    std::memcpy(&size, copy - sizeof size, sizeof size);
    return {copy, size};
  }

  // The slot that matches, or else the free one where that would be.
  template <class Matches>
  Slot& find(uint32_t hash, Matches matches) {
    for (size_t place = hash, step = 1;; place += step++) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.text == nullptr || matches(slot)) {
        return slot;
      }
    }
  }

  void grow() {
    std::vector<Slot> larger(std::max<size_t>(2 * slots_.size(), 256));
    for (const Slot& slot : std::exchange(slots_, std::move(larger))) {
      if (slot.text != nullptr) {
        find(slot.hash, [](const Slot& /*taken*/) { return false; }) = slot;
      }
    }
  }

  std::pmr::monotonic_buffer_resource bytes_;
  std::vector<Slot> slots_;  // a power of two
  size_t count_ = 0;
};

}  // namespace shim
