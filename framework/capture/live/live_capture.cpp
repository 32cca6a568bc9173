#include "capture/live/live_capture.hpp"

#include <shim/samples.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace shim::live {
namespace {

using capture::ChunkHeader;

// These are read whatever the backlog: the call that a thread is in may begin in the first.
constexpr size_t kLatestChunks = 2;

uint64_t word_count(const ChunkHeader& header) { return (header.bytes - sizeof header) / 8; }
uint64_t end_position(const ChunkHeader& header) {
  return header.first_position + word_count(header);
}
bool lies_in_ring(const ChunkHeader& header) { return (header.flags & capture::kInRing) != 0; }

bool is_totals_code(uint16_t code) {
  return code == SHIM_RECORD_SUMS || code == SHIM_RECORD_TOTALS || code == SHIM_RECORD_SHARE;
}

// A counter that is read while it is written may seem to go back.
uint64_t take_growth(uint64_t& seen, uint64_t now) {
  return now > seen ? now - std::exchange(seen, now) : 0;
}

const capture::CaptureIndex& without_definitions(capture::CaptureIndex& index) {
  index.definitions.clear();
  return index;
}

template <class Places>
uint64_t backlog_of(const Places& chunks) {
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
    : file_(File::open(index.path)),
      tables_(tables),
      process_(tables.add_process(index.header.pid, index.header.parent_pid,
                                  capture::text_of(index.header.host_name), index.command)),
      definitions_(without_definitions(index), file_, tables, stacks, process_),
      header_(index.header) {}

void LiveCapture::look(const Moment& now, std::vector<uint64_t>& backlogs) {
  file_.read_at(0, &header_, offsetof(capture::FileHeader, threads));
  now_ = now.at(header_.clock == SHIM_CLOCK_COUNTER ? SHIM_CLOCK_COUNTER : SHIM_CLOCK_MONOTONIC);
  find_chunks();
  find_ring_chunks();
  for (auto& [number, stream] : streams_) {
    classify(stream);
    if (stream.content == Stream::Content::kTotals) {
      read_totals(stream);
    } else {
      backlogs.push_back(backlog_of(stream.chunks));
    }
  }
}

void LiveCapture::find_chunks() {
  const uint64_t end = std::min(uint64_t{header_.blocks} * capture::kBlockBytes, file_.size());
  for (Place place{}; next_offset_ < end; next_offset_ += place.header.bytes) {
    place.offset = next_offset_;
    if (!file_.read_at(place.offset, &place.header, sizeof place.header) ||
        !capture::is_sound(place.header) || place.header.bytes > end - place.offset) {
      return;
    }
    if (lies_in_ring(place.header)) {
      ring_.push_back({place});
    } else if (place.header.kind == capture::kDefinitions) {
      definition_chunks_.push_back(place);
    } else if (place.header.kind == capture::kEvents) {
      streams_.try_emplace(place.header.stream, sums_).first->second.chunks.push_back(place);
    }
  }
}

// Those begun since `now_` are left for later, as the one before may have been missed.
void LiveCapture::find_ring_chunks() {
  std::vector<Place> fresh;
  for (auto& [place, taken_ticks] : ring_) {
    const uint32_t bytes = place.header.bytes;
    file_.read_at(place.offset, &place.header, sizeof place.header);
    place.header.bytes = bytes;
    if (const uint64_t ticks = place.header.anchor.ticks;
        place.header.kind == capture::kEvents && ticks != taken_ticks && ticks < now_.ticks) {
      taken_ticks = ticks;
      fresh.push_back(place);
    }
  }
  std::ranges::sort(fresh, {}, [](const Place& place) { return place.header.anchor.ticks; });
  for (const Place& place : fresh) {
    streams_.try_emplace(place.header.stream, sums_).first->second.chunks.push_back(place);
  }
}

bool LiveCapture::is_still_there(const Place& place) const {
  ChunkHeader now{};
  return !lies_in_ring(place.header) ||
         (file_.read_at(place.offset, &now, sizeof now) && now.kind == place.header.kind &&
          now.anchor.ticks == place.header.anchor.ticks && now.stream == place.header.stream &&
          now.first_position == place.header.first_position);
}

// In growing pieces, as most of a quiet thread's chunk is empty. Where the writer may be at work,
// it takes only what two readings agree on. It gives kNeedMore only if the chunk was given up.
Halt LiveCapture::read_chunk(const Place& place, size_t& next_word, bool may_be_torn,
                             const Consumer& consume) {
  constexpr size_t kMostWords = 1 << 17;  // more than any record has
  static thread_local std::array<std::vector<uint64_t>, 2> buffers;
  for (size_t wanted = 256;; wanted = std::min(4 * wanted, kMostWords)) {
    const size_t left = word_count(place.header) - next_word;
    const size_t count = std::min(wanted, left);
    for (std::vector<uint64_t>& buffer : std::span(buffers).first(may_be_torn ? 2 : 1)) {
      buffer.resize(std::max(buffer.size(), count));
      if (!file_.read_at(place.offset + sizeof place.header + 8 * next_word, buffer.data(),
                         8 * count)) {
        return Halt::kLater;
      }
    }
    if (!is_still_there(place)) {
      return Halt::kNeedMore;
    }
    const uint64_t* first = buffers[0].data();
    std::span words(first, may_be_torn
                               ? std::mismatch(first, first + count, buffers[1].data()).first
                               : first + count);
    const bool is_cut = words.size() != count;
    const Halt halt = consume(words, place.header.first_position + next_word);
    const auto taken = static_cast<size_t>(words.data() - first);
    next_word += taken;
    if (halt != Halt::kNeedMore) {
      return halt;
    }
    if (is_cut || count == left || (taken == 0 && wanted == kMostWords)) {
      return is_cut ? Halt::kLater : Halt::kEnd;
    }
  }
}

void LiveCapture::for_each_record(const Place& place, size_t& next_word, bool may_be_torn,
                                  const std::function<void(std::span<const uint64_t>)>& visit) {
  read_chunk(place, next_word, may_be_torn, [&visit](std::span<const uint64_t>& words, uint64_t) {
    while (!words.empty() && words[0] != 0 && capture::words_of(words[0]) <= words.size()) {
      visit(capture::take_record(words));
    }
    return !words.empty() && words[0] == 0 ? Halt::kEnd : Halt::kNeedMore;
  });
}

void LiveCapture::read_definitions() {
  for (; !definition_chunks_.empty(); definition_chunks_.pop_front(), next_definition_word_ = 0) {
    const bool is_last = definition_chunks_.size() == 1;
    for_each_record(definition_chunks_.front(), next_definition_word_, is_last,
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
  file_.read_at(first.offset + sizeof first.header, start.data(), sizeof start);
  std::span<const uint64_t> words = start;
  while (!words.empty() && capture::code_of(words[0]) == SHIM_RECORD_THREAD) {
    capture::take_record(words);
  }
  if (!lies_in_ring(first.header) && !words.empty() && is_totals_code(capture::code_of(words[0]))) {
    stream.content = Stream::Content::kTotals;
  } else if (words.empty() || words[0] != 0 || stream.chunks.size() > 1) {
    stream.content = Stream::Content::kEvents;
  }
}

void LiveCapture::read_totals(Stream& stream) {
  constexpr size_t kFirstCell = 1 + sizeof(shim_sums_record) / 8;
  std::map<uint32_t, Total> totals;
  const auto add = [&totals](std::span<const uint64_t> record) {
    const uint16_t code = capture::code_of(record[0]);
    if (!is_totals_code(code) || record.size() < kFirstCell) {
      return;
    }
    Total& total = totals[capture::b_of(record[0])];
    if (code != SHIM_RECORD_SHARE) {
      shim_sums_record sums{};
      std::memcpy(&sums, &record[1], sizeof sums);
      total.entered += sums.entered;
      total.figures.add({.self_time = sums.self_ticks, .total_time = sums.total_ticks});
      for (const uint64_t cell : record.subspan(kFirstCell)) {
        total.figures.calls += shim_cell_calls(cell);
      }
    } else if (shim_share_record share{}; record.size_bytes() > sizeof share) {
      std::memcpy(&share, &record[1], sizeof share);
      total.figures.add({.errors = share.errors,
                         .bytes = share.bytes + share.stream_bytes,
                         .has_bytes = (share.calls_with_bytes | share.stream_bytes) != 0});
    }
  };
  for (const Place& place : stream.chunks) {
    size_t next_word = 0;
    for_each_record(place, next_word, false, add);
  }
  for (const auto& [id, now] : totals) {
    Total& seen = stream.totals[id];
    const Figures more{take_growth(seen.figures.calls, now.figures.calls),
                       take_growth(seen.figures.errors, now.figures.errors),
                       take_growth(seen.figures.bytes, now.figures.bytes),
                       take_growth(seen.figures.self_time, now.figures.self_time),
                       take_growth(seen.figures.total_time, now.figures.total_time),
                       now.figures.has_bytes};
    sums_.functions[{id, stream.chunks.front().header.instance}].add(more);
    if ((take_growth(seen.entered, now.entered) | more.calls) != 0) {
      seen.changed_ticks = now_.ticks;
    }
  }
}

// Any committed state is true of its position, so a log that changes meanwhile does no harm.
LiveCapture::LoggedStates LiveCapture::read_log() {
  std::vector<Place> log;
  for (const RingPlace& each : ring_) {
    if (each.place.header.kind == capture::kFolded) {
      log.push_back(each.place);
    }
  }
  std::ranges::sort(log, {}, [](const Place& place) { return place.header.anchor.ticks; });
  LoggedStates committed;
  LoggedStates pending;
  std::vector<uint64_t>* state = nullptr;
  const auto add = [&](std::span<const uint64_t> record) {
    const uint16_t code = capture::code_of(record[0]);
    if (code == capture::kStreamState && record.size() > 2) {
      state = &(pending[capture::b_of(record[0])] = {record[2], {}}).second;
    } else if (code == capture::kCommit) {
      pending.merge(committed);
      committed = std::exchange(pending, {});
      state = nullptr;
    } else if (state != nullptr) {
      state->insert(state->end(), record.begin(), record.end());
    }
  };
  for (const Place& place : log) {
    size_t next_word = 0;
    for_each_record(place, next_word, (place.header.flags & capture::kRetired) == 0, add);
    if (!is_still_there(place)) {
      pending.clear();
      state = nullptr;
    }
  }
  return committed;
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
void LiveCapture::rejoin(uint32_t number, Stream& stream, const LoggedStates& states) {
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
      file_.read_at(place.offset + sizeof place.header + 8 * (position - first_position), &word, 8);
      return word != 0 && is_still_there(place) ? word : 0;
    };
    const Halt halt = read_chunk(place, stream.next_word, is_last,
                                 [&](std::span<const uint64_t>& words, uint64_t position) {
                                   stream.calls.complete(first_position, word_at);
                                   return stream.calls.add(words, position, now_.ticks, is_last);
                                 });
    read_bytes_ += 8 * (stream.next_word - first_word);
    if (halt == Halt::kNeedMore) {
      stream.chunks.pop_front();
      pass_by(stream, end_position(place.header));
    } else if (halt == Halt::kLater || is_last) {
      break;
    } else {
      stream.chunks.pop_front();
      stream.position = end_position(place.header);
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
  std::optional<LoggedStates> states;
  for (auto& [number, stream] : streams_) {
    if (stream.content != Stream::Content::kEvents || stream.chunks.empty()) {
      continue;
    }
    if (const Place& first = stream.chunks.front();
        lies_in_ring(first.header) &&
        (first.header.first_position != stream.position || !is_still_there(first))) {
      rejoin(number, stream, states ? *states : states.emplace(read_log()));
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
  for (const auto& [id, total] : stream.totals) {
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
    frame.has_totals = frame.has_totals || !stream.totals.empty();
    frame.may_hide_callers = frame.may_hide_callers || stream.may_hide_callers;
    if (!frame.has_ended) {
      add_threads(stream, frame);
    }
  }
  is_hurried_ = !ring_.empty() && 16 * (frame.read_bytes + frame.unread_bytes) >
                                      ring_.size() * ring_.front().place.header.bytes;
  return frame;
}

}  // namespace shim::live
