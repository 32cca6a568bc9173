#include "capture/reader/growing_capture.hpp"

#include "base/proc.hpp"
#include "base/raw_bytes.hpp"
#include "capture/format/function_definition.hpp"
#include "capture/reader/packing.hpp"

namespace shim::capture {
namespace {

bool is_gone(uint32_t pid) { return !is_present(format("/proc/{}", pid)); }

// Other threads may record for a moment after the mark of its exit. Where its id is that of another
// namespace, only the time tells that they have stopped.
bool has_exited(const CaptureIndex& index) {
  constexpr int64_t kSettlingNs = 20'000'000;
  const FileHeader& header = index.header;
  return header.exit.ticks != 0 &&
         static_cast<int64_t>(shim_read_monotonic_ns()) - kSettlingNs > header.exit.monotonic_ns &&
         (is_gone(header.pid) ||
          (is_alive(header.pid) && !CaptureIndex::is_mapped(index.path, header.pid)));
}

size_t count_whole_words(std::span<const uint64_t> words) {
  std::span rest = words;
  while (!rest.empty() && rest.front() != 0) {
    Record::take(rest);
  }
  return words.size() - rest.size();
}

}  // namespace

std::string fingerprint_of(const OpenedCapture& capture) {
  constexpr uint64_t kManyTicks = uint64_t{1} << 48;  // enough to show each bit of the clock's rate
  const FileHeader& header = capture.index.header;
  return pack(capture.index.path.filename().native(), capture.weight(), header.exit.ticks,
              capture.process->flags & SHIM_PROCESS_HAS_ALL_BYTES, capture.running_unix_ns,
              capture.last_seen_ns(), capture.clock->time_ns(header.start.ticks),
              capture.clock->duration_ns(kManyTicks));
}

GrowingCapture::GrowingCapture(OpenedCapture capture, ClockFit& clock, RunFacts& facts)
    : capture_(std::move(capture)), facts_(facts) {
  const FileHeader& header = capture_.index.header;
  capture_.running_unix_ns = 0;
  capture_.clock = &clock;
  capture_.process = facts.tables.add_process(header.pid, header.parent_pid,
                                              text_of(header.host_name), capture_.index.command);
}

void GrowingCapture::refresh() {
  if (!has_ended_) {
    has_ended_ = has_exited(capture_.index);
    read_index();
  }
}

void GrowingCapture::refresh_last(int64_t program_pid, int64_t ended_unix_ns) {
  const uint32_t pid = capture_.process->pid;
  capture_.launcher_saw_unix_ns = pid == program_pid ? ended_unix_ns : 0;
  if (!has_ended_) {
    has_ended_ = is_gone(pid) || has_exited(capture_.index);
    read_index();
  }
}

void GrowingCapture::read_index() {
  CaptureIndex& index = capture_.index;
  index = CaptureIndex(index.path);
  has_new_definitions_ = true;
  const uint32_t flags = index.header.facts.flags & kHasAllBytes;
  if (index.has_ring || (has_ended_ && (index.is_cut_short || index.damaged_bytes != 0))) {
    throw Error("{} is a ring, or is damaged", index.path.string());
  }
  if (!has_begun()) {
    facts_.tables.edit(capture_.process).flags = flags;
    first_stream_ = index.streams.empty() ? 0 : index.streams.begin()->first;
  } else if (flags != capture_.process->flags || index.streams.empty() ||
             index.streams.begin()->first != first_stream_) {
    throw Error("{} has not gone on as it began", index.path.string());
  }
}

// A writer never comes back to a chunk once it has the next.
bool GrowingCapture::has_step() const {
  const auto& streams = capture_.index.streams;
  return has_ended_ ? !capture_.timed_events
                    : !waits_for_end_ && !streams.empty() &&
                          next_chunk_ + 1 < streams.begin()->second.size();
}

void GrowingCapture::step(EventVisitor visit, GroupedChunk& chunk) {
  const File file = capture_.open();
  if (std::exchange(has_new_definitions_, false)) {
    read_definitions(file, chunk.buffer);
  }
  if (!context_) {
    context_.emplace(DecodeContext{*capture_.clock, *definitions_, facts_.tables, *facts_.stacks,
                                   capture_.process, 0, visit});
  }
  const auto& streams = capture_.index.streams;
  if (ended_streams_ < streams.size()) {
    const std::vector<ChunkPlace>& places =
        std::next(streams.begin(), static_cast<ptrdiff_t>(ended_streams_))->second;
    chunk.buffer.load(file, places.at(next_chunk_));
    waits_for_end_ = !has_ended_ && (chunk.buffer.header().flags & kStaysWritable) != 0;
    if (waits_for_end_) {
      return;
    }
    chunk.groups.find(chunk.buffer, *capture_.clock, visit);
    (decoder_ ? *decoder_ : decoder_.emplace(*context_)).decode(chunk);
    read_bytes_ += places[next_chunk_].bytes;
    if (++next_chunk_ == places.size()) {
      end_stream();
    }
  }
  if (ended_streams_ == streams.size()) {
    capture_.timed_events = timed_events_;
  }
}

void GrowingCapture::end_stream() {
  context_->last_seen_ns = capture_.last_seen_ns();
  decoder_->finish();
  if (decoder_->looks_damaged() || definitions_->look_damaged()) {
    throw Error("{} has gaps", capture_.index.path.string());
  }
  timed_events_ += decoder_->timed_events();
  decoder_.reset();
  ++ended_streams_;
  next_chunk_ = 0;
}

// Each is written before the first event that needs it, and so before the index was read.
void GrowingCapture::read_definitions(const File& file, ChunkBuffer& chunk) {
  if (!definitions_) {
    CaptureIndex without = capture_.index;
    without.definitions.clear();
    definitions_.emplace(without, file, facts_.tables, *facts_.stacks, capture_.process);
    if (!has_ended_) {
      definitions_->keep_functions_in_place();
    }
  }
  const std::vector<ChunkPlace>& places = capture_.index.definitions;
  for (; definition_chunk_ < places.size(); ++definition_chunk_, definition_word_ = 0) {
    chunk.load(file, places[definition_chunk_]);
    const size_t whole = count_whole_words(chunk.words());
    if (!has_ended_) {
      chunk.load(file, places[definition_chunk_]);  // a copy may have taken a body too soon
    } else if (ChunkBuffer::has_hole(chunk.words().subspan(whole))) {
      throw Error("{} has gaps", capture_.index.path.string());
    }
    for (std::span words = chunk.words().first(whole).subspan(std::min(definition_word_, whole));
         !words.empty();) {
      take_definition(Record::take(words));
    }
    definition_word_ = whole;
    if (definition_chunk_ + 1 == places.size()) {
      break;
    }
  }
}

// A later reading knows all definitions from its start, so none may change what has been read.
void GrowingCapture::take_definition(const Record& record) {
  const bool is_function = record.code == kFunction || record.code == kFunctionWithTraits;
  const uint32_t id = is_function ? record.b & 0xFF00FFFF : record.b;
  const size_t hash =
      std::hash<std::string_view>()(bytes_of(record.body.data(), record.body.size())) + record.b;
  const auto [known, is_new] = defined_.try_emplace(uint64_t{record.code} << 32 | id, hash);
  const bool has_no_id = record.code == kWarning || record.code == kApi || (is_function && id == 0);
  if (!is_new && known->second == hash && !has_no_id) {
    return;
  }
  known->second = hash;
  const bool bears_on_earlier = (!is_new && !has_no_id) || record.code == kSettledMessage ||
                                (is_function && id > UINT16_MAX) ||
                                (record.code == kThreadName && has_track_of(record.b));
  if (record.code == kRank || (has_begun() && bears_on_earlier)) {
    throw Error("{} has a definition that bears on earlier events", capture_.index.path.string());
  }
  definitions_->add(record, facts_.tables);
}

bool GrowingCapture::has_track_of(uint32_t thread_id) const {
  return has_begun() && std::ranges::any_of(facts_.tables.tracks(), [&](const auto& entry) {
           return entry.second.process == capture_.process && entry.second.thread_id == thread_id;
         });
}

}  // namespace shim::capture
