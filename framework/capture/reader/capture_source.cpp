#include "capture/reader/capture_source.hpp"

#include <shim/snapshots.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <shim/support/rounding.hpp>

#include "base/environment.hpp"
#include "base/progress.hpp"
#include "capture/format/attachment.hpp"
#include "capture/format/capture_image.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/format/format.hpp"
#include "capture/reader/clock_alignment.hpp"
#include "capture/reader/journal.hpp"
#include "capture/reader/kept_end.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim {
namespace {

using capture::bounded_date;
using capture::text_of;

std::string describe_cause(uint32_t cause) {
  if (cause == capture::kConfiguredLimit) {
    return "it reached GeneralSettings.capture.max_mib";
  }
  return cause == capture::kDiskReserve
             ? "the disk's free space is kept for the program (capture.keep_free_percent)"
             : std::strerror(static_cast<int>(cause));
}

class CaptureSource : public EventSource {
 public:
  CaptureSource(const RunFolder& folder, RunFacts& facts, std::unique_ptr<Symbolizer> symbolizer);

  bool read(EventVisitor visit) override {
    Progress progress("Reading the run", event_bytes());
    const bool is_whole = std::ranges::all_of(
        captures_, [&](Capture& capture) { return read_capture(capture, visit, progress); });
    stacks_.end_pass();
    return is_whole;
  }

  std::optional<uint64_t> timed_events() const override {
    uint64_t sum = 0;
    for (const Capture& capture : captures_) {
      if (!capture.timed_events) {
        return std::nullopt;
      }
      sum += *capture.timed_events;
    }
    return sum;
  }

  Path capture_of(const shim_process& process) const override {
    return process.index < captures_.size() && !has_secrets_ && !captures_[process.index].still
               ? captures_[process.index].index.path
               : Path();
  }

 private:
  struct Capture {
    capture::CaptureIndex index;
    capture::ClockFit* clock = nullptr;
    const shim_process* process = nullptr;
    std::optional<uint64_t> timed_events = std::nullopt;
    int64_t running_unix_ns = 0;    // when it was opened, if its process was recording then
    std::shared_ptr<File> still{};  // a copy in memory, if it is a ring that may turn

    File open() const {
      return File::open(still ? Path(format("/proc/self/fd/{}", still->descriptor())) : index.path);
    }
    void hold_still();
  };

  static uint64_t kept_from_ticks(const Capture& capture);
  void skip_folded_captures();
  void add_process(Capture& capture);
  void take_journal(const RunFolder& folder, const Journal& journal);
  void describe_full_captures();
  void describe_programs();
  int64_t time_of(const WindowEdge& edge) const;
  void fit_clocks();
  void align_clocks();
  int64_t last_seen_ns(const Capture& capture) const;
  void describe_trouble(const Capture& capture, const capture::Definitions& definitions);
  uint64_t event_bytes() const;
  bool read_capture(Capture& capture, EventVisitor visit, Progress& progress);

