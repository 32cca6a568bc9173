// All events of a run: those of its source, and those that plugins derive.
#pragma once

#include "capture/reader/event_filter.hpp"
#include "capture/reader/run_folder.hpp"
#include "capture/reader/side_by_side.hpp"

namespace shim {

class RunReader {
 public:
  // Reads the folder's captures.
  explicit RunReader(RunFolder folder);
  RunReader(RunFolder folder, const OpenSource& open);
  RunReader(const RunReader&) = delete;
  RunReader& operator=(const RunReader&) = delete;
  ~RunReader() = default;

  const RunFolder& folder() const { return folder_; }
  RunFacts& facts() { return facts_; }
  const RunFacts& facts() const { return facts_; }
  const EventSource& source() const { return *source_; }
  const EventTables& tables() const { return facts_.tables; }
  const Programs& programs() const { return facts_.programs; }
  int64_t start_unix_ns() const { return facts_.start_unix_ns; }
  int64_t from_ns() const { return facts_.from_ns; }
  int64_t to_ns() const { return facts_.to_ns; }
  const std::vector<shim_window>& windows() const { return facts_.windows; }
  bool has_holes() const { return facts_.has_holes; }
  bool is_dated() const { return facts_.is_dated; }
  uint64_t lost_events() const { return facts_.lost_events; }
  uint32_t clock_count() const { return facts_.clock_count; }
  int64_t clock_error_ns() const { return facts_.clock_error_ns; }
  bool is_still_growing() const { return facts_.is_still_growing; }
  const Strings& warnings() const { return facts_.warnings; }
  const std::vector<Unseen>& unseen() const { return facts_.unseen; }
  const std::string& ending() const { return facts_.ending; }
  int64_t totals_from_ns() const { return facts_.totals_from_ns; }
  void warn(const std::string& message) { facts_.warn(message); }

  // From now on, reads give only what passes.
  void narrow(const EventFilter& filter);
  const std::string& filter_text() const { return facts_.filter; }

  void read(EventVisitor visit);

  // The same in two steps: the source's events as in side_by_side.hpp, and the derived ones.
  Dealing deal(Cores cores, std::optional<std::span<const uint32_t>> chosen = std::nullopt) const {
    return {*source_, facts_, cores, chosen};
  }
  void read_shares(const Dealing& dealing, const std::function<EventVisitor(size_t)>& visitor_of,
                   const std::function<void(size_t)>& end_share) {
    read_side_by_side(*source_, facts_, dealing, visitor_of, end_share);
  }
  void read_derived(EventVisitor visit, size_t most = SIZE_MAX);

  // See EventTables.
  bool fix_indexes(bool are_fixed) { return facts_.tables.fix_indexes(are_fixed); }

  // `visit` takes a const shim_event&, and returns false to stop.
  template <class Visit>
  void for_each(Visit visit) {
    read({[](void* data, const shim_event* event) { return (*static_cast<Visit*>(data))(*event); },
          &visit});
  }

  // The events that are not totals. Free after a whole read; else it reads, to just past `limit`.
  uint64_t count_timed_events(uint64_t limit);

  // Keeps a copy, which later reads give after the source's events.
  const shim_event& add_derived(std::string_view recorder, std::string_view lane,
                                std::string_view name, shim_event event);

  static bool is_derived(const shim_event& event) { return (event.flags & kDerivedFlag) != 0; }

 private:
  static constexpr uint32_t kDerivedFlag = 1U << 31;  // far from every shim_event_flag

  struct Derived {
    shim_event event;
    std::vector<shim_attribute> attributes;
    std::vector<shim_flow> flows;
    std::vector<shim_message> messages;
  };

  RunFolder folder_;
  RunFacts facts_;
  std::unique_ptr<EventSource> source_;
  std::deque<Derived> derived_;
};

}  // namespace shim
