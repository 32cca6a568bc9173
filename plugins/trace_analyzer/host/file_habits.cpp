#include "host/file_habits.hpp"

#include <fmt/core.h>
#include <shim/traits.h>

#include <utility>

#include "device/work.hpp"
#include "host/times.hpp"
#include "tools/merging.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

using Tally = FileHabits::Tally;

constexpr uint64_t kTinyBytes = 1024;   // a power of two, so no group has calls on both sides
constexpr uint64_t kGoodBytes = 65536;  // a buffer's worth
constexpr uint64_t kLeastLookups = 1000;
constexpr size_t kMostFilesNamed = 3;

// A longer call on a pipe or a terminal was waiting for the other side, which no buffer saves.
constexpr int64_t kLongestUnblockedNs = 20'000;

constexpr int64_t kStallNs = 20'000'000;
// A sync after more than this takes its time for the data, which a later one would too.
constexpr uint64_t kLargeBatchBytes = uint64_t{1} << 20;

struct Habit {
  Tally FileHabits::File::*tally;
  uint64_t least_calls;  // on one file
  const char* id;
  const char* title;
  const char* suggestion;
  const char* for_ranks = nullptr;  // if they share the file
};

constexpr std::array<Habit, 3> kHabits{
    {{&FileHabits::File::tiny_writes, 1000, "tiny-writes", "Tiny writes",
      "Gather the data in a buffer of 64 KiB or more, and flush it only when it is full.",
      "Write 64 KiB or more a call; if the ranks' pieces interleave, use a view and one collective "
      "write."},
     {&FileHabits::File::tiny_reads, 1000, "tiny-reads", "Tiny reads",
      "Read 64 KiB or more at a time, as stdio does, or map the file.",
      "Read 64 KiB or more a call; if the ranks' pieces interleave, use a view and one collective "
      "read."},
     {&FileHabits::File::syncs, 100, "frequent-fsync", "Frequent syncs to disk",
      "Sync once for a batch of changes, if a crash may lose that batch."}}};

bool is_stream(std::string_view file) {
  return file.starts_with("pipe:") || file.starts_with("/dev/");
}

// Their messages are as long as they are.
bool carries_messages(std::string_view file) {
  return file.starts_with("socket:") || file.starts_with("anon_inode:") ||
         file.starts_with("/proc/") || file.starts_with("/sys/");
}

void count(Tally& tally, const shim_event& event, uint64_t bytes, int64_t time_ns) {
  const shim_group* group = shim::group_of(event);
  Interval extent = time_of(event.start_ns, event.duration_ns);
  if (group != nullptr) {
    extent.end_ns = time_of(group->last.start_ns, group->last.duration_ns).end_ns;
  }
  tally.threads[event.track].merge({extent, time_ns});
  static_assert(kStallNs > SHIM_GROUP_LONGEST_NS);
  if (time_ns > kStallNs && group == nullptr) {
    ++tally.stalls;
    add_capped(tally.stalled_ns, time_ns);
  }
  if (std::exchange(tally.calls, tally.calls + shim::calls_in(event)) == 0) {
    tally.function = event.name;
    tally.range = event.caller_count != 0 ? shim::callers_of(event).back().name : nullptr;
    tally.start_ns = event.start_ns;
    tally.process = process_index(event);
  }
  tally.bytes += bytes;
  add_capped(tally.time_ns, time_ns);
  if (has_trait(*event.name, SHIM_TRAIT_COLLECTIVE_IO)) {
    add_capped(tally.collective_ns[process_index(event)], time_ns);
  }
}

int64_t unblocked_ns(const shim_event& event) {
  const shim_group* group = shim::group_of(event);
  if (group == nullptr) {
    return std::min(event.duration_ns, kLongestUnblockedNs);
  }
  int64_t time_ns = 0;
  for (const shim_bucket& bucket : shim::buckets_of(*group)) {
    time_ns +=
        std::min(bucket.duration_ns, kLongestUnblockedNs) * static_cast<int64_t>(bucket.calls);
  }
  return time_ns;
}

std::string describe(const Tally& tally, const std::string& object) {
  return fmt::format(
      "{} calls of {}{} took {}; first at {}{}", show_count(tally.calls), tally.function->name,
      object, show_duration(tally.time_ns), show_duration(tally.start_ns),
      tally.range != nullptr ? fmt::format(", in '{}'", shortened(tally.range->name)) : "");
}

