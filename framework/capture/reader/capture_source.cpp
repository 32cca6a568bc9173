#include "capture/reader/capture_source.hpp"

#include <shim/snapshots.h>

#include <algorithm>

#include "base/progress.hpp"
#include "capture/reader/kept_end.hpp"
#include "capture/reader/run_captures.hpp"
#include "capture/reader/stream_decoder.hpp"

namespace shim {
namespace {

using capture::OpenedCapture;

class CaptureSource : public EventSource {
 public:
  CaptureSource(const RunFolder& folder, RunFacts& facts, std::unique_ptr<Symbolizer> symbolizer,
                Cores cores)
      : facts_(facts),
        team_(folder.team),
        stacks_(facts.tables, std::move(symbolizer)),
        run_(folder, facts, stacks_, cores) {
    facts.stacks = &stacks_;
    facts.captures = &run_;
    run_.finish(folder, *this, cores);
  }

  bool read(EventVisitor visit) override {
    std::vector<uint32_t> processes;
    uint64_t weight = 0;
    for (const OpenedCapture& capture : run_.all()) {
      processes.push_back(capture.process->index);
      weight += capture.weight();
    }
    Progress progress("Reading the run", weight);
    Crew alone(1);
    const bool is_whole = read_share({processes, alone, progress}, visit);
    end_pass();
    return is_whole;
  }

  // A copy tells its names and their traits only as its events come, so their order matters.
  std::vector<uint64_t> weights() const override {
    std::vector<uint64_t> weights;
    for (const OpenedCapture& capture : run_.all()) {
      if (capture.index.is_copy && team_ == nullptr) {
        return {};
      }
      weights.push_back(capture.weight());
    }
    return weights;
  }

  bool read_share(const Share& share, EventVisitor visit) override {
    Buffers buffers;
    return std::ranges::all_of(share.processes, [&](uint32_t process) {
      // A plugin may have added a process for what it derives.
      return process >= run_.all().size() ||
             read_capture(run_.all()[process], share, buffers, visit);
    });
  }

  void end_pass() override { stacks_.end_pass(); }

  std::optional<uint64_t> timed_events() const override {
    uint64_t sum = 0;
    for (const OpenedCapture& capture : run_.all()) {
      if (!capture.timed_events) {
        return std::nullopt;
      }
      sum += *capture.timed_events;
    }
    return sum;
  }

  Path capture_of(const shim_process& process) const override {
    if (process.index >= run_.all().size() || run_.has_secrets()) {
      return {};
    }
    const OpenedCapture& capture = run_.all()[process.index];
    return capture.still ? Path() : capture.index.path;
  }

 private:
  using Buffers = std::array<capture::GroupedChunk, Crew::Ahead::kSlots>;

  bool read_capture(OpenedCapture& capture, const Share& share, Buffers& buffers,
                    EventVisitor visit);
  bool read_streams(OpenedCapture& capture, const File& file, const capture::DecodeContext& context,
                    const Share& share, Buffers& buffers);

  RunFacts& facts_;
  Team* team_;
  StackTable stacks_;
  capture::RunCaptures run_;
};

bool CaptureSource::read_capture(OpenedCapture& capture, const Share& share, Buffers& buffers,
                                 EventVisitor visit) {
  Numbering::turn_to(capture.process->index);
  if (capture.is_outline()) {
    team_->note_alone("a page, a file or a plugin needs all of its events");
    capture.fill_in();
  }
  const File file = capture.open();
  // They are this reading's alone, as a visitor may begin another.
  auto definitions = capture.definitions != nullptr
                         ? std::move(capture.definitions)
                         : std::make_unique<capture::Definitions>(
                               capture.index, file, facts_.tables, stacks_, capture.process);
  const capture::DecodeContext context{*capture.clock, *definitions,    facts_.tables,
                                       stacks_,        capture.process, capture.last_seen_ns(),
                                       visit};
  if (!read_streams(capture, file, context, share, buffers)) {
    return false;
  }
  const bool has_snapshot_mark = run_.snapshot_cause() && capture.process->index == 0;
  if (has_snapshot_mark &&
      !capture::emit_host_mark(
          context, "snapshot", context.last_seen_ns,
          {SHIM_KEY_SNAPSHOT_CAUSE, facts_.tables.intern(*run_.snapshot_cause()), 0})) {
    capture.timed_events.reset();
    return false;
  }
  *capture.timed_events += has_snapshot_mark ? 1 : 0;
  capture.keep(std::move(definitions));
  return true;
}

bool CaptureSource::read_streams(OpenedCapture& capture, const File& file,
                                 const capture::DecodeContext& context, const Share& share,
                                 Buffers& buffers) {
  capture::KeptEnd kept(capture.index, file, context);
  const std::vector<uint32_t> streams = kept.streams();
  std::vector<const capture::ChunkPlace*> places;
  for (const uint32_t stream : streams) {
    for (const capture::ChunkPlace& place : kept.chunks_of(stream)) {
      places.push_back(&place);
    }
  }
  Crew::Ahead ahead(share.crew, places.size(), [&](size_t number, size_t slot) {
    auto& [buffer, groups] = buffers.at(slot);
    buffer.load(file, *places[number]);
    groups.find(buffer, context.clock, context.visit);
  });
  if (!kept.emit_dropped()) {
    return false;
  }
  uint64_t timed_events = capture.index.has_ring && capture.process->kept_from_ns != 0 ? 1 : 0;
  uint64_t weight_left = capture.weight();
  bool looks_damaged = kept.looks_damaged();
  for (const uint32_t stream : streams) {
    capture::StreamDecoder decoder(context);
    kept.resume(stream, decoder);
    for (const capture::ChunkPlace& place : kept.chunks_of(stream)) {
      share.progress.advance(place.bytes);
      weight_left -= place.bytes;
      if (!decoder.decode(buffers.at(ahead.take()))) {
        return false;
      }
    }
    if (!decoder.finish()) {
      return false;
    }
    timed_events += decoder.timed_events();
    looks_damaged = looks_damaged || decoder.looks_damaged();
  }
  share.progress.advance(weight_left);
  // A file that is growing, cut short or was refused room can look so too, and has its own warning.
  if ((looks_damaged || context.definitions.look_damaged()) && capture.running_unix_ns == 0 &&
      !capture.index.is_cut_short && capture.index.header.first_refusal_ticks == 0) {
    facts_.warn(format("{} is damaged: its records have gaps, so figures may be wrong",
                       capture.index.path.string()));
  }
  capture.timed_events = timed_events;
  return true;
}

}  // namespace

std::unique_ptr<EventSource> open_captures(const RunFolder& folder, RunFacts& facts,
                                           std::unique_ptr<Symbolizer> symbolizer, Cores cores) {
  return keep_to_windows(
      std::make_unique<CaptureSource>(folder, facts, std::move(symbolizer), cores), facts);
}

}  // namespace shim
