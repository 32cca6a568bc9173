// A timeline for the formats that want begins and ends in order of time, one row after another.
#pragma once

#include "formats/timeline/record_sorter.hpp"
#include "formats/timeline/timeline_layout.hpp"

namespace shim {

struct TimelineSlice {
  int64_t end_ns() const { return event.start_ns + event.duration_ns; }

  TimelineRow row{};   // a process's counters are in a row whose tid is 0
  shim_event event{};  // without flows and callers
  std::vector<shim_attribute> attributes;
  std::vector<shim_message> messages;
  // Each number is at two places, where the arrow's tail is never later than its head.
  std::vector<uint64_t> arrows_at_start;
  std::vector<uint64_t> arrows_at_end;
};

class TimelineVisitor {
 public:
  virtual ~TimelineVisitor() = default;

  virtual void begin(const TimelineSlice& slice) = 0;
  virtual void end(const TimelineSlice& slice) = 0;
  // An instant or a counter.
  virtual void point(const TimelineSlice& slice) = 0;
};

class OrderedTimeline {
 public:
  explicit OrderedTimeline(bool has_arrows) : has_arrows_(has_arrows) {}

  // Any event but totals. Returns its row.
  TimelineRow add(const shim_event& event);

  std::vector<TimelineLabel> labels() const { return layout_.labels(); }
  int64_t end_ns() const { return end_ns_; }

  // Works once.
  void replay(TimelineVisitor& visitor);

 private:
  // The calls of one depth whose caller has yet to come.
  struct Siblings {
    uint32_t depth;
    uint64_t first_arrival;  // of them and all within them
  };

  uint64_t first_arrival_within(const shim_event& call);
  void join_flows();

  bool has_arrows_;
  TimelineLayout layout_{false};
  RecordSorter slices_;
  RecordSorter flows_;
  std::map<uint32_t, std::vector<Siblings>> waiting_;  // by track
  std::string body_;
  uint64_t arrivals_ = 0;
  int64_t end_ns_ = 0;
};

}  // namespace shim
