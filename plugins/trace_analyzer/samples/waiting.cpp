#include "samples/waiting.hpp"

#include <fmt/format.h>
#include <shim/waits.h>

#include <algorithm>

#include "samples/paths.hpp"
#include "samples/reports.hpp"
#include "sections.hpp"
#include "tools/frames.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"

namespace trace_analyzer::samples {
namespace {

// The program's own frame, at best a script's. Failing that, the one that called into the innermost
// library.
const shim_frame* find_waiter(const shim_frame* stack) {
  if (const shim_frame* script = script_frame(stack)) {
    return script;
  }
  if (stack == nullptr || is_own(own_frame(*stack))) {
    return stack != nullptr ? &own_frame(*stack) : nullptr;
  }
  const shim_frame* frame = stack;
  while (frame != nullptr && frame->module == stack->module) {
    frame = frame->caller;
  }
  return frame != nullptr ? shim_sampled_frame(frame) : stack;
}

std::string_view find_callee(const shim_frame* stack, const shim_frame* waiter) {
  for (; stack != waiter; stack = stack->caller) {
    if (stack->caller == waiter) {
      return stack->function;
    }
  }
  return "";
}

std::vector<Place> path_to_wait(const shim_frame* frame, std::string_view leaf) {
  std::vector<Place> path{{leaf, "", "", 0}};
  for (; (frame = shim_sampled_frame(frame)) != nullptr; frame = frame->caller) {
    const Place place = Place::of(frame);
    path.push_back({place.function, place.module, "", 0});
  }
  return path;
}

}  // namespace

class Waiting::Rows {
 public:
  void add(const ThreadTally& thread, const WaitSpot& spot, int64_t time_ns) {
    const shim_frame* waiter = find_waiter(spot.stack);
    const Place place = Place::of(waiter);
    Sum& sum = sums_[{place.function, place.module, spot.cause}];
    add_to(sum.sites[{place, find_callee(spot.stack, waiter)}], time_ns);
    add_to(sum.threads[thread.track], time_ns);
    sum.unfinished += spot == thread.latest && never_woke(thread) ? 1U : 0U;
  }

  std::vector<Row> ranked() const {
    std::vector<Row> rows;
    for (const auto& [key, sum] : sums_) {
      const auto& [place, callee] = std::ranges::max_element(sum.sites, {}, [](const auto& site) {
                                      return site.second;
                                    })->first;
      Row& row = rows.emplace_back(
          Row{place, std::get<2>(key), callee, 0, 0, sum.threads.size(), sum.unfinished});
      for (const auto& [track, time_ns] : sum.threads) {
        add_to(row.time_ns, time_ns);
        row.longest_thread_ns = std::max(row.longest_thread_ns, time_ns);
      }
    }
    std::ranges::stable_sort(rows, std::greater(), &Row::time_ns);
    return rows;
  }

