#include "capture/reader/run_clocks.hpp"

#include <shim/support/rounding.hpp>
#include <unordered_set>

#include "capture/reader/clock_alignment.hpp"
#include "capture/reader/packing.hpp"
#include "capture/reader/side_by_side.hpp"

namespace shim::capture {
namespace {

bool has_one_job(const RunFacts& facts) {
  std::unordered_set<int32_t> ranks;
  return std::ranges::all_of(facts.tables.processes(), [&ranks](const shim_process& process) {
    return process.rank < 0 || ranks.insert(process.rank).second;
  });
}

// One thread's.
struct Gathering {
  void add(const shim_event& event) {
    if (event.track->process != process) {
      process = event.track->process;
      settle();
    }
    alignment.add(event, clock_of_process[process->index]);
  }

  void merge(const ClockAlignment& other) {
    alignment.merge(other);
    settle();
  }

  void settle() {
    if (may_settle) {
      alignment.settle();
    }
  }

  std::span<const size_t> clock_of_process;
  bool may_settle;
  const shim_process* process = nullptr;
  ClockAlignment alignment{};
};

// Only the leader of a team gets those of the whole run.
ClockAlignment gather_messages(EventSource& source, Cores cores, RunFacts& facts, Team* team,
                               std::span<const size_t> clock_of_process) {
  const Dealing dealing(source, facts, cores, facts.share_in(team));
  std::vector shares(dealing.shares.size(), Gathering{clock_of_process, has_one_job(facts)});
  const auto add = [](void* to, const shim_event* event) {
    if (event->message_count != 0) {
      static_cast<Gathering*>(to)->add(*event);
    }
    return true;
  };
  const size_t earlier_warnings = facts.warnings.size();
  read_side_by_side(
      source, facts, dealing,
      [&](size_t share) {
        return EventVisitor{add, &shares[share], true};
      },
      [&](size_t share) { shares[share].settle(); });
  facts.tables.fix_indexes(true);
  Gathering& whole = shares.front();
  for (whole.settle(); shares.size() > 1; shares.pop_back()) {
    whole.merge(shares.back().alignment);
  }
  if (team != nullptr) {
    facts.gather_warnings(*team, earlier_warnings);
    team->merge_up(
        [&](size_t from) {
          ClockAlignment theirs;
          unpack(team->receive(from), theirs);
          whole.merge(theirs);
        },
        [&](size_t to) { team->send(to, pack(whole.alignment)); });
  }
  return std::move(whole.alignment);
}

std::vector<ClockCorrection> find_corrections(EventSource& source, Cores cores, RunFacts& facts,
                                              Team* team, std::span<const size_t> clock_of_process,
                                              size_t clock_count) {
  constexpr const char* kKey = "clocks";
  const auto agree = [team](std::string bytes) {
    return team != nullptr ? team->from_leader(std::move(bytes)) : bytes;
  };
  const BlockSource kept = facts.cache ? facts.cache->find(kKey) : nullptr;
  std::string packed = agree(kept ? kept() : "");
  if (packed.empty()) {
    const size_t earlier_warnings = facts.warnings.size();
    const ClockAlignment alignment = gather_messages(source, cores, facts, team, clock_of_process);
    if (team == nullptr || team->leads()) {
      packed = pack(alignment.solve(clock_count, 0), facts.sort_warnings(earlier_warnings));
    }
    if (facts.cache) {
      facts.cache->keep(kKey, 0, [&packed](const BlockSink& sink) { sink(packed); });
    }
    packed = agree(std::move(packed));
  }
  std::vector<ClockCorrection> corrections;
  Strings warnings;
  unpack(packed, corrections, warnings);
  for (const std::string& warning : warnings) {
    facts.warn(warning);
  }
  return corrections;
}

}  // namespace

void RunClocks::fit(CaptureList captures, int64_t made_unix_ns, RunFacts& facts) {
  for (OpenedCapture& capture : captures) {
    const FileHeader& header = capture.index.header;
    capture.clock = &clocks_[format("{} {} {}", text_of(header.host_name), text_of(header.boot_id),
                                    header.clock)];
    for (const Anchor& anchor : {header.start, capture.index.last_chunk_anchor, header.exit}) {
      capture.clock->add(anchor);
    }
  }
  // The first program may have made no call.
  facts.start_unix_ns =
      facts.programs.earliest_unix_ns(captures.empty() ? "" : captures[0].get().process->host_name);
  if (clocks_.empty() && facts.start_unix_ns == INT64_MAX) {
    facts.start_unix_ns = made_unix_ns;
  }
  for (const auto& [name, clock] : clocks_) {
    facts.start_unix_ns = std::min(facts.start_unix_ns, clock.earliest_unix_ns());
  }
  for (auto& [name, clock] : clocks_) {
    clock.set_origin(facts.start_unix_ns);
  }
}

void RunClocks::pin(const PinnedClock& pinned, CaptureList captures, RunFacts& facts) {
  if (clocks_.size() != 1 || pinned.origin_unix_ns > facts.start_unix_ns) {
    return;
  }
  Anchor earliest = captures.front().get().index.header.start;
  Anchor latest = earliest;
  for (const OpenedCapture& capture : captures) {
    const FileHeader& header = capture.index.header;
    for (const Anchor& anchor : {header.start, capture.index.last_chunk_anchor, header.exit}) {
      earliest = anchor.ticks != 0 && anchor.ticks < earliest.ticks ? anchor : earliest;
      latest = anchor.ticks > latest.ticks ? anchor : latest;
    }
  }
  if (pinned.error_at(earliest) <= 1 && pinned.error_at(latest) <= 1) {
    clocks_.begin()->second = pinned.fit();
    facts.start_unix_ns = pinned.origin_unix_ns;
  }
}

void RunClocks::align(CaptureList captures, EventSource& source, Cores cores, RunFacts& facts,
                      Team* team) {
  // Where ranks ran comes first, so that a launcher's host is no reference and adds no doubt.
  std::vector<ClockFit*> clocks;
  std::unordered_map<const ClockFit*, size_t> numbers;
  std::vector<size_t> clock_of_process(captures.size());
  size_t clocks_of_ranks = 0;
  for (const bool are_ranks : {true, false}) {
    clocks_of_ranks = clocks.size();
    for (const OpenedCapture& capture : captures) {
      if ((capture.process->rank >= 0) == are_ranks) {
        const auto [entry, is_new] = numbers.try_emplace(capture.clock, clocks.size());
        clock_of_process[capture.process->index] = entry->second;
        if (is_new) {
          clocks.push_back(capture.clock);
        }
      }
    }
  }
  const std::vector<ClockCorrection> corrections =
      find_corrections(source, cores, facts, team, clock_of_process, clocks.size());
  int64_t earliest_ns = INT64_MAX;
  for (size_t index = 0; index < clocks.size(); ++index) {
    clocks[index]->correct(corrections[index].offset_ns, corrections[index].drift);
    earliest_ns = std::min(earliest_ns, clocks[index]->earliest_ns());
  }
  for (ClockFit* clock : clocks) {
    clock->correct(-static_cast<double>(earliest_ns), 0);
  }
  facts.start_unix_ns = bounded_date(facts.start_unix_ns + bounded_date(earliest_ns));
  facts.clock_count = static_cast<uint32_t>(clocks_of_ranks > 0 ? clocks_of_ranks : clocks.size());
  for (const ClockCorrection& correction : std::span(corrections).first(facts.clock_count)) {
    facts.clock_error_ns =
        correction.error_ns && facts.clock_error_ns >= 0
            ? std::max<int64_t>(facts.clock_error_ns, nearest_integer(*correction.error_ns))
            : -1;
  }
}

}  // namespace shim::capture
