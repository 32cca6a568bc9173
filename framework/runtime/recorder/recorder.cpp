#include "runtime/recorder/recorder.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <new>
#include <shim/support/libc.hpp>
#include <shim/support/memory.hpp>
#include <utility>

#include "capture/format/attribute_set.hpp"
#include "capture/format/script_word.hpp"
#include "capture/format/windows.hpp"

namespace shim::capture {
namespace {

// Chunks double up to this size, so that a quiet thread costs one page and a busy one few refills.
constexpr uint32_t kFullChunkBytes = 1 << 20;

// The cause may pass, as a full disk may, but asking each time would be slow.
constexpr uint32_t kRefusalsPerRetry = 1024;

constexpr size_t kStreamBatch = 256;

uint32_t recorded_thread_id() {
  return static_cast<uint32_t>(libc::gettid()) | fiber_number << kThreadIdBits;
}

void refresh_thread_name(ChunkHeader& header) {
  if (header.thread_id % (1U << kThreadIdBits) == static_cast<uint32_t>(libc::gettid())) {
    prctl(PR_GET_NAME, header.thread_name.data());
  }
}

// Without room for the record, the next chunk's header says the same.
void write_thread(shim_writer& writer, ChunkHeader& next_header) {
  refresh_thread_name(next_header);
  if (writer.next + 3 <= writer.end) {
    shim_append(&writer, SHIM_RECORD_THREAD, next_header.thread_id, next_header.thread_name.data(),
                next_header.thread_name.size());
  } else {
    writer.next = writer.end;
  }
}

}  // namespace

Recorder::Recorder(FileSettings settings) : file_(std::move(settings)) {
  set_up(definitions_, kDefinitions, 0, 0);
}

Recorder::~Recorder() {
  for (Stream* stream = made_streams_; stream != &definitions_; stream = stream->next_made) {
    std::destroy_at(&stream->member);
  }
  while (first_definition_ != nullptr) {
    delete std::exchange(first_definition_, first_definition_->next);
  }
  // The definitions have the number 0, and a batch's first stream is the last of it in the list.
  while (made_streams_ != nullptr) {
    Stream* stream = std::exchange(made_streams_, made_streams_->next_made);
    if (stream->next_header.stream % kStreamBatch == 1) {
      munmap(stream, kStreamBatch * sizeof(Stream));
    }
  }
}

void Recorder::set_up(Stream& stream, ChunkKind kind, uint32_t instance, uint32_t flags) {
  stream.writer = {sizeof(shim_writer), file_.clock(), 0, 1, 1, 1, 0, refill};
  stream.recorder = this;
  stream.next_header.kind = kind;
  stream.next_header.instance = static_cast<uint16_t>(instance);
  stream.next_header.stream = stream_count_++;
  stream.flags = flags;
  stream.next_made = std::exchange(made_streams_, &stream);
  detach(stream);
}

void Recorder::detach(Stream& stream) {
  stream.writer.first = stream.writer.next = stream.chunk_end = stream.writer.end;
  stream.writer.last_ticks = shim_now(&stream.writer);
  stream.next_header.bytes = kBlockBytes;
  stream.next_header.thread_id = recorded_thread_id();
  stream.chunk = nullptr;
  stream.refusals_until_retry = 0;
}

int Recorder::ensure_open() {
  const QuietLock lock(mutex_);
  if (std::exchange(has_tried_to_open_, true)) {
    return 0;
  }
  const int failure = file_.open();
  write_pending_definitions();
  write_rank();
  return failure;
}

bool Recorder::refill(shim_writer* writer, uint32_t words, uint32_t events) {
  Stream& stream = *reinterpret_cast<Stream*>(writer);
  if (stream.recorder->find_room(stream, words, events != 0)) {
    return true;
  }
  stream.next_header.flags |= events == 0 ? kAfterLostEnd : 0U;
  stream.recorder->count_lost(events);
  return false;
}

bool Recorder::make_room(shim_writer* writer, uint32_t words) {
  Stream& stream = *reinterpret_cast<Stream*>(writer);
  Recorder& recorder = *stream.recorder;
  if (writer->next + words <= writer->end || recorder.find_room(stream, words, true)) {
    return true;
  }
  if (!recorder.file_.is_full()) {
    const QuietLock lock(recorder.mutex_);
    recorder.file_.become_full();
  }
  // The calls that are open get end records, and so their writer learns of the change.
  writer->first = writer->end = writer->next;
  return false;
}

// What is updated in place does not grow with the run's length.
bool Recorder::is_closed_to_events(const Stream& stream) const {
  return file_.is_full() && &stream != &definitions_ &&
         (stream.flags & SHIM_WRITER_KEEP_MAPPED) == 0;
}

bool Recorder::find_room(Stream& stream, uint32_t words, bool is_for_new_event) {
  shim_writer& writer = stream.writer;
  if (is_for_new_event && is_closed_to_events(stream)) {
    return false;
  }
  if (writer.next + words > stream.chunk_end) {
    if (stream.refusals_until_retry > 0) {
      --stream.refusals_until_retry;
      return false;
    }
    if (!map_next_chunk(stream, words, is_for_new_event)) {
      return false;
    }
  }
  writer.end = is_closed_to_events(stream) ? writer.next + words : stream.chunk_end;
  return true;
}

bool Recorder::is_in_ring(const Stream& stream) const {
  return ring_.bytes() != 0 && &stream != &definitions_ &&
         (stream.flags & SHIM_WRITER_KEEP_MAPPED) == 0;
}

// Null if there is none. The caller holds the lock.
ChunkHeader* Recorder::take_chunk(Stream& stream, ChunkHeader header, uint32_t needed,
                                  bool is_for_new_event) {
  ChunkHeader* chunk = nullptr;
  const bool keeps_chunks = (stream.flags & SHIM_WRITER_KEEP_MAPPED) != 0;
  header.flags |= keeps_chunks ? uint32_t{kStaysWritable} : 0;
  if (is_in_ring(stream)) {
    chunk = ring_.next_chunk(stream.member, stream.chunk, header);
  } else {
    header.bytes = std::max(
        ring_.bytes() != 0 ? std::min(header.bytes, ring_.chunk_bytes()) : header.bytes, needed);
    if (keeps_chunks || &stream == &definitions_ ? file_.is_full() || file_.is_over_limit()
                                                 : !file_.takes_events(header.bytes)) {
      if (is_for_new_event && !keeps_chunks) {
        return nullptr;
      }
      header.bytes = needed;
    }
    chunk = file_.add_chunk(header);
    if (chunk != nullptr && stream.chunk != nullptr && !keeps_chunks) {
      munmap(stream.chunk, stream.chunk->bytes);  // under the lock, for let_go
    }
  }
  if (chunk == nullptr) {
    stream.next_header.bytes = kBlockBytes;
    stream.refusals_until_retry = kRefusalsPerRetry;
  }
  return chunk;
}

bool Recorder::map_next_chunk(Stream& stream, uint32_t words, bool is_for_new_event) {
  const Undisturbed undisturbed;
  const uint64_t needed =
      (sizeof(ChunkHeader) + uint64_t{words} * 8 + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
  if (needed > (is_in_ring(stream) ? ring_.chunk_bytes() : kLargestChunkBytes)) {
    return false;
  }
  shim_writer& writer = stream.writer;
  const uint64_t start_ticks = shim_now(&writer);
  refresh_thread_name(stream.next_header);
  ChunkHeader header = stream.next_header;
  header.bytes = std::max(header.bytes, static_cast<uint32_t>(needed));
  header.first_position = stream.chunk_end;
  header.base_ticks = writer.last_ticks;

  std::unique_lock lock(mutex_);
  if (!has_tried_to_open_) {
    ensure_open();
  }
  ChunkHeader* chunk = take_chunk(stream, header, static_cast<uint32_t>(needed), is_for_new_event);
  if (chunk == nullptr) {
    return false;
  }
  header.bytes = chunk->bytes;
  lock.unlock();

  stream.chunk = chunk;
  stream.next_header.bytes =
      std::min(2 * std::max(header.bytes, stream.next_header.bytes), kFullChunkBytes);
  stream.next_header.flags = 0;
  writer.first = writer.next = header.first_position;
  writer.end = stream.chunk_end = writer.first + (header.bytes - sizeof(ChunkHeader)) / 8;
  writer.origin = reinterpret_cast<uintptr_t>(chunk + 1) - writer.first * 8;
  if (note_growth_ != nullptr && header.kind == kEvents) {
    note_growth_(start_ticks);
  }
  return true;
}

Recorder::Stream* Recorder::make_stream() {
  if (spare_stream_count_ == 0) {
    void* memory = map_unlocked(kStreamBatch * sizeof(Stream));
    if (memory == nullptr) {
      return nullptr;
    }
    spare_streams_ = static_cast<Stream*>(memory);
    spare_stream_count_ = kStreamBatch;
  }
  --spare_stream_count_;
  return new (spare_streams_++) Stream();
}

shim_writer* Recorder::open_writer(uint32_t instance, uint32_t flags) {
  const QuietLock lock(mutex_);
  for (Stream** link = &free_streams_; *link != nullptr; link = &(*link)->next_free) {
    Stream& stream = **link;
    if (stream.next_header.instance == instance && stream.flags == flags) {
      *link = stream.next_free;
      stream.next_header.thread_id = recorded_thread_id();
      write_thread(stream.writer, stream.next_header);
      return &stream.writer;
    }
  }
  Stream* stream = make_stream();
  if (stream == nullptr) {
    return nullptr;
  }
  set_up(*stream, kEvents, instance, flags);
  return &stream->writer;
}

void Recorder::close_writer(shim_writer* writer) {
  const QuietLock lock(mutex_);
  Stream& stream = *reinterpret_cast<Stream*>(writer);
  write_thread(stream.writer, stream.next_header);  // threads are often named after they start
  stream.next_free = std::exchange(free_streams_, &stream);
}

bool Recorder::write_definition(DefinitionCode code, uint32_t id, std::string_view text) {
  return shim_write_record(&definitions_.writer, code, id, text.data(),
                           std::min<size_t>(text.size(), SHIM_MAX_TEXT_BYTES), 0) != nullptr;
}

void Recorder::write_pending_definitions() {
  while (file_.is_open() && *unwritten_definition_ != nullptr) {
    Definition& definition = **unwritten_definition_;
    if (!write_definition(definition.code, definition.id, definition.text)) {
      return;
    }
    unwritten_definition_ = &definition.next;
  }
}

void Recorder::define(DefinitionCode code, uint32_t id, std::string text) {
  // Allocated outside the lock, which a signal handler that interrupted malloc may be waiting for.
  auto* definition = new Definition{code, id, std::move(text), nullptr};
  const QuietLock lock(mutex_);
  if (code == kName) {
    ring_.keys().note(id, definition->text);
  } else if (code == kFollower) {
    ring_.add_follower(id);
  }
  *std::exchange(definitions_end_, &definition->next) = definition;
  write_pending_definitions();
}

// Definitions are never dropped, so a flight recorder bounds those that could come without end.
bool Recorder::takes_passing_text(size_t bytes) {
  const uint64_t most = ring_.bytes() != 0 ? ring_.bytes() / 8 : UINT64_MAX;
  if (text_bytes_ <= most && (text_bytes_ += bytes + 16) > most) {
    write_definition(kWarning, 0,
                     "names took an eighth of the flight recorder, so later ones are missing");
  }
  return text_bytes_ <= most;
}

bool Recorder::claim_space(uint64_t bytes) {
  const Space& space = file_.settings().space;
  if (space.refuse_below(space.reserve_bytes, run().directory().c_str(), bytes)) {
    return false;
  }
  space.count(bytes);
  return true;
}

uint32_t Recorder::add_text(const char* text) {
  const QuietLock lock(mutex_);
  ensure_open();
  const std::string_view kept(text, strnlen(text, SHIM_MAX_TEXT_BYTES));
  return !(file_.is_full() && file_.is_over_limit()) && takes_passing_text(kept.size()) &&
                 write_definition(kText, text_count_ + 1, kept)
             ? ++text_count_
             : 0;
}

// Events can do without sets, so a flight recorder has less room for those than for names.
uint32_t Recorder::add_attribute_set(const uint64_t* records, uint32_t count) {
  const QuietLock lock(mutex_);
  ensure_open();
  const std::string_view body(reinterpret_cast<const char*>(records), count * sizeof *records);
  if (count > SHIM_MAX_SET_ATTRIBUTES || file_.is_full() ||
      (ring_.bytes() != 0 && set_bytes_ + body.size() > ring_.bytes() / 32) ||
      !write_definition(kAttributeSet, set_count_ + 1, body)) {
    return 0;
  }
  set_bytes_ += sizeof *records + body.size();
  return ++set_count_;
}

uint32_t Recorder::add_module(std::string_view description) {
  const QuietLock lock(mutex_);
  ensure_open();
  return module_count_ < UINT16_MAX && write_definition(kModule, module_count_ + 1, description)
             ? ++module_count_
             : 0;
}

bool Recorder::add_script_function(uint32_t id, std::string_view description) {
  const QuietLock lock(mutex_);
  ensure_open();
  return (id == 0 || takes_passing_text(description.size())) &&
         write_definition(kScriptFunction, id, description);
}

void Recorder::warn(std::string_view message) {
  const QuietLock lock(mutex_);
  if (is_wanted() || is_open()) {
    ensure_open();
    write_definition(kWarning, 0, message);
  }
}

void Recorder::set_rank(int32_t rank, uint64_t rank_count) {
  const QuietLock lock(mutex_);
  rank_ = rank;
  rank_count_ = rank_count;
  write_rank();
}

void Recorder::write_rank() {
  if (file_.is_open() && rank_count_ != 0) {
    write_definition(kRank, static_cast<uint32_t>(rank_),
                     {reinterpret_cast<const char*>(&rank_count_), sizeof rank_count_});
  }
}

void Recorder::settle_message(uint64_t provisional_id, uint64_t id) {
  const std::array ids{provisional_id, id};
  const QuietLock lock(mutex_);
  if (takes_passing_text(sizeof ids)) {
    write_definition(kSettledMessage, 0, {reinterpret_cast<const char*>(ids.data()), sizeof ids});
  }
}

ThreadStatus* Recorder::add_thread_status() {
  const QuietLock lock(mutex_);
  return file_.add_thread_status();
}

void Recorder::mark_exit(bool has_exited) {
  const QuietLock lock(mutex_);
  file_.mark_exit(has_exited);
}

void Recorder::note_program(std::string_view ending) {
  const QuietLock lock(mutex_);
  file_.note_program(ending);
  file_.give_back_pages();
}

void Recorder::heed_windows(WindowPage& page) {
  ring_.heed_windows(page);
  file_.order_pages_from(page.page_orders);
}

void Recorder::let_go() {
  const QuietLock lock(mutex_);
  has_tried_to_open_ = true;
  file_.let_go();
}

void Recorder::restart_after_fork(bool writes_may_follow) {
  mutex_.reset_after_fork();
  file_.restart();
  has_tried_to_open_ = false;
  unwritten_definition_ = &first_definition_;
  ring_.restart();
  text_count_ = 0;
  text_bytes_ = 0;
  set_count_ = 0;
  set_bytes_ = 0;
  module_count_ = 0;
  rank_count_ = 0;
  for (Stream* stream = made_streams_; stream != nullptr; stream = stream->next_made) {
    if (writes_may_follow && stream->chunk != nullptr && stream->chunk->bytes != 0) {
      static_cast<void>(mmap(stream->chunk, stream->chunk->bytes, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    }
    detach(*stream);
  }
}

}  // namespace shim::capture
