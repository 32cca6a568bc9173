// Numbers the run's interned strings.
#pragma once

#include <cstring>

#include "capture/reader/event_tables.hpp"

namespace shim::imported {

// The empty one is 0.
class Texts {
 public:
  explicit Texts(EventTables& tables) : tables_(&tables) { id(""); }

  // Inline, since it runs for each key of each event.
  uint32_t id(std::string_view text) {
    const Print print = print_of(text);
    for (size_t place = print.hash();; ++place) {
      Slot& slot = slots_[place & (slots_.size() - 1)];
      if (slot.id == kFree) {
        return add(text, print, slot);
      }
      if (slot.print == print && (text.size() <= kLongestInPrint || texts_[slot.id] == text)) {
        return slot.id;
      }
    }
  }

  // Frees what only `id` needs, which must not be called again.
  void close() { slots_ = std::vector<Slot>(); }

  // Interns them all in other tables. The ids stay.
  void move_to(EventTables& tables);

  // It is followed by a NUL.
  std::string_view operator[](uint32_t id) const { return texts_[id]; }

 private:
  static constexpr uint32_t kFree = UINT32_MAX;
  static constexpr size_t kLongestInPrint = 16;

  // All of a short text, or a hash of a long one.
  struct [[gnu::packed]] Print {
    bool operator==(const Print&) const = default;
    size_t hash() const {
      constexpr uint64_t kSpreader = 0x9E3779B97F4A7C15;
      const uint64_t mixed = (head * kSpreader + tail + size) * kSpreader;
      return (mixed ^ mixed >> 32) * kSpreader >> 32;
    }

    uint64_t head;
    uint64_t tail;
    uint32_t size;
  };

  struct Slot {
    Print print{};
    uint32_t id = kFree;
  };

  template <class Word>
  static Print ends_of(std::string_view text) {
    Word head{};
    Word tail{};
    std::memcpy(&head, text.data(), sizeof head);
    std::memcpy(&tail, text.data() + text.size() - sizeof tail, sizeof tail);
    return {head, tail, static_cast<uint32_t>(text.size())};
  }

  static Print print_of(std::string_view text) {
    if (text.size() > kLongestInPrint) {
      return {std::hash<std::string_view>()(text), 0, UINT32_MAX};
    }
    if (text.size() >= 4) {
      return text.size() >= 8 ? ends_of<uint64_t>(text) : ends_of<uint32_t>(text);
    }
    return text.size() >= 2 ? ends_of<uint16_t>(text)
           : text.empty()   ? Print{}
                            : ends_of<uint8_t>(text);
  }

  uint32_t add(std::string_view text, Print print, Slot& slot);

  EventTables* tables_;
  std::vector<Slot> slots_ = std::vector<Slot>(256);  // a power of two
  std::vector<std::string_view> texts_;
};

}  // namespace shim::imported
