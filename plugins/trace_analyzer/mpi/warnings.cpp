#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "mpi/report.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

using Lines = std::vector<std::string>;

void add_absent(const Job& job, Lines& lines) {
  if (job.is_filtered && job.ranks.size() + job.silent_ranks == job.size) {
    return;  // the user has left them out
  }
  if (const std::vector<RankPair> absent = job.absent_ranks(); !absent.empty()) {
    lines.push_back(fmt::format("no record of {}; the figures are of {} of the {} ranks",
                                name_ranks(absent), show_count(job.ranks.size()),
                                show_count(job.size)));
  }
}

// The place with the fewest ranks comes first: that is where a job usually went wrong.
void add_last_places(const Job& job, Lines& lines) {
  constexpr size_t kMostPlaces = 4;
  struct Place {
    std::string name;
    size_t count = 0;
    std::vector<RankPair> runs = {};
  };
  std::vector<Place> places;
  for (const Rank& rank : job.ranks) {
    if (rank.has_finalized) {
      continue;
    }
    const std::string name = last_place_of(rank);
    const auto found = std::ranges::find(places, name, &Place::name);
    Place& place = found != places.end() ? *found : places.emplace_back(Place{name});
    if (place.count++ == 0 || place.runs.back().second + 1 != rank.number()) {
      place.runs.emplace_back(rank.number(), 0);
    }
    place.runs.back().second = rank.number();
  }
  std::ranges::stable_sort(places, {}, &Place::count);
  Lines parts;
  for (const Place& place : first_rows(places, kMostPlaces)) {
    parts.push_back(name_ranks(place.runs) + " " + place.name);
  }
  if (!parts.empty()) {
    const bool is_partial =
        !job.is_cut_off() && std::ranges::none_of(job.ranks, [](const Rank& rank) {
          return rank.init_end_ns.has_value() || rank.has_totals;
        });
    lines.push_back(fmt::format(
        "{}; last seen: {}{}",
        is_partial ? "neither its start nor its end was recorded" : "not seen to finish",
        fmt::join(parts, "; "), places.size() > kMostPlaces ? "; ..." : ""));
  }
}

void add_unmatched(const Job& job, Lines& lines) {
  Lines parts;
  const auto add = [&parts](uint64_t count, const std::string& noun) {
    if (count != 0) {
      parts.push_back(count_of(count, noun.c_str(), (noun + "s").c_str()));
    }
  };
  add(job.unmatched_sends, "unmatched send");
  add(job.unmatched_receives, "unmatched receive");
  add(job.incomplete_collectives, "incomplete collective");
  // A flight recorder keeps each rank from another moment on.
  if (!parts.empty() && std::ranges::all_of(job.ranks, [](const Rank& rank) {
        return rank.process->kept_from_ns == 0;
      })) {
    lines.push_back(fmt::format("the waits leave out {}", fmt::join(parts, ", ")));
  }
  if (job.backward_messages != 0) {
    lines.push_back(fmt::format("the clocks disagree, so the waits are unsure: {} before the send",
                                count_of(job.backward_messages, "receive ends", "receives end")));
  }
}

void add_errors(const Job& job, Lines& lines) {
  Lines parts;
  for (const auto& [name, function] : job.functions) {
    if (function.errors != 0) {
      parts.push_back(
          fmt::format("{} of {}", count_of(function.errors, "call", "calls"), function.name->name));
    }
  }
  if (!parts.empty()) {
    std::ranges::sort(parts);
    lines.push_back(fmt::format("failed: {}", fmt::join(parts, ", ")));
  }
}

// For each job, whether it ran beside another of its size.
std::vector<bool> find_overlaps(Jobs jobs) {
  std::vector<std::tuple<uint32_t, int64_t, int64_t, size_t>> lives;
  for (const Job* job : jobs) {
    lives.emplace_back(job->size, job->spread_by(&Rank::start_ns).min_ns,
                       job->spread_by(&Rank::end_ns).max_ns, lives.size());
  }
  std::sort(lives.begin(), lives.end());
  std::vector<bool> overlaps(jobs.size());
  std::map<uint32_t, std::pair<int64_t, size_t>> latest;  // the end and the job, by size
  for (const auto& [size, start_ns, end_ns, index] : lives) {
    auto& earlier = latest.try_emplace(size, INT64_MIN, index).first->second;
    if (start_ns < earlier.first) {
      overlaps[index] = overlaps[earlier.second] = true;
    }
    earlier = std::max(earlier, {end_ns, index});
  }
  return overlaps;
}

}  // namespace

std::string name_ranks(std::span<const RankPair> runs) {
  constexpr size_t kMostRuns = 6;
  Lines names;
  for (const auto& [first, last] : first_rows(runs, kMostRuns)) {
    names.push_back(first == last ? std::to_string(first) : fmt::format("{}-{}", first, last));
  }
  const bool is_one = runs.size() == 1 && runs.front().first == runs.front().second;
  return fmt::format("{} {}{}", is_one ? "rank" : "ranks", fmt::join(names, ", "),
                     runs.size() > kMostRuns ? ", ..." : "");
}

std::string last_place_of(const Rank& rank) {
  if (rank.unfinished_call != nullptr) {
    return fmt::format("in {}", rank.unfinished_call->name);
  }
  return rank.last_call != nullptr ? fmt::format("after {}", rank.last_call->name) : "outside MPI";
}

std::vector<std::string> mpi_warnings(Jobs jobs) {
  Lines all;
  const std::vector<bool> overlaps = find_overlaps(jobs);
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = *jobs[index];
    Lines lines;
    add_absent(job, lines);
    if (!job.is_filtered) {  // the filter is then the likely cause
      add_last_places(job, lines);
      add_unmatched(job, lines);
    }
    add_errors(job, lines);
    if (job.is_pieced_together && overlaps[index]) {
      lines.emplace_back("it ran beside a job of its size, and their ranks may be mixed up");
    }
    for (const std::string& line : lines) {
      all.push_back(jobs.size() == 1 ? "MPI: " + line
                                     : fmt::format("MPI job {}: {}", index + 1, line));
    }
  }
  return all;
}

}  // namespace trace_analyzer
