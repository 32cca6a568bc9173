#include "capture/reader/run_windows.hpp"

#include <shim/ranges.hpp>
#include <shim/support/units.hpp>
#include <unordered_map>
#include <utility>

#include "capture/format/clock.hpp"
#include "capture/format/windows.hpp"

namespace shim {
namespace {

constexpr int64_t kNoWindowEnd = INT64_MAX;

uint64_t most_marker_calls(const RunFolder& folder) {
  uint64_t most = 0;
  for (const Path& path : list_directory(folder.directory, ".page")) {
    if (uint64_t calls = 0;
        path.native().ends_with(capture::kWindowPageEnding) &&
        File::open(path).read_at(offsetof(capture::WindowPage, most_marker_calls), &calls,
                                 sizeof calls)) {
      most = std::max(most, calls);
    }
  }
  return most;
}

// Empty if all the calls that were asked for have begun.
std::string describe_missed_calls(const RunFolder& folder, const capture::WindowSettings& settings,
                                  bool is_running) {
  const uint64_t calls = most_marker_calls(folder);
  if (calls == 0) {
    return format(
        "the marker '{}' {}: no process called a function or began a range of that name, among "
        "those that this run intercepts",
        settings.marker, is_running ? "has not come yet" : "never came");
  }
  if (calls >= Ranges(settings.calls).largest()) {
    return "";
  }
  return format("calls {} of '{}' were asked for, but no process {} more than {}", settings.calls,
                settings.marker, is_running ? "has yet made" : "made", show_count(calls));
}

void sort_edges(std::vector<WindowEdge>& edges) {
  std::ranges::stable_sort(edges, {},
                           [](const WindowEdge& edge) { return std::tie(edge.host, edge.number); });
}

std::vector<shim_window> windows_by_host(std::vector<WindowEdge> edges,
                                         const std::function<int64_t(const WindowEdge&)>& time_of,
                                         EventTables& tables) {
  sort_edges(edges);
  std::vector<shim_window> windows;
  const std::string* host = nullptr;
  for (const WindowEdge& edge : edges) {
    const bool is_first = host == nullptr || *host != edge.host;
    const bool is_open = !is_first && windows.back().end_ns == kNoWindowEnd;
    const int64_t time_ns = capture::bounded_date(time_of(edge));
    const char* cause = tables.intern(edge.cause);
    host = &edge.host;
    if (edge.number % 2 == 0 && !is_open) {
      windows.push_back({sizeof(shim_window), 0, time_ns, kNoWindowEnd, cause, ""});
    } else if (edge.number % 2 != 0 && is_first) {
      windows.push_back({sizeof(shim_window), 0, 0, time_ns, "", cause});
    } else if (edge.number % 2 != 0 && is_open) {
      windows.back().end_ns = time_ns;
      windows.back().stopped_by = cause;
    }
  }
  return windows;
}

// One reading.
class WindowCutter {
 public:
  WindowCutter(const std::vector<shim_window>& windows, const RunFacts& facts, EventVisitor visit)
      : windows_(windows), facts_(facts), visit_(visit) {}

  EventVisitor visitor() {
    return {[](void* data, const shim_event* event) {
              return static_cast<WindowCutter*>(data)->take(*event);
            },
            this, visit_.takes_repeats};
  }

 private:
  struct Track {
    bool follows = false;
    std::vector<int64_t> outside_ns;  // by depth: of calls, beyond the window of their parent
  };

  static int64_t end_of(int64_t start_ns, int64_t duration_ns) {
    return capture::bounded_date(start_ns) + capture::bounded_date(duration_ns);
  }

  // The first that has not ended by then, or null.
  const shim_window* window_from(int64_t time_ns) const {
    const auto found = std::ranges::upper_bound(windows_, time_ns, {}, &shim_window::end_ns);
    return found != windows_.end() ? &*found : nullptr;
  }

  Track& state_of(const shim_track* track) {
    if (std::exchange(track_, track) != track) {
      state_ = &tracks_[track];
      state_->follows =
          (track->flags & SHIM_TRACK_DEVICE) == 0 && facts_.followers.contains(track->recorder);
    }
    return *state_;
  }