// What a rank spends in collective calls beyond the quickest rank is waiting, which stays.
int64_t unwaited_ns(const Tally& tally) {
  int64_t least_ns = INT64_MAX;
  for (const auto& [process, time_ns] : tally.collective_ns) {
    least_ns = std::min(least_ns, time_ns);
  }
  int64_t rest_ns = tally.time_ns;
  for (const auto& [process, time_ns] : tally.collective_ns) {
    rest_ns -= std::min(time_ns - least_ns, rest_ns);
  }
  return rest_ns;
}

// All but the time of the calls that large ones would need.
int64_t avoidable_ns(const Tally& tally) {
  const uint64_t needed = tally.bytes / kGoodBytes + 1;
  const int64_t time_ns = unwaited_ns(tally);
  return time_ns - time_ns / static_cast<int64_t>(tally.calls / needed);
}

// A rare stall is the disk's or the other side's, and a large call would meet it too.
Tally without_stalls(Tally tally) {
  constexpr uint64_t kCallsPerStall = 20;
  tally.time_ns -= tally.stalls <= tally.calls / kCallsPerStall ? tally.stalled_ns : 0;
  return tally;
}

// Threads and processes that lose time side by side hold the run up only once.
int64_t elapsed_part_ns(int64_t stake_ns, const std::vector<const Tally*>& tallies) {
  std::unordered_map<const shim_track*, FileHabits::Stretch> threads;
  for (const Tally* tally : tallies) {
    for (const auto& [track, stretch] : tally->threads) {
      threads[track].merge(stretch);
    }
  }
  std::vector<Interval> extents;
  int64_t extents_ns = 0;
  int64_t all_ns = 0;
  int64_t busiest_ns = 0;
  for (const auto& [track, stretch] : threads) {
    extents.push_back(stretch.extent);
    add_capped(extents_ns, stretch.extent.length_ns());
    add_capped(all_ns, stretch.time_ns);
    busiest_ns = std::max(busiest_ns, stretch.time_ns);
  }
  std::ranges::sort(extents, {}, &Interval::start_ns);
  Coverage any;
  for (const Interval extent : extents) {
    any.add(extent);
  }
  if (any.length_ns() == extents_ns || busiest_ns == all_ns) {
    return stake_ns;
  }
  return static_cast<int64_t>(
      static_cast<double>(stake_ns) *
      std::max(static_cast<double>(any.length_ns()) / static_cast<double>(extents_ns),
               static_cast<double>(busiest_ns) / static_cast<double>(all_ns)));
}

Finding find(const Habit& habit, const std::unordered_map<const char*, FileHabits::File>& files) {
  std::vector<std::pair<std::string_view, const Tally*>> found;
  Finding finding{habit.id, habit.title, 0, habit.suggestion, {}};
  for (const auto& [name, file] : files) {
    if (const Tally& tally = file.*habit.tally; tally.calls >= habit.least_calls) {
      found.emplace_back(name, &tally);
      add_capped(finding.stake_ns, avoidable_ns(without_stalls(tally)));
    }
  }
  std::ranges::sort(found, {},
                    [](const auto& each) { return std::pair(~each.second->time_ns, each.first); });
  if (!found.empty() && habit.for_ranks != nullptr &&
      has_trait(*found.front().second->function, SHIM_TRAIT_JOB_FILE)) {
    finding.suggestion = habit.for_ranks;
  }
  for (const auto& [name, tally] :
       std::span(found).first(std::min(found.size(), kMostFilesNamed))) {
    finding.evidence.push_back(describe(
        *tally,
        fmt::format(" on {}{}", shortened(name),
                    tally->bytes != 0
                        ? fmt::format(", {} each,", show_bytes(mean_of(tally->bytes, tally->calls)))
                        : "")));
  }
  if (found.size() > kMostFilesNamed) {
    finding.evidence.push_back("and the same on " +
                               count_of(found.size() - kMostFilesNamed, "more file", "more files"));
  }
  return finding;
}

}  // namespace

FileHabits::File& FileHabits::habits_of(const char* file) {
  for (const auto& [name, habits] : latest_) {
    if (name == file) {
      return *habits;
    }
  }
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new) {
    entry->second.is_stream = is_stream(file);
    entry->second.carries_messages = carries_messages(file);
  }
  latest_ = {{{file, &entry->second}, latest_.front()}};
  return entry->second;
}

