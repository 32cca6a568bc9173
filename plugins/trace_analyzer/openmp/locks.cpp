#include "openmp/locks.hpp"

#include <fmt/core.h>

#include "tools/range_names.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::openmp {
namespace {

// A shorter call has found its lock free.
constexpr int64_t kShortestWaitNs = 500;

}  // namespace

void Locks::add(const shim_event& wait, const Place* place) {
  const bool is_finished = (wait.flags & SHIM_EVENT_UNFINISHED) == 0;
  const auto count = [&](int64_t duration_ns) {
    if (is_finished && duration_ns < kShortestWaitNs &&
        !has_trait(*wait.name, SHIM_TRAIT_ALWAYS_WAITS)) {
      return;
    }
    Row& row = rows_[{place, wait.name}];
    row.call = wait.name;
    row.place = place;
    row.is_lock = has_trait(*wait.name, SHIM_TRAIT_WAITS_FOR_LOCK);
    row.threads.insert(wait.track);
    ++row.waits;
    row.unfinished += is_finished ? 0 : 1;
    if (is_finished) {
      add_capped(row.total_ns, duration_ns);
      row.max_ns = std::max(row.max_ns, duration_ns);
    }
  };
  count(wait.duration_ns);
  for (const shim_repeat& repeat : shim::repeats_of(wait)) {
    count(repeat.duration_ns);
  }
}

void Locks::merge(Locks&& other, const OwnPlaces& own) {
  for (auto& [key, theirs] : other.rows_) {
    const Place* place = own.at(theirs.place);
    Row& row = rows_[{place, theirs.call}];
    row.call = theirs.call;
    row.place = place;
    row.is_lock = theirs.is_lock;
    row.waits += theirs.waits;
    row.unfinished += theirs.unfinished;
    add_capped(row.total_ns, theirs.total_ns);
    row.max_ns = std::max(row.max_ns, theirs.max_ns);
    row.threads.merge(theirs.threads);
  }
}

// Locks come first, as idle threads wait far longer for conditions.
std::vector<const Locks::Row*> Locks::sorted() const {
  std::vector<const Row*> rows;
  for (const auto& [key, row] : rows_) {
    rows.push_back(&row);
  }
  std::ranges::sort(rows, {}, [](const Row* row) {
    return std::tuple(!row->is_lock, row->unfinished == 0 || !row->is_lock, -row->total_ns,
                      std::string_view(row->place->name), std::string_view(row->call->name),
                      std::string_view(row->place->file));
  });
  return rows;
}

void Locks::advise(Advice& advice) const {
  for (const Row* row : sorted()) {
    if (row->is_lock) {
      advice.add(
          {"lock-contention",
           fmt::format("Threads wait for a lock at {}", row->place->name),
           row->total_ns / std::ssize(row->threads),
           "Hold it for less time, or give each thread data of its own and merge afterwards.",
           {fmt::format("{} waited {} in {}, {} in all and {} at most",
                        count_of(row->threads.size(), "thread", "threads"),
                        count_of(row->waits, "time", "times"), row->call->name,
                        show_duration(row->total_ns), show_duration(row->max_ns))}});
    }
  }
}

void Locks::report(const shim::Report& report) const {
  report.table({"locks", SHIM_SORTED}, sorted(), [&](const Row* row) {
    report.name({"name", "wait"}, fmt::format("{} {}", row->call->name, row->place->name));
    report.add("call", row->call->name);
    row->place->report(report);
    report.add("is_lock", row->is_lock);
    report.count("waits", row->waits);
    report.count("threads", row->threads.size());
    report.time({"total_ns", SHIM_WEIGHS}, row->total_ns);
    report.time("max_ns", row->max_ns);
    report.count({"unfinished", SHIM_OPTIONAL}, row->unfinished);
  });
}

}  // namespace trace_analyzer::openmp