  bool take(const shim_event& event) {
    if (event.type == SHIM_EVENT_TOTALS || !state_of(event.track).follows) {
      return visit_(event);
    }
    const shim_window* window = window_from(event.start_ns);
    if (event.repeat_count == 0) {
      return take_one(event, window);
    }
    const std::span repeats(event.repeats, event.repeat_count);
    if (window != nullptr && event.start_ns >= window->start_ns &&
        end_of(repeats.back().start_ns, repeats.back().duration_ns) <= window->end_ns &&
        is_parents(event, window)) {
      return visit_(event);
    }
    shim_event one = event;
    one.repeat_count = 0;
    return take_one(one, window) && std::ranges::all_of(repeats, [&](const shim_repeat& repeat) {
             one.start_ns = repeat.start_ns;
             one.self_ns = one.duration_ns = repeat.duration_ns;
             return take_one(one, window_from(one.start_ns));
           });
  }

  bool take_one(const shim_event& event, const shim_window* window) {
    const int64_t end_ns = end_of(event.start_ns, event.duration_ns);
    if (window == nullptr || end_ns < window->start_ns) {
      sum_children(event, nullptr, 0);
      return true;
    }
    const int64_t start_ns = std::max(event.start_ns, window->start_ns);
    const int64_t inside_ns = std::min(end_ns, window->end_ns) - start_ns;
    const int64_t children_ns = sum_children(event, window, inside_ns);
    if (inside_ns == event.duration_ns) {
      return visit_(event);
    }
    shim_event cut = event;
    cut.start_ns = start_ns;
    cut.duration_ns = inside_ns;
    cut.self_ns = std::clamp<int64_t>(event.self_ns - (event.duration_ns - inside_ns - children_ns),
                                      0, std::max<int64_t>(inside_ns, 0));
    const bool may_return = (event.flags & SHIM_EVENT_UNFINISHED) != 0 && facts_.is_still_growing &&
                            end_ns > window->end_ns;
    // Its other side may be in a later window, and would seem to come after it.
    if (may_return || (window != &windows_.back() && end_ns >= window[1].start_ns)) {
      cut.message_count = cut.flow_count = 0;
    }
    cut.flags &= may_return ? ~uint32_t{SHIM_EVENT_UNFINISHED} : UINT32_MAX;
    return visit_(cut);
  }

  bool is_parents(const shim_event& event, const shim_window* window) const {
    return event.caller_count == 0 ||
           window_from(event.callers[event.caller_count - 1].start_ns) == window;
  }

  // A call comes after its children. Returns their time outside its window, since those within it
  // may be in totals.
  int64_t sum_children(const shim_event& event, const shim_window* window, int64_t inside_ns) {
    if (event.type != SHIM_EVENT_CALL) {
      return 0;
    }
    std::vector<int64_t>& by_depth = state_->outside_ns;
    by_depth.resize(event.caller_count + 2);
    if (int64_t& sum_ns = by_depth[event.caller_count]; event.caller_count != 0) {
      sum_ns = capture::bounded_date(sum_ns + capture::bounded_date(event.duration_ns) -
                                     (is_parents(event, window) ? inside_ns : 0));
    }
    return std::exchange(by_depth.back(), 0);
  }

  const std::vector<shim_window>& windows_;
  const RunFacts& facts_;
  EventVisitor visit_;
  std::unordered_map<const shim_track*, Track> tracks_;
  const shim_track* track_ = nullptr;
  Track* state_ = nullptr;
};

class WindowedSource : public EventSource {
 public:
  WindowedSource(std::unique_ptr<EventSource> source, const RunFacts& facts)
      : source_(std::move(source)), facts_(facts), windows_(facts.windows) {
    if (*windows_.back().stopped_by == '\0') {
      windows_.back().end_ns = kNoWindowEnd;
    }
  }

  bool read(EventVisitor visit) override {
    return source_->read(WindowCutter(windows_, facts_, visit).visitor());
  }
  std::vector<uint64_t> weights() const override { return source_->weights(); }
  bool read_share(const Share& share, EventVisitor visit) override {
    return source_->read_share(share, WindowCutter(windows_, facts_, visit).visitor());
  }
  void end_pass() override { source_->end_pass(); }
  std::optional<uint64_t> timed_events() const override { return source_->timed_events(); }
  Path capture_of(const shim_process& process) const override {
    return source_->capture_of(process);
  }