 private:
  struct Sum {
    std::map<std::pair<Place, std::string_view>, int64_t> sites;
    std::map<const shim_track*, int64_t> threads;
    size_t unfinished = 0;
  };

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, Sum> sums_;
};

Waiting::Waiting(const WaitTally& tally, const Idleness& idleness) {
  Rows blocked;
  Rows runnable;
  Rows idle;
  Paths paths;
  for (const auto& [track, thread] : tally.threads) {
    Life& life = threads_.emplace_back(Life{thread.track, thread.cpu_ns});
    add_to(all_.cpu_ns, thread.cpu_ns);
    for (const auto& [spot, sum] : thread.spots) {
      const auto charge = [&, time_ns = sum.time_ns](int64_t Life::*part) {
        add_to(life.*part, time_ns);
        add_to(all_.*part, time_ns);
      };
      if (spot.cause == SHIM_FOR_UNKNOWN) {
        charge(&Life::unknown_ns);
      } else if (idleness.is_idle(thread, spot)) {
        charge(&Life::idle_ns);
        idle.add(thread, spot, sum.time_ns);
      } else {
        charge(spot.is_blocked() ? &Life::blocked_ns : &Life::runnable_ns);
        (spot.is_blocked() ? blocked : runnable).add(thread, spot, sum.time_ns);
        const std::string& leaf = *leaf_names_.insert(fmt::format("[{}]", spot.cause)).first;
        paths.add(path_to_wait(spot.stack, leaf), sum.time_ns);
      }
    }
  }
  blocked_ = blocked.ranked();
  runnable_ = runnable.ranked();
  idle_ = idle.ranked();
  paths_ = paths.rows();
  std::ranges::sort(threads_, {}, [](const Life& life) {
    return std::pair(~life.blocked_ns, order_of(*life.track));
  });
}

// Waiting for threads that work meanwhile is no loss: the run lasts as long as the busiest needs,
// and longer where two take turns.
void Waiting::advise(Advice& advice, int64_t run_ns) const {
  constexpr int64_t kLeastStakeNs = 100'000'000;
  constexpr size_t kMostNamed = 3;
  const Life& waiter = threads_.front();
  int64_t busy_ns = 0;  // these two are halves, so that no sum overflows
  int64_t other_busy_ns = 0;
  for (const Life& life : threads_) {
    const int64_t work_ns = life.cpu_ns / 2 + life.runnable_ns / 2;
    busy_ns = std::max(busy_ns, work_ns);
    other_busy_ns = std::max(other_busy_ns, &life != &waiter ? work_ns : 0);
  }
  const int64_t stake_ns =
      std::min(waiter.blocked_ns - other_busy_ns - other_busy_ns, run_ns - busy_ns - busy_ns);
  if (!dominates() || stake_ns < std::max(kLeastStakeNs, run_ns / 3)) {
    return;
  }
  std::vector<std::string> evidence;
  for (const Row& row : first_rows(blocked_, kMostNamed)) {
    if (row.time_ns >= blocked_.front().time_ns / 10) {
      evidence.push_back(fmt::format("{} ({}) is blocked for {} ({}){}",
                                     short_function(row.place.function), row.place.where(),
                                     show_duration(row.time_ns), row.cause,
                                     row.unfinished != 0 ? ", and still was at the end" : ""));
    }
  }
  advice.add({"waiting", "Threads wait more than they work", stake_ns,
              "Faster code will gain little: shorten these waits, or do other work during them.",
              evidence});
}

void Waiting::note_totals(const shim::Report& report) const {
  std::vector<std::string> parts;
  for (const auto& [time_ns, words] : {std::pair(all_.blocked_ns, "blocked"),
                                       {all_.runnable_ns, "waiting for a CPU"},
                                       {all_.idle_ns, "idle"},
                                       {all_.unknown_ns, "not seen where"}}) {
    if (time_ns > all_.cpu_ns / 20) {
      parts.push_back(fmt::format("{} {}", show_duration(time_ns), words));
    }
  }
  report.note(parts.empty() ? "the threads were hardly off the CPU"
                            : fmt::format("off the CPU: {}", fmt::join(parts, ", ")),
              flag_if(parts.empty(), SHIM_EXTRA));
}

void Waiting::add_life(const shim::Report& report, const Life& life, bool is_total) {
  const uint32_t flags = SHIM_PART | flag_if(is_total, SHIM_DETAIL);
  report.time({"cpu_ns", "CPU", flags}, life.cpu_ns);
  report.time({"blocked_ns", "blocked", flags | flag_if(!is_total, SHIM_WEIGHS),
               is_total ? "blocked_ns" : nullptr},
              life.blocked_ns);
  report.time({"runnable_ns", flags}, life.runnable_ns);
  report.time({"idle_ns", flags}, life.idle_ns);
  report.time({"unknown_ns", flags}, life.unknown_ns);
}

void Waiting::add_table(const shim::Report& report, const shim::Key& key, const char* title,
                        const std::vector<Row>& rows) {
  report.table(key, rows, [&](const Row& row) {
    report.value({"name", title, SHIM_NAMES}, SHIM_UNIT_FUNCTION, row.place.function);
    report.text({"module", SHIM_QUALIFIES | SHIM_DETAIL}, row.place.module);
    if (row.place.line != 0) {
      report.text({"file", SHIM_DETAIL}, row.place.file);
      report.add("line", row.place.line);
    }
    report.text("where", row.place.where());
    report.text({"cause", "for", SHIM_QUALIFIES}, row.cause);
    if (!row.callee.empty()) {
      report.value({"callee", "in"}, SHIM_UNIT_FUNCTION, row.callee);
    }
    report.time({"time_ns", SHIM_WEIGHS}, row.time_ns);
    report.count("threads", row.threads);
    report.count({"unfinished", "never woke", SHIM_OPTIONAL}, row.unfinished);
  });
}

void Waiting::report(const shim::Report& report) const {
  constexpr uint32_t kMore = SHIM_SORTED | SHIM_EXTRA;
  note_totals(report);
  add_life(report, all_, true);
  const int64_t active_ns = all_.cpu_ns / 2 + all_.blocked_ns / 2;
  add_table(report,
            {"blocked", "Blocked",
             SHIM_SORTED | flag_if(all_.blocked_ns <= all_.cpu_ns / 10, SHIM_EXTRA), "waits"},
            "blocked", blocked_);
  // Where next to nothing else happened, as in some hangs, these are all that there is to tell.
  add_table(report,
            {"idle", "Idle",
             SHIM_SORTED | SHIM_UNCOMPARED | flag_if(active_ns > all_.idle_ns / 200, SHIM_EXTRA)},
            "idle", idle_);
  add_table(report, {"runnable", "Waiting for a CPU", kMore}, "runnable", runnable_);
  add_flame_graph(report, "Waiting flame graph", paths_);
  report.table({"threads", "By thread", kMore}, threads_, [&](const Life& life) {
    report.name({"name", "thread"}, life.track->name);
    add_rank_and_pid(report, *life.track->process, 0);
    report.id("tid", life.track->thread_id);
    add_life(report, life, false);
  });
}

}  // namespace trace_analyzer::samples
