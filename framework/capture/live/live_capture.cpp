#include "capture/live/live_capture.hpp"

#include <shim/samples.h>

#include <algorithm>
#include <utility>

namespace shim::live {
namespace {

using capture::ChunkHeader;

// These are read whatever the backlog: the call that a thread is in may begin in the first.
constexpr size_t kLatestChunks = 2;

const capture::CaptureIndex& without_definitions(capture::CaptureIndex& index) {
  index.definitions.clear();
  return index;
}

uint64_t backlog_of(const std::deque<Place>& chunks) {
  uint64_t bytes = 0;
  for (size_t index = 0; index + kLatestChunks < chunks.size(); ++index) {
    bytes += chunks[index].header.bytes;
  }
  return bytes;
}

}  // namespace

Moment this_moment() {
  return {capture::read_anchor(SHIM_CLOCK_COUNTER), capture::read_anchor(SHIM_CLOCK_MONOTONIC)};
}

LiveCapture::LiveCapture(const Path& path, EventTables& tables, StackTable& stacks)
    : LiveCapture(capture::CaptureIndex(path), tables, stacks) {}

LiveCapture::LiveCapture(capture::CaptureIndex index, EventTables& tables, StackTable& stacks)
    : file_(index.path),
      tables_(tables),
      process_(tables.add_process(index.header.pid, index.header.parent_pid,
                                  capture::text_of(index.header.host_name), index.command)),
      definitions_(without_definitions(index), file_.raw(), tables, stacks, process_),
      header_(index.header) {}

void LiveCapture::look(const Moment& now, std::vector<uint64_t>& backlogs) {
  file_.raw().read_at(0, &header_, offsetof(capture::FileHeader, threads));
  now_ = now.at(header_.clock == SHIM_CLOCK_COUNTER ? SHIM_CLOCK_COUNTER : SHIM_CLOCK_MONOTONIC);
  for (const Place& place : file_.find_chunks(header_.blocks, now_.ticks)) {
    if (place.header.kind == capture::kDefinitions) {
      definition_chunks_.push_back(place);
    } else if (place.header.kind == capture::kEvents) {
      streams_.try_emplace(place.header.stream, sums_).first->second.chunks.push_back(place);
    }
  }
  for (auto& [number, stream] : streams_) {
    classify(stream);
    if (stream.content == Stream::Content::kTotals) {
      stream.totals.read(file_, stream.chunks, now_.ticks, sums_);
    } else {
      backlogs.push_back(backlog_of(stream.chunks));
    }
  }
}

void LiveCapture::read_definitions() {
  for (; !definition_chunks_.empty(); definition_chunks_.pop_front(), next_definition_word_ = 0) {
    const bool is_last = definition_chunks_.size() == 1;
    file_.for_each_record(definition_chunks_.front(), next_definition_word_, is_last,
                          [this](std::span<const uint64_t> words) {
                            const capture::Record record = capture::Record::take(words);
                            definitions_.add(record, tables_);
                            if (record.code == capture::kName && record.text() == SHIM_SAMPLE) {
                              sums_.sample_name = record.b;
                            }
                          });
    if (is_last) {
      break;
    }
  }
  sums_.keys = definitions_.share_keys();
}

// Totals are updated in place, in streams of their own.
void LiveCapture::classify(Stream& stream) {
  if (stream.content != Stream::Content::kUnknown) {
    return;
  }
  const Place& first = stream.chunks.front();
  std::array<uint64_t, 64> start{};
  file_.peek(first, 0, start);
  std::span<const uint64_t> words = start;
  while (!words.empty() && capture::code_of(words[0]) == SHIM_RECORD_THREAD) {
    capture::take_record(words);
  }
  if (!first.lies_in_ring() && !words.empty() && is_totals_code(capture::code_of(words[0]))) {
    stream.content = Stream::Content::kTotals;
  } else if (words.empty() || words[0] != 0 || stream.chunks.size() > 1) {
    stream.content = Stream::Content::kEvents;
  }
}

// Drops the chunks before that position.
void LiveCapture::pass_by(Stream& stream, uint64_t position) {
  const uint64_t reached = stream.position + stream.next_word;
  unread_bytes_ += 8 * std::max<uint64_t>(position - std::min(reached, position), 1);
  while (!stream.chunks.empty() && stream.chunks.front().header.first_position < position) {
    stream.chunks.pop_front();
  }
  stream.position = position;
  stream.next_word = 0;
  stream.may_hide_callers = true;
  stream.calls.forget();
}

// The log has the calls that were open where the ring's dropped chunks end.
void LiveCapture::rejoin(uint32_t number, Stream& stream, const LiveFile::LoggedStates& states) {
  const auto found = states.find(number);
  if (found != states.end() && found->second.first > stream.position) {
    const uint16_t instance = stream.chunks.front().header.instance;
    pass_by(stream, found->second.first);
    stream.calls.restore(instance, found->second.second);
    stream.may_hide_callers = false;
  }
}

void LiveCapture::read_events(Stream& stream, uint64_t most_bytes) {
  size_t passed = 0;
  for (uint64_t backlog = backlog_of(stream.chunks); backlog > most_bytes; ++passed) {
    backlog -= stream.chunks[passed].header.bytes;
  }
  if (passed != 0) {
    pass_by(stream, stream.chunks[passed].header.first_position);
  }
  while (!stream.chunks.empty()) {
    const Place place = stream.chunks.front();
    const uint64_t first_position = place.header.first_position;
    if (stream.position != 0 && stream.position != first_position) {
      pass_by(stream, first_position);
    }
    stream.position = first_position;
    if (stream.next_word == 0) {
      stream.calls.begin_chunk(place.header);
    }
    const bool is_last = stream.chunks.size() == 1;
    const size_t first_word = stream.next_word;
    const auto word_at = [&](uint64_t position) {
      uint64_t word = 0;
      file_.peek(place, position - first_position, {&word, 1});
      return word != 0 && file_.is_still_there(place) ? word : 0;
    };
    const Halt halt = file_.read_chunk(
        place, stream.next_word, is_last, [&](std::span<const uint64_t>& words, uint64_t position) {
          stream.calls.complete(first_position, word_at);
          return stream.calls.add(words, position, now_.ticks, is_last);
        });
    read_bytes_ += 8 * (stream.next_word - first_word);
    if (halt == Halt::kNeedMore) {
      stream.chunks.pop_front();
      pass_by(stream, place.end_position());
    } else if (halt == Halt::kLater || is_last) {
      break;
    } else {
      stream.chunks.pop_front();
      stream.position = place.end_position();
      stream.next_word = 0;
    }
  }
  // Nothing tells when the calls of a killed process were cut off.
  stream.calls.close_ended(now_.ticks);
  stream.calls.pass_to(has_ended() ? std::min(header_.exit.ticks, now_.ticks) : now_.ticks);
}

uint64_t LiveCapture::read(uint64_t most_bytes) {
  read_definitions();
  const uint64_t before = read_bytes_;
  std::optional<LiveFile::LoggedStates> states;
  for (auto& [number, stream] : streams_) {
    if (stream.content != Stream::Content::kEvents || stream.chunks.empty()) {
      continue;
    }
    if (const Place& first = stream.chunks.front();
        first.lies_in_ring() &&
        (first.header.first_position != stream.position || !file_.is_still_there(first))) {
      rejoin(number, stream, states ? *states : states.emplace(file_.read_log()));
    }
    read_events(stream, most_bytes);
  }
  return read_bytes_ - before;
}

// Two instances may record the same calls.
bool LiveCapture::is_counted(Sums::Key key) {
  return recorders_.try_emplace(key.first, key.second).first->second == key.second;
}

uint64_t LiveCapture::to_ns(uint64_t ticks) const {
  const double ns =
      static_cast<double>(ticks) *
      (static_cast<double>(now_.monotonic_ns) - static_cast<double>(header_.start.monotonic_ns)) /
      (static_cast<double>(now_.ticks) - static_cast<double>(header_.start.ticks));
  return ns > 0 && ns < 1e18 ? static_cast<uint64_t>(ns) : 0;
}

void LiveCapture::add_threads(const Stream& stream, ProcessFrame& frame) {
  const auto thread = [this](uint32_t id, const capture::ThreadName& name) {
    return BusyThread{id % (1U << capture::kThreadIdBits),
                      std::string(definitions_.thread_name(id, capture::text_of(name))),
                      {}};
  };
  const auto open_call = [this](uint32_t id, uint64_t start_ticks) {
    return OpenCall{definitions_.function(id).name,
                    static_cast<int64_t>(to_ns(now_.ticks - start_ticks))};
  };
  // Totals tell only that a call has begun and not ended, so it must have been seen twice.
  for (const auto& [id, total] : stream.totals.seen()) {
    const ChunkHeader& chunk = stream.chunks.back().header;
    if (total.entered > total.figures.calls && total.changed_ticks != now_.ticks &&
        is_counted({id, chunk.instance})) {
      BusyThread& busy = frame.threads.emplace_back(thread(chunk.thread_id, chunk.thread_name));
      busy.calls = {open_call(id, total.changed_ticks)};
      busy.is_from_totals = true;
    }
  }
  BusyThread busy = thread(stream.calls.thread_id(), stream.calls.thread_name());
  for (size_t depth = stream.calls.open_calls().size(); depth-- > 0;) {
    const CallFollower::Call& call = stream.calls.open_calls()[depth];
    if (!is_counted(call.function->first)) {
      continue;
    }
    OpenCall& open =
        busy.calls.emplace_back(open_call(call.function->first.first, call.start_ticks));
    if (const CallFollower::Detail* detail = stream.calls.detail(depth)) {
      open.subject = detail->text_id != 0 ? definitions_.text(detail->text_id) : detail->text;
      open.awaited = detail->awaited;
    }
  }
  if (!busy.calls.empty()) {
    frame.threads.push_back(std::move(busy));
  }
}

ProcessFrame LiveCapture::take() {
  ProcessFrame frame;
  frame.pid = process_->pid;
  frame.rank = process_->rank;
  frame.command = process_->command;
  frame.has_ended = has_ended();
  frame.is_full = header_.facts.full_ticks != 0;
  frame.read_bytes = std::exchange(read_bytes_, 0);
  frame.unread_bytes = std::exchange(unread_bytes_, 0);
  frame.lost_events = take_growth(told_lost_events_, header_.lost_events);
  frame.is_partial = (frame.unread_bytes | frame.lost_events) != 0;
  for (auto& [key, sum] : sums_.functions) {
    Figures figures = std::exchange(sum, {});
    if ((figures.calls | figures.errors | figures.bytes | figures.self_time) != 0 &&
        is_counted(key)) {
      figures.self_time = to_ns(figures.self_time);
      figures.total_time = to_ns(figures.total_time);
      frame.functions[definitions_.function(key.first).name].add(figures);
    }
  }
  for (const auto& [words, cpu_ns] : std::exchange(sums_.stacks, {})) {
    frame.stacks[definitions_.stack(words)] += cpu_ns;
  }
  frame.stacks.erase(nullptr);
  for (const auto& [number, stream] : streams_) {
    frame.has_totals = frame.has_totals || !stream.totals.seen().empty();
    frame.may_hide_callers = frame.may_hide_callers || stream.may_hide_callers;
    if (!frame.has_ended) {
      add_threads(stream, frame);
    }
  }
  is_hurried_ =
      file_.ring_bytes() != 0 && 16 * (frame.read_bytes + frame.unread_bytes) > file_.ring_bytes();
  return frame;
}

}  // namespace shim::live
