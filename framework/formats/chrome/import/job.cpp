// The traces of a job's ranks as one run.
#include <shim/support/units.hpp>

#include "capture/reader/crew.hpp"
#include "formats/chrome/import/import.hpp"
#include "formats/chrome/import/rank_trace.hpp"
#include "formats/files/unpacked_file.hpp"
#include "formats/imported/in_order.hpp"

namespace shim {
namespace chrome {
namespace {

class JobSource : public EventSource {
 public:
  void add(std::unique_ptr<EventSource> rank) { ranks_.push_back(std::move(rank)); }

  bool read(EventVisitor visit) override {
    return std::ranges::all_of(ranks_, [visit](const auto& rank) { return rank->read(visit); });
  }

  std::optional<uint64_t> timed_events() const override {
    uint64_t count = 0;
    for (const auto& rank : ranks_) {
      count += rank->timed_events().value_or(0);
    }
    return count;
  }

 private:
  std::vector<std::unique_ptr<EventSource>> ranks_;
};

void require_one_job(const RankTrace& one, const RankTrace& other) {
  if (one.size() != other.size()) {
    throw Error("{} is of a job of {} ranks, and {} of one of {}; name the files of one job",
                one.path.string(), one.size(), other.path.string(), other.size());
  }
}

// Reads as many side by side as their memory allows, and gives them to `take` in the paths' order.
template <class Take>
void read_each(const std::vector<Path>& paths, RunFacts& facts, Take take) {
  constexpr uint64_t kMostTextBytes = 512 << 20;
  uint64_t largest_bytes = 1;
  for (const Path& path : paths) {
    largest_bytes = std::max(largest_bytes, guess_unpacked_bytes(path));
  }
  const size_t threads = Cores::wanted().threads_for(largest_bytes * paths.size());
  const size_t side_by_side =
      std::clamp<size_t>(kMostTextBytes / largest_bytes, 1, std::min(threads, paths.size()));

  struct Job {
    const Path* path = nullptr;
    std::unique_ptr<RunFacts> facts;
    RankTrace rank;
  };
  const auto shelf = std::make_shared<Shelf>();
  Progress progress("Reading the ranks' traces", paths.size());
  auto next = paths.begin();
  in_order<Job>(
      side_by_side,
      [&](Job& job) { return (job.path = next != paths.end() ? &*next++ : nullptr) != nullptr; },
      [&](Job& job) {
        job.facts = std::make_unique<RunFacts>();
        job.rank = read_rank_trace(*job.path, *job.facts, shelf, threads / side_by_side);
      },
      [&](Job& job) {
        job.rank.trace->move_to(facts.tables);
        for (const std::string& warning : job.facts->warnings) {
          facts.warn(warning);
        }
        job.facts.reset();
        take(std::move(job.rank));
        progress.advance(1);
      });
}

// In order of rank. A schedule that repeats writes a file for each cycle.
std::vector<RankTrace> read_ranks(const std::vector<Path>& paths, RunFacts& facts) {
  std::map<int64_t, RankTrace> newest;
  Strings older;
  read_each(paths, facts, [&](RankTrace trace) {
    if (trace.rank() < 0 || trace.rank() >= trace.size() || trace.size() > kMostRanks) {
      facts.warn(format("{}: it is left out, since distributedInfo gives it no rank in a job",
                        trace.path.string()));
      return;
    }
    if (!newest.empty()) {
      require_one_job(newest.begin()->second, trace);
    }
    RankTrace& kept = newest[trace.rank()];
    if (kept.trace == nullptr || trace.start_unix_ns > kept.start_unix_ns) {
      std::swap(kept, trace);
    }
    if (trace.trace != nullptr) {
      older.push_back(trace.path.filename());
    }
  });
  if (newest.empty()) {
    throw Error("{} and {}: no trace has a rank in distributedInfo, so they are no job; name one",
                paths.front().string(), count_of(paths.size() - 1, "other", "others"));
  }
  if (!older.empty()) {
    facts.warn(format("only the newest trace of each rank is read; left out: {}{}", older.front(),
                      older.size() > 1 ? format(" and {} more", older.size() - 1) : ""));
  }
  std::vector<RankTrace> traces;
  traces.reserve(newest.size());
  for (auto& [rank, trace] : newest) {
    traces.push_back(std::move(trace));
  }
  return traces;
}

// Since the first trace's. The limit keeps sums of these times from overflowing.
std::vector<int64_t> starts_of(const std::vector<RankTrace>& traces) {
  const RankTrace& first = traces.front();
  std::vector<int64_t> starts_ns;
  starts_ns.reserve(traces.size());
  for (const RankTrace& each : traces) {
    if (each.start_unix_ns - kLongestNs > first.start_unix_ns ||
        each.start_unix_ns + kLongestNs < first.start_unix_ns ||
        each.trace->length_ns() > kLongestNs) {
      throw Error("{}: its times are decades away from the start of {}", each.path.string(),
                  first.path.string());
    }
    starts_ns.push_back(each.start_unix_ns - first.start_unix_ns);
  }
  return starts_ns;
}

}  // namespace
}  // namespace chrome

std::unique_ptr<EventSource> import_chrome_job(const std::vector<Path>& paths, RunFacts& facts) {
  using namespace chrome;
  std::vector<RankTrace> traces = read_ranks(paths, facts);
  std::vector<int64_t> starts_ns = starts_of(traces);
  starts_ns = align_ranks(traces, match_collectives(traces, facts), starts_ns, facts);
  const int64_t earliest_ns = std::ranges::min(starts_ns);
  facts.start_unix_ns = traces.front().start_unix_ns + earliest_ns;
  facts.is_dated = facts.start_unix_ns >= kEarliestDateNs;
  uint64_t earlier_flows = 0;
  for (size_t index = 0; index < traces.size(); ++index) {
    Trace& trace = *traces[index].trace;
    trace.origin_ns -= starts_ns[index] - earliest_ns;
    facts.to_ns = std::max(facts.to_ns, trace.length_ns());
    trace.earlier_flows = std::exchange(earlier_flows, earlier_flows + trace.flow_count);
    place_lanes(traces[index], {}, facts);
  }
  auto source = std::make_unique<JobSource>();
  for (RankTrace& each : traces) {
    source->add(open_source(std::move(each.trace), facts.tables));
  }
  return source;
}

}  // namespace shim
