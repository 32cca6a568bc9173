#include "capture/reader/event_filter.hpp"

#include <algorithm>
#include <shim/support/units.hpp>
#include <unordered_map>
#include <utility>

#include "capture/format/clock.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/reader/kept_end.hpp"

namespace shim {
namespace {

bool has_rank(const EventFilter& filter, const shim_process& process) {
  return filter.ranks.empty() ||
         std::ranges::any_of(filter.ranks, [&process](const EventFilter::Ranks& ranks) {
           return std::cmp_greater_equal(process.rank, ranks.first) &&
                  std::cmp_less_equal(process.rank, ranks.last);
         });
}

// That is known of the totals that a flight recorder has made of its earlier calls.
bool ends_before(const shim_event& totals, int64_t time_ns) {
  const shim_process& process = *totals.track->process;
  return process.kept_from_ns <= time_ns && ((totals.flags & capture::kDroppedFlag) != 0 ||
                                             (process.flags & capture::kHasEndedProcesses) != 0);
}

// Remembers an answer for each name or track.
class Verdicts {
 public:
  template <class Judge>
  bool of(uint32_t index, Judge judge) {
    if (index >= known_.size()) {
      known_.resize(index + 1);
    }
    std::optional<bool>& verdict = known_[index];
    return verdict ? *verdict : verdict.emplace(judge());
  }

 private:
  std::vector<std::optional<bool>> known_;
};

// One reading.
class Sieve {
 public:
  Sieve(const EventFilter& filter, RunFacts& facts, EventVisitor visit)
      : filter_(filter), facts_(facts), visit_(visit) {}

  EventVisitor visitor() {
    return {
        [](void* data, const shim_event* event) { return static_cast<Sieve*>(data)->take(*event); },
        this, visit_.takes_repeats && !has_window_ && filter_.min_duration_ns == 0};
  }

 private:
  bool take(const shim_event& event) {
    if (!passes(*event.track)) {
      return true;
    }
    if (event.type == SHIM_EVENT_TOTALS && (has_window_ || filter_.min_duration_ns != 0)) {
      if (!ends_before(event, filter_.from_ns)) {
        facts_.warn(
            "totals do not tell one call from another, so a filter by time leaves them out");
      }
      return true;
    }
    const bool is_mark = event.type == SHIM_EVENT_INSTANT || event.type == SHIM_EVENT_COUNTER;
    const bool is_wanted =
        passes(*event.name) && (is_mark || event.duration_ns >= filter_.min_duration_ns);
    if (!has_window_) {
      return !is_wanted || visit_(event);
    }
    const int64_t end_ns = end_of(event);
    if (event.start_ns >= filter_.to_ns ||
        (event.start_ns < filter_.from_ns && end_ns <= filter_.from_ns)) {
      return true;
    }
    const shim_event inside = cut(event, end_ns);
    return !is_wanted || visit_(inside);
  }

  static int64_t end_of(const shim_event& event) {
    int64_t end_ns = 0;
    return __builtin_add_overflow(event.start_ns, event.duration_ns, &end_ns) ? INT64_MAX : end_ns;
  }

  shim_event cut(shim_event event, int64_t end_ns) {
    const int64_t whole_ns = event.duration_ns;
    event.start_ns = std::max(event.start_ns, filter_.from_ns);
    event.duration_ns = std::min(end_ns, filter_.to_ns) - event.start_ns;
    if (end_ns > filter_.to_ns) {
      event.flags &= ~uint32_t{SHIM_EVENT_UNFINISHED};  // the window ends it
    }
    if (event.type != SHIM_EVENT_CALL) {
      event.self_ns = event.duration_ns;
      return event;
    }
    // A call comes after its children, whose time within the window has been summed by then.
    std::vector<int64_t>& by_depth = inside_ns_[event.track];
    by_depth.resize(event.caller_count + 2);
    const int64_t children_ns = std::exchange(by_depth.back(), 0);
    by_depth[event.caller_count] += event.duration_ns;
    if (event.duration_ns != whole_ns) {
      event.self_ns = std::max<int64_t>(event.duration_ns - children_ns, 0);
    }
    return event;
  }

  bool passes(const shim_track& track) {
    return tracks_.of(track.index, [&] {
      return has_rank(filter_, *track.process) &&
             threads_.matches(track.name, track.thread_id != 0
                                              ? std::to_string(track.thread_id).c_str()
                                              : nullptr);
    });
  }

  bool passes(const shim_name& name) {
    return names_.of(name.index, [&] { return name_globs_.matches(name.name); });
  }