 private:
  std::unique_ptr<EventSource> source_;
  const RunFacts& facts_;
  std::vector<shim_window> windows_;  // as they were before any filter
};

}  // namespace

Strings describe_missed_windows(const RunFolder& folder, const std::vector<WindowEdge>& edges,
                                bool is_running) {
  const capture::WindowSettings settings(folder.manifest["plan"]["general"]);
  if (folder.manifest.has(kWindowsKey) || !settings.begins_stopped) {
    return {};
  }
  try {
    if (!settings.marker.empty()) {
      const std::string missed = describe_missed_calls(folder, settings, is_running);
      return missed.empty() ? Strings() : Strings{missed};
    }
  } catch (const std::exception& error) {
    return {format("cannot tell whether the marker came: {}", error.what())};
  }
  if (!edges.empty()) {
    return {};
  }
  const char* verdict = is_running ? "recording has not started yet" : "recording never started";
  if (settings.delay_ns != 0) {
    return {format("{}: the run {} shorter than its delay of {}", verdict,
                   is_running ? "is" : "was", show_duration(settings.delay_ns))};
  }
  return {format("{}: the run began stopped, and {} 'shim_ctl start'", verdict,
                 is_running ? "waits for" : "got no")};
}

void find_windows(const RunFolder& folder, std::vector<WindowEdge> edges,
                  const std::function<int64_t(const WindowEdge&)>& time_of, RunFacts& facts) {
  std::vector<shim_window> all = windows_by_host(std::move(edges), time_of, facts.tables);
  for (const Json& stored : folder.manifest[kWindowsKey].items()) {
    const auto time_ns = [&](const char* key) {
      return capture::bounded_date(capture::bounded_date(stored[key].integer()) -
                                   facts.start_unix_ns);
    };
    all.push_back({sizeof(shim_window), 0, time_ns("start_unix_ns"), time_ns("end_unix_ns"),
                   facts.tables.intern(stored["started_by"].string()),
                   facts.tables.intern(stored["stopped_by"].string())});
  }
  std::ranges::stable_sort(all, {}, &shim_window::start_ns);
  std::vector<shim_window>& windows = facts.windows;
  for (shim_window window : all) {
    window.start_ns = std::max<int64_t>(window.start_ns, 0);
    window.end_ns = std::max(window.end_ns, window.start_ns);
    if (windows.empty() || window.start_ns > windows.back().end_ns) {
      window.number = static_cast<uint32_t>(windows.size() + 1);
      windows.push_back(window);
    } else if (window.end_ns > windows.back().end_ns) {
      windows.back().end_ns = window.end_ns;
      windows.back().stopped_by = window.stopped_by;
    }
  }
  if (!windows.empty()) {
    shim_window& last = windows.back();
    facts.to_ns = std::max(facts.to_ns, last.end_ns != kNoWindowEnd ? last.end_ns : last.start_ns);
    last.end_ns = std::min(last.end_ns, facts.to_ns);
  }
}

Json windows_json(const std::vector<shim_window>& windows, int64_t start_unix_ns) {
  Json list = Json::Array();
  for (const shim_window& window : windows) {
    list.append(Json::Object{{"start_unix_ns", start_unix_ns + window.start_ns},
                             {"end_unix_ns", start_unix_ns + window.end_ns},
                             {"started_by", window.started_by},
                             {"stopped_by", window.stopped_by}});
  }
  return list;
}

bool is_between_windows(const std::vector<WindowEdge>& edges) {
  std::map<std::string, int64_t> latest;
  for (const WindowEdge& edge : edges) {
    latest[edge.host] = std::max(latest[edge.host], edge.number);
  }
  return !latest.empty() &&
         std::ranges::all_of(latest, [](const auto& each) { return each.second % 2 != 0; });
}

std::unique_ptr<EventSource> keep_to_windows(std::unique_ptr<EventSource> source,
                                             const RunFacts& facts) {
  if (facts.windows.empty()) {
    return source;
  }
  return std::make_unique<WindowedSource>(std::move(source), facts);
}

}  // namespace shim
