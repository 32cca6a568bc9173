#include "trace/capture_source.hpp"

#include <algorithm>
#include <cstring>

#include "trace/stream_decoder.hpp"

namespace shim {
namespace {

using capture::text_of;

class CaptureSource : public EventSource {
 public:
  CaptureSource(const RunFolder& folder, RunFacts& facts);

  bool read(EventVisitor visit) override {
    return std::ranges::all_of(captures_,
                               [&](Capture& capture) { return read_capture(capture, visit); });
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
    return process.index < captures_.size() ? captures_[process.index].index.path : Path();
  }

 private:
  struct Capture {
    capture::CaptureIndex index;
    capture::ClockFit* clock = nullptr;
    const shim_process* process = nullptr;
    std::optional<uint64_t> timed_events = std::nullopt;
  };

  void fit_clocks();
  int64_t last_seen_ns(const Capture& capture) const;
  void describe_trouble(const Capture& capture, const capture::Definitions& definitions);
  bool read_capture(Capture& capture, EventVisitor visit);

  RunFacts& facts_;
  Json launched_;
  std::vector<Capture> captures_;  // by process
  std::map<std::string, capture::ClockFit> clocks_;
};

CaptureSource::CaptureSource(const RunFolder& folder, RunFacts& facts)
    : facts_(facts), launched_(folder.manifest["launched"]) {
  for (const Path& path : folder.captures) {
    try {
      captures_.push_back({capture::CaptureIndex(path)});
    } catch (const Error& error) {
      if (folder.captures.size() == 1) {
        throw;
      }
      facts_.warn(error.what());
    }
  }
  std::sort(captures_.begin(), captures_.end(), [](const Capture& left, const Capture& right) {
    return left.index.first_chunk_anchor.unix_ns < right.index.first_chunk_anchor.unix_ns;
  });
  size_t running_processes = 0;
  for (Capture& capture : captures_) {
    const capture::FileHeader& header = capture.index.header;
    capture.process = facts_.tables.add_process(header.pid, header.parent_pid,
                                                text_of(header.host_name), text_of(header.command));
    facts_.lost_events += header.lost_events;
    running_processes += capture.index.is_being_written() ? 1U : 0U;
  }
  facts_.is_still_growing = running_processes > 0;
  if (facts_.is_still_growing) {
    facts_.warn(format("the run is not over: {} of its processes still record", running_processes));
  }
  facts_.is_dated = !folder.manifest[kUndatedKey].boolean();
  fit_clocks();
  for (const Capture& capture : captures_) {
    describe_trouble(
        capture, {capture.index, File::open(capture.index.path), facts_.tables, capture.process});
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
  facts_.start_unix_ns = clocks_.empty() ? 0 : INT64_MAX;
  for (const auto& [name, clock] : clocks_) {
    facts_.start_unix_ns = std::min(facts_.start_unix_ns, clock.earliest_unix_ns());
  }
  for (auto& [name, clock] : clocks_) {
    clock.set_origin(facts_.start_unix_ns);
  }
}

int64_t CaptureSource::last_seen_ns(const Capture& capture) const {
  const capture::FileHeader& header = capture.index.header;
  if (header.exit.ticks != 0) {
    return capture.clock->time_ns(header.exit.ticks);
  }
  if (launched_["pid"].integer() == header.pid && launched_.has("ended_unix_ns")) {
    return launched_["ended_unix_ns"].integer() - facts_.start_unix_ns;
  }
  return capture.clock->time_ns(capture.index.last_chunk_anchor.ticks);
}

void CaptureSource::describe_trouble(const Capture& capture,
                                     const capture::Definitions& definitions) {
  const capture::CaptureIndex& index = capture.index;
  const capture::FileHeader& header = index.header;
  for (const std::string& warning : definitions.warnings()) {
    facts_.warn(warning);
  }
  if (index.is_cut_short) {
    facts_.warn(format("{} is cut short, so its last events are missing", index.path.string()));
  }
  if (index.damaged_bytes != 0) {
    facts_.warn(
        format("{} is damaged; {} bytes were skipped", index.path.string(), index.damaged_bytes));
  }
  if (header.first_refusal_ticks != 0) {
    facts_.warn(format(
        "process {} or a child of it could not extend its capture, first at {:.3f} s: {}",
        header.pid, static_cast<double>(capture.clock->time_ns(header.first_refusal_ticks)) / 1e9,
        header.refusal_errno == 0 ? "it reached GeneralSettings.capture.max_mib"
                                  : std::strerror(static_cast<int>(header.refusal_errno))));
  }
  if (header.exit.ticks == 0 && !index.threads_in_hooks.empty() && !index.is_being_written()) {
    for (const capture::ThreadStatus& thread : index.threads_in_hooks) {
      facts_.warn(format("process {} ended while thread {} was in a hook of the plugin {}",
                         header.pid, thread.thread_id,
                         definitions.instance(thread.running.instance - 1U)));
    }
  }
}

bool CaptureSource::read_capture(Capture& capture, EventVisitor visit) {
  const File file = File::open(capture.index.path);
  capture::Definitions definitions(capture.index, file, facts_.tables, capture.process);
  const capture::DecodeContext context{*capture.clock,  definitions,           facts_.tables,
                                       capture.process, last_seen_ns(capture), visit};
  capture::ChunkBuffer chunk;
  uint64_t timed_events = 0;
  for (const auto& [stream, places] : capture.index.streams) {
    capture::StreamDecoder decoder(context);
    for (const capture::ChunkPlace& place : places) {
      chunk.load(file, place);
      if (!decoder.decode(chunk)) {
        return false;
      }
    }
    if (!decoder.finish()) {
      return false;
    }
    timed_events += decoder.timed_events();
  }
  capture.timed_events = timed_events;
  return true;
}

}  // namespace

std::unique_ptr<EventSource> open_captures(const RunFolder& folder, RunFacts& facts) {
  return std::make_unique<CaptureSource>(folder, facts);
}

}  // namespace shim