void FileHabits::add(const shim_event& event, const CallFacts& facts, Access access) {
  if (!programs_own_.is(event)) {
    return;
  }
  if (access == Access::kOther) {
    add_failed_lookup(event, facts);
    return;
  }
  if (access == Access::kBufferedRead || access == Access::kRefill || access == Access::kDrain) {
    return;
  }
  File& habits = habits_of(facts.file);
  if (habits.carries_messages) {
    return;
  }
  if (habits.process != process_index(event)) {
    habits.process = process_index(event);
    habits.buffered_bytes = habits.unsynced_bytes = 0;
  }
  auto bytes = static_cast<uint64_t>(facts.bytes.value_or(0));
  if (access == Access::kSync) {
    if (std::exchange(habits.unsynced_bytes, 0) < kLargeBatchBytes) {
      count(habits.syncs, event, 0, event.duration_ns);
    }
  } else if (access == Access::kBufferedWrite) {
    habits.buffered_bytes += bytes;
    habits.unsynced_bytes += bytes;
  } else {
    habits.unsynced_bytes += access == Access::kWrite ? bytes : 0;
    bytes = access == Access::kFlush ? std::exchange(habits.buffered_bytes, 0) : bytes;
    if (bytes != 0 && bytes / shim::calls_in(event) < kTinyBytes) {
      count(access == Access::kRead ? habits.tiny_reads : habits.tiny_writes, event, bytes,
            habits.is_stream ? unblocked_ns(event) : event.duration_ns);
    }
  }
}

void FileHabits::add_failed_lookup(const shim_event& event, const CallFacts& facts) {
  if (facts.error != nullptr && std::string_view(facts.error) == "ENOENT") {
    count(failed_lookups_, event, 0, event.duration_ns);
    ++missing_files_[facts.file];
  }
}

void FileHabits::Tally::merge(const Tally& other) {
  Tally later = other.process < process ? std::exchange(*this, other) : other;
  calls += later.calls;
  stalls += later.stalls;
  add_capped(stalled_ns, later.stalled_ns);
  threads.insert(later.threads.begin(), later.threads.end());
  bytes += later.bytes;
  add_capped(time_ns, later.time_ns);
  collective_ns.merge(later.collective_ns);
}

void FileHabits::Stretch::merge(const Stretch& other) {
  extent = {std::min(extent.start_ns, other.extent.start_ns),
            std::max(extent.end_ns, other.extent.end_ns)};
  add_capped(time_ns, other.time_ns);
}

void FileHabits::File::merge(const File& other) {
  for (const Habit& habit : kHabits) {
    (this->*habit.tally).merge(other.*habit.tally);
  }
}

void FileHabits::merge(FileHabits&& other) {
  merge_rows(files_, other.files_);
  failed_lookups_.merge(other.failed_lookups_);
  merge_rows(missing_files_, other.missing_files_);
}

void FileHabits::advise(Advice& advice, uint32_t rank_count) const {
  const auto add = [&](const std::vector<const Tally*>& tallies, Finding finding) {
    finding.stake_ns =
        rank_count > 1 ? finding.stake_ns / rank_count : elapsed_part_ns(finding.stake_ns, tallies);
    advice.add(std::move(finding));
  };
  for (const Habit& habit : kHabits) {
    if (Finding finding = find(habit, files_); !finding.evidence.empty()) {
      std::vector<const Tally*> tallies;
      for (const auto& [name, file] : files_) {
        if (const Tally& tally = file.*habit.tally; tally.calls >= habit.least_calls) {
          tallies.push_back(&tally);
        }
      }
      add(tallies, std::move(finding));
    }
  }
  if (failed_lookups_.calls >= kLeastLookups) {
    const auto& [file, times] = *std::ranges::min_element(missing_files_, {}, [](const auto& each) {
      return std::pair(~each.second, std::string_view(each.first));
    });
    add({&failed_lookups_},
        {"failed-lookups",
         "Looking for files that are not there",
         failed_lookups_.time_ns,
         "Shorten the search paths, put the right folder first, or remember what is missing.",
         {describe(failed_lookups_, " and its like failed with ENOENT, and"),
          fmt::format("{} in all; {} was tried {}",
                      count_of(missing_files_.size(), "path", "paths"), shortened(file),
                      count_of(times, "time", "times"))}});
  }
}

}  // namespace trace_analyzer
