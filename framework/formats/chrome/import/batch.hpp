// Some events that follow each other in a file, which one thread parses.
#pragma once

#include <string>

#include "formats/chrome/import/record.hpp"

namespace shim::chrome {

class Batch {
 public:
  struct Event {
    uint64_t offset;  // in the file's text
    size_t first;     // in the batch's
    size_t bytes;
  };

  void clear();
  void add(std::string_view json, uint64_t offset);
  bool is_full() const { return text_.size() >= kMostBytes || events_.size() == kMostEvents; }

  // Stops at the first event that is damaged.
  void parse();

  const std::vector<Event>& events() const { return events_; }
  std::string_view text_of(const Event& event) const { return {&text_[event.first], event.bytes}; }
  // Of the event with that index. Throws an Error with the cause alone if it is the damaged one.
  Record& record(size_t index);

 private:
  // So that a batch and its records stay in a core's cache.
  static constexpr size_t kMostBytes = 128 << 10;
  static constexpr size_t kMostEvents = 512;

  std::string text_;
  std::vector<Event> events_;
  std::vector<Record> records_;
  size_t parsed_ = 0;
  std::string flaw_;
  RecordParser parser_;
  RecordTexts texts_;
};

}  // namespace shim::chrome
