#include "run/ended_sweep.hpp"

#include <shim/snapshots.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <shim/event.hpp>
#include <utility>

#include "base/environment.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/reader/capture_copy.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/run_reader.hpp"

namespace shim::ctl {
namespace {

constexpr size_t kFewestEndedKept = 64;
constexpr size_t kMostFoldedAtOnce = 200;  // the launcher passes on no signal meanwhile
constexpr size_t kMostEndedWarnings = 20;
constexpr size_t kMostFileShares = 1024;

// An exec that fails takes its mark back, and an exit may be marked a moment after its time.
constexpr int64_t kSettlingNs = 1'000'000'000;

// What a plugin updates in place, such as a leak check, has no totals to stand for it.
bool is_all_in_ring(const capture::CaptureIndex& index) {
  return std::ranges::all_of(index.streams, [](const auto& stream) {
    return stream.second.front().ring_position.has_value();
  });
}

}  // namespace

EndedSweep::EndedSweep(const Plan& plan)
    : directory_(plan.run_directory),
      most_bytes_(plan.job_rank.empty()
                      ? static_cast<uint64_t>(plan.general["capture.keep_last_mib"].integer()) << 20
                      : 0),
      mode_(file_mode(plan.general)),
      journal_(plan) {}

bool EndedSweep::sweep() {
  try {
    std::vector<Ended> surplus;
    if (most_bytes_ != 0 && folded_.empty()) {
      surplus = find_surplus();
      most_bytes_ = surplus.empty() || fold(surplus) ? most_bytes_ : 0;
    }
    if (most_bytes_ != 0 && !folded_.empty()) {
      commit();
    }
    if (most_bytes_ != 0) {
      journal_.trim();
    }
    return surplus.size() == kMostFoldedAtOnce;
  } catch (const std::exception& error) {
    most_bytes_ = 0;
    warnings_.push_back(
        format("ended processes were no longer folded into totals: {}", error.what()));
    return false;
  }
}

Strings EndedSweep::finish() {
  journal_.carry_over();
  if (journal_.dropped_programs() != 0) {
    warnings_.push_back(
        format("the flight recorder has dropped the {} oldest rows of the table of "
               "processes",
               journal_.dropped_programs()));
  }
  return warnings_;
}

// In the order of their exits, with none left out.
std::vector<EndedSweep::Ended> EndedSweep::find_surplus() {
  const int64_t settled_ns = static_cast<int64_t>(shim_read_monotonic_ns()) - kSettlingNs;
  const std::string host = host_name();
  for (const Path& path : list_directory(directory_, capture::kExtension)) {
    capture::FileHeader header{};
    if (ended_.contains(path) || path.native().ends_with(capture::kEndedSuffix)) {
      continue;
    }
    RawFile(path.c_str(), O_RDONLY | O_NONBLOCK)
        .read({reinterpret_cast<char*>(&header), sizeof header});
    if (header.exit.ticks != 0 && header.exit.monotonic_ns < settled_ns &&
        capture::text_of(header.host_name) == host) {
      ended_[path] = {path, uint64_t{header.blocks} * capture::kBlockBytes, header.exit,
                      header.pid};
    }
  }
  std::vector<Ended> all;
  uint64_t bytes = 0;
  for (const auto& [path, each] : ended_) {
    all.push_back(each);
    bytes += each.bytes;
  }
  std::ranges::sort(all, {}, [](const Ended& each) { return each.exit.monotonic_ns; });
  size_t count = 0;
  while (count < kMostFoldedAtOnce && all.size() - count > kFewestEndedKept &&
         bytes > most_bytes_ &&
         !capture::CaptureIndex::is_mapped(all[count].path, all[count].pid)) {
    bytes -= all[count++].bytes;
  }
  while (count != 0 && all[count - 1].exit.monotonic_ns == all[count].exit.monotonic_ns) {
    --count;
  }
  all.resize(count);
  return all;
}

// False, with nothing done, if they are worth more than their totals.
bool EndedSweep::fold(const std::vector<Ended>& surplus) {
  RunFolder folder{directory_, {}, {}, {}};
  for (const Ended& each : surplus) {
    const capture::CaptureIndex index(each.path);
    if (!is_all_in_ring(index)) {
      return false;
    }
    if (header_.version == 0) {
      header_ = index.header;
      header_.lost_events = header_.facts.held_events = 0;
    }
    folder.captures.push_back(each.path);
  }
  RunReader run(folder);
  if (std::ranges::any_of(run.tables().processes(),
                          [](const shim_process& process) { return process.rank >= 0; })) {
    return false;
  }
  run.for_each([this](const shim_event& event) { return add(event), true; });
  for (const std::string& warning : run.warnings()) {
    if (warnings_.size() < kMostEndedWarnings && !contains(warnings_, warning)) {
      warnings_.push_back(warning);
    }
  }
  header_.lost_events += run.lost_events();
  header_.exit = surplus.back().exit;
  process_count_ += surplus.size();
  folded_ = folder.captures;
  return true;
}

void EndedSweep::add(const shim_event& event) {
  if (event.type != SHIM_EVENT_CALL && event.type != SHIM_EVENT_TOTALS) {
    const shim_attribute* earlier = find_attribute(event, SHIM_KEY_DROPPED_EVENTS);
    dropped_events_ += earlier != nullptr ? earlier->number : 1;
    return;
  }
  const shim_name* name = tables_.name(event.name->api, event.name->name, event.kind,
                                       event.name->traits, event.name->file, event.name->line);
  const shim_track* track = tables_.track(process_, event.track->recorder, 0, "ended processes");
  Sums& sums = sums_[{name->index, track->index}];
  sums.event.kind = event.kind;
  sums.event.name = name;
  sums.event.track = track;
  if ((event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    ++sums.totals.unfinished_calls;
    return;
  }
  sums.event.duration_ns += (event.flags & SHIM_EVENT_RECURSIVE) != 0 ? 0 : event.duration_ns;
  sums.event.self_ns += event.self_ns;
  const shim_bucket single{event.duration_ns, 1};
  const shim_totals own{sizeof own, 1, &single, 0, event.duration_ns, event.duration_ns};
  const shim_totals& more = event.type == SHIM_EVENT_TOTALS ? *event.totals : own;
  sums.totals.unfinished_calls += more.unfinished_calls;
  for (const shim_bucket& bucket : std::span(more.buckets, more.bucket_count)) {
    sums.buckets[shim_bucket_of(static_cast<uint64_t>(bucket.duration_ns), SHIM_TOTALS_BITS)] +=
        bucket.calls;
    sums.totals.min_ns = std::min(sums.totals.min_ns, more.min_ns);
    sums.totals.max_ns = std::max(sums.totals.max_ns, more.max_ns);
  }
  if (event.attribute_count != 0) {
    add_share(event, sums);
  }
}

void EndedSweep::add_share(const shim_event& event, const Sums& sums) {
  const auto file = [&](const char* key) -> const char* {
    const shim_attribute* found = find_attribute(event, key);
    return found != nullptr && found->text != nullptr ? found->text : "";
  };
  const auto known = [this](std::string_view name) {
    const bool has_room = files_.size() < kMostFileShares || files_.contains(name);
    return files_.emplace(has_room ? name : "").first->c_str();
  };
  Share& share = shares_[{&sums, known(file("file")), known(file("from_file"))}];
  for (const char* key : {"calls", "self_ns", "errors", "bytes", "stream_bytes", "mapped_bytes"}) {
    if (const shim_attribute* found = find_attribute(event, key)) {
      share[key] += found->number;
    }
  }
  if (event.type == SHIM_EVENT_CALL) {
    share["calls"] += 1;
    share["self_ns"] += event.self_ns;
    share["errors"] += find_attribute(event, "error") != nullptr ? 1 : 0;
  }
}

std::string EndedSweep::make_capture() {
  const Path scratch = directory_ / "ended.part";
  capture::CaptureCopy copy(scratch, *process_, 0, 0);
  for (const auto& [key, sums] : sums_) {
    std::vector<shim_bucket> buckets;
    for (const auto& [bucket, calls] : sums.buckets) {
      buckets.push_back(
          {static_cast<int64_t>(shim_bucket_middle(bucket, SHIM_TOTALS_BITS)), calls});
    }
    shim_totals totals = sums.totals;
    totals.bucket_count = static_cast<uint32_t>(buckets.size());
    totals.buckets = buckets.data();
    shim_event event = sums.event;
    event.type = SHIM_EVENT_TOTALS;
    event.totals = &totals;
    copy.add(event);
  }
  for (const auto& [place, share] : shares_) {
    const auto& [sums, file, source] = place;
    std::vector<shim_attribute> attributes;
    for (const auto& [key, text] : {std::pair("file", file), {"from_file", source}}) {
      if (*text != '\0') {
        attributes.push_back({tables_.intern(key), text, 0});
      }
    }
    for (const auto& [key, number] : share) {
      attributes.push_back({tables_.intern(key), nullptr, number});
    }
    const shim_totals no_calls{sizeof no_calls, 0, nullptr, 0, 0, 0};
    shim_event event = sums->event;
    event.type = SHIM_EVENT_TOTALS;
    event.duration_ns = event.self_ns = 0;
    event.totals = &no_calls;
    event.attributes = attributes.data();
    event.attribute_count = attributes.size();
    copy.add(event);
  }
  const shim_attribute dropped{tables_.intern(SHIM_KEY_DROPPED_EVENTS), nullptr, dropped_events_};
  shim_event mark{};
  mark.type = SHIM_EVENT_INSTANT;
  mark.name = tables_.name("Shim", "kept from here");
  mark.track = tables_.track(process_, "Shim", 0, "flight recorder");
  mark.start_ns = static_cast<int64_t>(header_.exit.ticks - 1);  // a copy stores it as ticks
  mark.attributes = &dropped;
  mark.attribute_count = 1;
  copy.add(mark);
  std::string bytes = File::open(copy.finish()).read_all(SIZE_MAX);
  std::filesystem::remove(scratch);
  return bytes;
}

// The copy gets the clock of the processes that it stands for.
void EndedSweep::commit() {
  const capture::CapturesLock lock(RawFile(directory_.c_str(), O_RDONLY | O_DIRECTORY),
                                   LOCK_EX | LOCK_NB);
  if (lock.is_busy()) {
    return;
  }
  std::string bytes = make_capture();
  capture::FileHeader header = header_;
  header.pid = header.parent_pid = 0;
  header.first_refusal_ticks = 0;
  header.blocks = static_cast<uint32_t>(bytes.size() / capture::kBlockBytes);
  header.command = {};
  format("({} ended processes)", process_count_).copy(header.command.data(), header.command.size());
  header.facts = {};
  header.facts.flags = capture::kHasEndedProcesses;
  header.threads = {};
  std::memcpy(bytes.data(), &header, sizeof header);
  capture::ChunkHeader chunk{};
  for (size_t offset = sizeof header; offset < bytes.size(); offset += chunk.bytes) {
    std::memcpy(&chunk, &bytes[offset], sizeof chunk);
    chunk.anchor = header.exit;
    std::memcpy(&bytes[offset], &chunk, sizeof chunk);
  }
  write_whole_file(directory_ / (host_name() + capture::kEndedSuffix), [&](const File& file) {
    fchmod(file.descriptor(), mode_);
    file.write(bytes);
  });
  journal_.count_folded(folded_.size());
  for (const Path& path : std::exchange(folded_, {})) {
    std::filesystem::remove(path);
    ended_.erase(path);
  }
}

}  // namespace shim::ctl