  const EventFilter& filter_;
  RunFacts& facts_;
  EventVisitor visit_;
  bool has_window_ = filter_.from_ns != 0 || filter_.to_ns != INT64_MAX;
  GlobList threads_{filter_.threads};
  GlobList name_globs_{filter_.names};
  Verdicts tracks_;
  Verdicts names_;
  std::unordered_map<const shim_track*, std::vector<int64_t>> inside_ns_;
};

class FilteredSource : public EventSource {
 public:
  FilteredSource(std::unique_ptr<EventSource> source, EventFilter filter, RunFacts& facts)
      : source_(std::move(source)), filter_(std::move(filter)), facts_(facts) {}

  bool read(EventVisitor visit) override {
    return source_->read(Sieve(filter_, facts_, visit).visitor());
  }
  std::vector<uint64_t> weights() const override { return source_->weights(); }
  bool read_share(const Share& share, EventVisitor visit) override {
    return source_->read_share(share, Sieve(filter_, facts_, visit).visitor());
  }
  void end_pass() override { source_->end_pass(); }

 private:
  std::unique_ptr<EventSource> source_;
  EventFilter filter_;
  RunFacts& facts_;
};

void check_ranks(const EventFilter& filter, const std::deque<shim_process>& processes) {
  if (filter.ranks.empty() || std::ranges::any_of(processes, [&](const shim_process& process) {
        return has_rank(filter, process);
      })) {
    return;
  }
  std::set<int32_t> ranks;
  for (const shim_process& process : processes) {
    ranks.insert(process.rank);
  }
  ranks.erase(-1);
  if (ranks.empty()) {
    throw Error("--rank: the run has no ranks");
  }
  throw Error("--rank: the run has no such rank; its lowest is {} and its highest {}",
              *ranks.begin(), *ranks.rbegin());
}

void choose_windows(EventFilter& filter, const std::vector<shim_window>& windows) {
  const uint64_t count = windows.size();
  const auto [first, last] =
      filter.windows->last != 0 ? *filter.windows : EventFilter::Ranks{count, count};
  if (count == 0) {
    throw Error("--window: the run has no windows, since recording was never stopped or started");
  }
  if (last > count) {
    throw Error("--window: the run has only {}", count_of(count, "window", "windows"));
  }
  // An outer edge needs no cut, so the only window keeps its totals. The gap after a window has the
  // device work that was launched in it.
  if (first > 1) {
    filter.from_ns = std::max(filter.from_ns, windows[first - 1].start_ns);
  }
  if (last < count) {
    filter.to_ns = std::min(filter.to_ns, windows[last].start_ns);
  }
}

int64_t recorded_end_ns(EventSource& source, const RunFacts& facts, int64_t before_ns) {
  int64_t end_ns = facts.to_ns;
  for (const shim_window& window : facts.windows) {
    end_ns = window.start_ns < before_ns ? window.end_ns : end_ns;
  }
  if (facts.to_ns == facts.from_ns) {
    source.read({[](void* data, const shim_event* event) {
                   int64_t& latest_ns = *static_cast<int64_t*>(data);
                   if (event->type != SHIM_EVENT_TOTALS) {
                     latest_ns = std::max(latest_ns, capture::bounded_date(event->start_ns) +
                                                         capture::bounded_date(event->duration_ns));
                   }
                   return true;
                 },
                 &end_ns});
  }
  return end_ns;
}

void narrow_times(EventFilter& filter, EventSource& source, RunFacts& facts) {
  if (filter.windows) {
    choose_windows(filter, facts.windows);
  }
  if (filter.last_ns != 0) {
    const int64_t end_ns = std::min(recorded_end_ns(source, facts, filter.to_ns), filter.to_ns);
    filter.from_ns = std::max(filter.from_ns, end_ns - filter.last_ns);
  }
  filter.to_ns = std::max(filter.to_ns, filter.from_ns);
  std::erase_if(facts.windows, [&filter](const shim_window& window) {
    return window.end_ns < filter.from_ns || window.start_ns >= filter.to_ns;
  });
  for (shim_window& window : facts.windows) {
    window.start_ns = std::max(window.start_ns, filter.from_ns);
    window.end_ns = std::min(window.end_ns, filter.to_ns);
  }
}

}  // namespace

std::unique_ptr<EventSource> filter_events(std::unique_ptr<EventSource> source, EventFilter filter,
                                           RunFacts& facts) {
  check_ranks(filter, facts.tables.processes());
  narrow_times(filter, *source, facts);
  facts.has_holes |=
      !filter.threads.empty() || !filter.names.empty() || filter.min_duration_ns != 0;
  facts.from_ns = std::max(facts.from_ns, filter.from_ns);
  facts.to_ns = std::max(std::min(facts.to_ns, filter.to_ns), facts.from_ns);
  return std::make_unique<FilteredSource>(std::move(source), std::move(filter), facts);
}

}  // namespace shim