  capture::CapturesLock lock_;
  RunFacts& facts_;
  StackTable stacks_;
  Json launched_;
  int64_t made_unix_ns_ = 0;  // of a run with windows, which need a start even if it has no capture
  std::optional<std::string> snapshot_cause_;
  bool has_secrets_ = false;
  std::vector<Capture> captures_;  // by process
  std::map<std::string, capture::ClockFit> clocks_;
};

void CaptureSource::Capture::hold_still() {
  const capture::FileHeader& header = index.header;
  const bool may_run_elsewhere = header.exit.ticks == 0 && header.facts.seal == 0 &&
                                 text_of(header.host_name) != host_name() &&
                                 !is_present(index.path.parent_path() / capture::kCauseName);
  if (!index.has_ring || (running_unix_ns == 0 && !may_run_elsewhere)) {
    return;
  }
  const int memory = memfd_create("capture", MFD_CLOEXEC);
  const int failure =
      memory < 0 ? errno : capture::CaptureImage(index.path.c_str()).write_to(memory);
  const Path copy = format("/proc/self/fd/{}", memory);
  if (failure == 0) {
    still = std::make_shared<File>(File::open(copy));
    capture::CaptureIndex copied(copy);
    copied.path = index.path;
    index = std::move(copied);
    running_unix_ns = running_unix_ns != 0 ? index.header.facts.alive_unix_ns : 0;
  }
  close(memory);
  if (failure != 0) {
    throw Error("{}: cannot copy it while it is written: {}", index.path.string(),
                std::strerror(failure));
  }
}

CaptureSource::CaptureSource(const RunFolder& folder, RunFacts& facts,
                             std::unique_ptr<Symbolizer> symbolizer)
    : lock_(RawFile(folder.directory.c_str(), O_RDONLY | O_DIRECTORY), LOCK_SH),
      facts_(facts),
      stacks_(facts.tables, std::move(symbolizer)),
      launched_(folder.manifest["launched"]) {
  for (const Path& path : folder.captures) {
    try {
      Capture capture{capture::CaptureIndex(path)};
      capture.running_unix_ns = capture.index.is_being_written() ? now_unix_ns() : 0;
      capture.hold_still();
      captures_.push_back(std::move(capture));
    } catch (const Error& error) {
      // A run may have been killed while its only process was writing the header.
      if (std::error_code gone; folder.captures.size() == 1 &&
                                (!folder.manifest.has("plan") ||
                                 std::filesystem::file_size(path, gone) > capture::kBlockBytes)) {
        throw;
      }
      facts_.warn(error.what());
    }
  }
  skip_folded_captures();
  std::sort(captures_.begin(), captures_.end(), [](const Capture& left, const Capture& right) {
    return left.index.first_chunk_anchor.unix_ns < right.index.first_chunk_anchor.unix_ns;
  });
  Journal journal(folder);
  made_unix_ns_ = journal.edges.empty() ? 0 : bounded_date(folder.created_unix_ns());
  snapshot_cause_ = journal.snapshot_cause;
  facts_.programs.add_entries(std::move(journal.programs));
  for (Capture& capture : captures_) {
    add_process(capture);
  }
  take_journal(folder, journal);
  facts_.is_dated = !folder.manifest[kUndatedKey].boolean();
  fit_clocks();
  for (const Capture& capture : captures_) {
    describe_trouble(capture,
                     {capture.index, capture.open(), facts_.tables, stacks_, capture.process});
  }
  if (clocks_.size() > 1) {
    align_clocks();
  }
  for (const Capture& capture : captures_) {
    const capture::ProcessFacts& known = capture.index.header.facts;
    facts_.to_ns = std::max(facts_.to_ns, last_seen_ns(capture));
    if (const uint64_t ticks = kept_from_ticks(capture); ticks != 0) {
      facts_.tables.edit(capture.process).kept_from_ns =
          std::clamp<int64_t>(capture.clock->time_ns(ticks), 1, int64_t{1} << 60);
    }
    facts_.tables.edit(capture.process).profiling_ns = std::max<int64_t>(
        capture.clock->duration_ns(known.cost_ticks + capture.index.most_thread_cost_ticks), 0);
  }
  // Another host's time of day may be far off.
  if (const int64_t end = bounded_date(launched_["ended_unix_ns"].integer());
      end != 0 && folder.manifest["format"].integer() > 1 && clocks_.size() == 1) {
    facts_.to_ns = std::max(facts_.to_ns, end - facts_.start_unix_ns);
  }
  describe_full_captures();
  describe_programs();
  find_windows(
      folder, std::move(journal.edges), [this](const WindowEdge& edge) { return time_of(edge); },
      facts_);
}

int64_t CaptureSource::time_of(const WindowEdge& edge) const {
  const auto same_host = std::ranges::find_if(
      captures_, [&edge](const Capture& each) { return edge.host == each.process->host_name; });
  return same_host != captures_.end() ? same_host->clock->time_ns(edge.ticks)
                                      : bounded_date(edge.unix_ns) - facts_.start_unix_ns;
}

uint64_t CaptureSource::kept_from_ticks(const Capture& capture) {
  const capture::CaptureIndex& index = capture.index;
  if ((index.header.facts.flags & capture::kHasEndedProcesses) != 0) {
    return index.header.exit.ticks;
  }
  return index.has_ring ? capture::FoldedLog(index, capture.open()).kept_from_ticks : 0;
}

void CaptureSource::skip_folded_captures() {
  std::vector<capture::FileHeader> ended;
  for (const Capture& capture : captures_) {
    if ((capture.index.header.facts.flags & capture::kHasEndedProcesses) != 0) {
      ended.push_back(capture.index.header);
    }
  }
  for (const capture::FileHeader& header : ended) {
    std::erase_if(captures_, [&header](const Capture& capture) {
      return stands_for(header, capture.index.header);
    });
  }
}

void CaptureSource::describe_programs() {
  std::map<std::string, int64_t> origins;
  for (const Capture& capture : captures_) {
    const capture::Anchor& start = capture.index.header.start;
    const int64_t start_ns = bounded_date(capture.clock->time_ns(start.ticks));
    facts_.tables.edit(capture.process).start_ns = start_ns;
    origins.try_emplace(capture.process->host_name,
                        bounded_date(bounded_date(start.unix_ns) - start_ns));
  }
  facts_.programs.finish(facts_.tables, origins, facts_.start_unix_ns);
}

void CaptureSource::add_process(Capture& capture) {
  const capture::FileHeader& header = capture.index.header;
  capture.process = facts_.tables.add_process(header.pid, header.parent_pid,
                                              text_of(header.host_name), capture.index.command);
  shim_process& process = facts_.tables.edit(capture.process);
  static_assert(uint32_t{SHIM_PROCESS_HAS_ALL_BYTES} == capture::kHasAllBytes &&
                uint32_t{SHIM_PROCESS_HAS_KERNEL_BYTES} == capture::kHasKernelBytes &&
                uint32_t{SHIM_PROCESS_ATTACHED} == capture::kIsAttached);
  process.flags = header.facts.flags;
  process.kernel_read_bytes = header.facts.kernel_read_bytes;
  process.kernel_written_bytes = header.facts.kernel_written_bytes;
  facts_.programs.add_capture(process, header);
  has_secrets_ = has_secrets_ || capture.index.holds_secrets;
  facts_.lost_events += header.lost_events;
  if (header.facts.locked_out_programs != 0) {
    facts_.add_unseen({kUnseenProcess,
                       format("a program that {} started", shortened(process.command)),
                       "it may not write to the run's folder, as after a change of user",
                       "run Shim as that user"});
  }
}

void CaptureSource::take_journal(const RunFolder& folder, const Journal& journal) {
  size_t running = journal.survivors.size();
  for (const Capture& capture : captures_) {
    running +=
        capture.running_unix_ns != 0 && !journal.survivors.contains(capture.process->pid) ? 1 : 0;
  }
  facts_.is_still_growing = running > 0 || journal.is_running;
  if (facts_.is_still_growing && !is_between_windows(journal.edges)) {
    facts_.warn(format("the run is not over: {} of its processes still record", running));
  }
  facts_.ending = journal.ending;
  for (const std::string& warning : journal.warnings) {
    facts_.warn(warning);
  }
  for (const std::string& cause : folder.manifest["if_empty"].strings()) {
    if (captures_.empty()) {
      facts_.warn(cause);
    }
  }
  facts_.unseen.insert(facts_.unseen.begin(), journal.unseen.begin(), journal.unseen.end());
}

void CaptureSource::describe_full_captures() {
  const Capture* first = nullptr;
  size_t count = 0;
  for (const Capture& capture : captures_) {
    const uint64_t ticks = capture.index.header.facts.full_ticks;
    const int64_t time_ns = std::max<int64_t>(capture.clock->time_ns(ticks), 0);
    if (ticks != 0 && (count++ == 0 || time_ns < facts_.totals_from_ns)) {
      first = &capture;
      facts_.totals_from_ns = time_ns;
    }
  }
  if (first != nullptr) {
    facts_.warn(format("from {:.3f} s on, process {}{} recorded calls only as totals: {}",
                       static_cast<double>(facts_.totals_from_ns) / 1e9, first->process->pid,
                       count > 1 ? format(" and later {} more", count - 1) : "",
                       describe_cause(first->index.header.facts.full_cause)));
  }
}

void CaptureSource::fit_clocks() {
  for (Capture& capture : captures_) {
    const capture::FileHeader& header = capture.index.header;
    capture.clock = &clocks_[format("{} {} {}", text_of(header.host_name), text_of(header.boot_id),
                                    header.clock)];
    for (const capture::Anchor& anchor :
         {header.start, capture.index.last_chunk_anchor, header.exit}) {
      capture.clock->add(anchor);
    }
  }
  // The first program may have made no call.
  facts_.start_unix_ns =
      facts_.programs.earliest_unix_ns(captures_.empty() ? "" : captures_[0].process->host_name);
  if (clocks_.empty() && facts_.start_unix_ns == INT64_MAX) {
    facts_.start_unix_ns = made_unix_ns_;
  }
  for (const auto& [name, clock] : clocks_) {
    facts_.start_unix_ns = std::min(facts_.start_unix_ns, clock.earliest_unix_ns());
  }
  for (auto& [name, clock] : clocks_) {
    clock.set_origin(facts_.start_unix_ns);
  }
}

void CaptureSource::align_clocks() {
  // Where ranks ran comes first, so that a launcher's host is no reference and adds no doubt.
  std::vector<capture::ClockFit*> clocks;
  std::vector<size_t> clock_of_process(captures_.size());
  size_t clocks_of_ranks = 0;
  for (const bool are_ranks : {true, false}) {
    clocks_of_ranks = clocks.size();
    for (const Capture& capture : captures_) {
      if ((capture.process->rank >= 0) == are_ranks) {
        const auto place = std::ranges::find(clocks, capture.clock);
        clock_of_process[capture.process->index] = static_cast<size_t>(place - clocks.begin());
        if (place == clocks.end()) {
          clocks.push_back(capture.clock);
        }
      }
    }
  }
  ClockAlignment alignment;
  auto add = [&](const shim_event& event) {
    alignment.add(event, clock_of_process[event.track->process->index]);
  };
  read({[](void* data, const shim_event* event) {
          return (*static_cast<decltype(add)*>(data))(*event), true;
        },
        &add});
  const std::vector<ClockCorrection> corrections = alignment.solve(clocks.size(), 0);
  int64_t earliest_ns = INT64_MAX;
  for (size_t index = 0; index < clocks.size(); ++index) {
    clocks[index]->correct(corrections[index].offset_ns, corrections[index].drift);
    earliest_ns = std::min(earliest_ns, clocks[index]->earliest_ns());
  }
  for (capture::ClockFit* clock : clocks) {
    clock->correct(-static_cast<double>(earliest_ns), 0);
  }
  facts_.start_unix_ns = bounded_date(facts_.start_unix_ns + bounded_date(earliest_ns));
  facts_.clock_count = static_cast<uint32_t>(clocks_of_ranks > 0 ? clocks_of_ranks : clocks.size());
  for (const ClockCorrection& correction : std::span(corrections).first(facts_.clock_count)) {
    facts_.clock_error_ns =
        correction.error_ns && facts_.clock_error_ns >= 0
            ? std::max<int64_t>(facts_.clock_error_ns, nearest_integer(*correction.error_ns))
            : -1;
  }
}

int64_t CaptureSource::last_seen_ns(const Capture& capture) const {
  const capture::FileHeader& header = capture.index.header;
  if (header.exit.ticks != 0) {
    return capture.clock->time_ns(header.exit.ticks);
  }
  const int64_t alive_unix_ns = std::max(
      {header.facts.alive_unix_ns, capture.running_unix_ns,
       launched_["pid"].integer() == header.pid ? launched_["ended_unix_ns"].integer() : 0});
  // From the process's own start, since its host's clock may have been aligned.
  const auto start_ns = capture.clock->time_ns(header.start.ticks);
  return std::max(capture.clock->time_ns(capture.index.last_chunk_anchor.ticks),
                  alive_unix_ns == 0
                      ? 0
                      : bounded_date(start_ns) + bounded_date(bounded_date(alive_unix_ns) -
                                                              bounded_date(header.start.unix_ns)));
}

void CaptureSource::describe_trouble(const Capture& capture,
                                     const capture::Definitions& definitions) {
  const capture::CaptureIndex& index = capture.index;
  const capture::FileHeader& header = index.header;
  for (const std::string& warning : definitions.warnings()) {
    facts_.warn(warning);
  }
  facts_.followers.insert(definitions.followers().begin(), definitions.followers().end());
  if (index.is_cut_short) {
    facts_.warn(format("{} is cut short, so its last events are missing", index.path.string()));
  }
  if (index.damaged_bytes != 0) {
    facts_.warn(
        format("{} is damaged; {} bytes were skipped", index.path.string(), index.damaged_bytes));
  }
  if (header.first_refusal_ticks != 0) {
    const bool is_spare = index.path.stem().stem() == Path(capture::kSpareName).stem();
    facts_.warn(
        format("process {} {} capture, first at {:.3f} s: {}", header.pid,
               is_spare ? "and perhaps others could not create a"
                        : "or a child of it could not extend its",
               static_cast<double>(capture.clock->time_ns(header.first_refusal_ticks)) / 1e9,
               describe_cause(header.refusal_cause)));
  }
  if (header.exit.ticks == 0 && !index.threads_in_hooks.empty() && capture.running_unix_ns == 0) {
    for (const capture::ThreadStatus& thread : index.threads_in_hooks) {
      facts_.warn(format("process {} ended while thread {} was in a hook of the plugin {}",
                         header.pid, thread.thread_id,
                         definitions.instance(thread.running.instance - 1U)));
    }
  }
}

uint64_t CaptureSource::event_bytes() const {
  uint64_t bytes = 0;
  for (const Capture& capture : captures_) {
    for (const auto& [stream, places] : capture.index.streams) {
      for (const capture::ChunkPlace& place : places) {
        bytes += place.bytes;
      }
    }
  }
  return bytes;
}

bool CaptureSource::read_capture(Capture& capture, EventVisitor visit, Progress& progress) {
  const File file = capture.open();
  capture::Definitions definitions(capture.index, file, facts_.tables, stacks_, capture.process);
  const capture::DecodeContext context{*capture.clock, definitions,     facts_.tables,
                                       stacks_,        capture.process, last_seen_ns(capture),
                                       visit};
  capture::ChunkBuffer chunk;
  uint64_t timed_events = (capture.index.has_ring && capture.process->kept_from_ns != 0 ? 1U : 0U) +
                          (snapshot_cause_ && &capture == &captures_.front() ? 1U : 0U);
  capture::KeptEnd kept(capture.index, file, context);
  bool looks_damaged = kept.looks_damaged();
  if (!kept.emit_dropped()) {
    return false;
  }
  for (const uint32_t stream : kept.streams()) {
    capture::StreamDecoder decoder(context);
    for (const capture::ChunkPlace& place : kept.resume(stream, decoder)) {
      chunk.load(file, place);
      progress.advance(place.bytes);
      if (!decoder.decode(chunk)) {
        return false;
      }
    }
    if (!decoder.finish()) {
      return false;
    }
    timed_events += decoder.timed_events();
    looks_damaged = looks_damaged || decoder.looks_damaged();
  }
  // A file that is growing, cut short or was refused room can look so too, and has its own warning.
  if ((looks_damaged || definitions.look_damaged()) && capture.running_unix_ns == 0 &&
      !capture.index.is_cut_short && capture.index.header.first_refusal_ticks == 0) {
    facts_.warn(format("{} is damaged: its records have gaps, so figures may be wrong",
                       capture.index.path.string()));
  }
  capture.timed_events = timed_events;
  return !snapshot_cause_ || &capture != &captures_.front() ||
         capture::emit_host_mark(
             context, "snapshot", context.last_seen_ns,
             {SHIM_KEY_SNAPSHOT_CAUSE, facts_.tables.intern(*snapshot_cause_), 0});
}

}  // namespace

std::unique_ptr<EventSource> open_captures(const RunFolder& folder, RunFacts& facts,
                                           std::unique_ptr<Symbolizer> symbolizer) {
  return keep_to_windows(std::make_unique<CaptureSource>(folder, facts, std::move(symbolizer)),
                         facts);
}

}  // namespace shim
