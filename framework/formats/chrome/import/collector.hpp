// Sorts a file's records into the lanes of a trace.
#pragma once

#include <array>

#include "formats/chrome/import/form.hpp"
#include "formats/chrome/import/kineto.hpp"

namespace shim::chrome {

class Collector {
 public:
  Collector(Trace& trace, EventTables& tables) : trace_(trace), tables_(tables) {}

  // Throws an Error with the cause alone.
  void add(Record& record);

  // How many events were left out, by their phase or their flaw.
  const std::map<std::string, uint64_t>& skipped() const { return skipped_; }

  uint64_t calls_with_messages() const { return calls_with_messages_; }

  // The lanes whose role is kOwn.
  using OwnLanes = std::vector<std::pair<Lane*, const Form*>>;
  const OwnLanes& own_lanes() const { return own_lanes_; }

 private:
  static constexpr int kFrameGroupBits = 4;

  struct Known {
    Meaning meaning;
    uint32_t subject;
  };

  struct Key {
    uint32_t first;
    uint32_t second;
    uint64_t variety;

    bool operator==(const Key&) const = default;
    size_t operator()(const Key& key) const noexcept {
      return (key.first * size_t{1'000'003} + key.second) * 8191 + key.variety;
    }
  };

  void add_metadata(const Record& record);
  void add_to_thread(Record& record, Row row);
  void add_own(Record& record, Row row, const Form& form);
  void add_counters(const Record& record, Row row);
  void add_async(const Record& record, Row row);
  void add_flow_point(const Record& record, int64_t time_ns, bool arrives, bool leaves);
  void add_attributes(const Record& record, Row& row);
  static void add_row(Lane& lane, const Row& row);
  const Known& known(std::string_view category, std::string_view name, const Form* form = nullptr);
  Lane& lane(Role role, std::string_view pid, std::string_view tid, uint32_t own_track = 0);
  Lane& lane_of(Record& record, const Row& row, const Meaning& meaning);
  Lane* stream_of(Record& record, const Meaning& meaning);
  Lane& unnamed_thread_of(const Record& frame, const Row& row);
  const Form* form_of(const Record& record) const;
  void skip(std::string reason);

  Trace& trace_;
  EventTables& tables_;
  std::vector<Attribute> attributes_;  // of the latest record
  std::unordered_map<Key, Known, Key> known_;
  std::unordered_map<Key, Lane*, Key> lanes_;
  std::map<int64_t, Form> forms_;
  OwnLanes own_lanes_;
  std::vector<std::pair<Lane*, int64_t>> unnamed_threads_;  // with the end of the outermost frame
  // For each frame, 1 + its place in that. The frames' ids mostly follow each other.
  std::unordered_map<int64_t, std::array<uint16_t, 1 << kFrameGroupBits>> unnamed_threads_by_frame_;
  std::map<std::string, uint64_t> skipped_;
  uint64_t calls_with_messages_ = 0;
};

}  // namespace shim::chrome
