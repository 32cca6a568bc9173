#include "capture/reader/kept_end.hpp"

#include <shim/snapshots.h>

#include <algorithm>
#include <cstring>

namespace shim::capture {

FoldedLog::FoldedLog(const CaptureIndex& index, const File& file) {
  ChunkBuffer chunk;
  // The latest has no commit if its process died while writing it.
  for (auto each = index.folded.rbegin(); each != index.folded.rend() && words.empty(); ++each) {
    size_t committed = 0;
    uint64_t count = 0;
    for (const ChunkPlace& place : each->second) {
      if (place.ring_position != count++) {
        looks_damaged = true;
        break;
      }
      chunk.load(file, place);
      for (std::span rest = chunk.words(); !rest.empty() && rest.front() != 0;) {
        const std::span record = take_record(rest);
        words.insert(words.end(), record.begin(), record.end());
        if (code_of(record[0]) == kCommit && record.size() > 2) {
          committed = words.size();
          kept_from_ticks = record[1];
          dropped_events = record[2];
        }
      }
    }
    words.resize(committed);
  }
}

KeptEnd::KeptEnd(const CaptureIndex& index, const File& file, const DecodeContext& context)
    : context_(context) {
  for (const auto& [number, places] : index.streams) {
    streams_[number].places = places;
  }
  const FoldedLog log(index, file);
  looks_damaged_ = log.looks_damaged;
  has_dropped_ = log.kept_from_ticks != 0;
  if (!has_dropped_) {
    return;
  }
  constexpr uint64_t kManyTicks = 1 << 30;
  fold_.keys = context.definitions.share_keys();
  fold_.dropped_events = log.dropped_events;
  fold_.until_ticks = log.kept_from_ticks;
  fold_.ticks_per_ns =
      static_cast<double>(kManyTicks) /
      static_cast<double>(std::max<int64_t>(context.clock.duration_ns(kManyTicks), 1));
  fold_.tallies.read(log.words);
  read_states(log.words);
  for (auto& [number, stream] : streams_) {
    if (stream.places.empty() || stream.places.front().ring_position) {
      cut(stream, file);
    }
  }
}

void KeptEnd::read_states(std::span<const uint64_t> words) {
  for (Stream* stream = nullptr; !words.empty();) {
    const std::span record = take_record(words);
    const uint16_t code = code_of(record[0]);
    if (code == kStreamState && record.size() > 2) {
      stream = &streams_[b_of(record[0])];
      stream->instance = static_cast<uint32_t>(record[1]);
      stream->position = record[2];
      stream->state.clear();
    } else if (code == kEdges && record.size() == WindowEdges::kKept + 2) {
      fold_.latest_edge = b_of(record[0]);
      std::ranges::copy(record.subspan(1, WindowEdges::kKept), fold_.edges.ticks.begin());
      fold_.followers = record.back();
    } else if (code == kCommit || code == kTallyOwner) {
      stream = nullptr;
    } else if (stream != nullptr) {
      stream->state.insert(stream->state.end(), record.begin(), record.end());
    }
  }
}

void KeptEnd::cut(Stream& stream, const File& file) {
  StreamFold fold;
  fold.restore(fold_, stream.instance, stream.state);
  ChunkBuffer chunk;
  for (uint64_t position = stream.position; !stream.places.empty();
       stream.places = stream.places.subspan(1)) {
    const uint64_t first = stream.places.front().ring_position.value_or(0);
    if (first < stream.position) {
      continue;  // it is in the totals, and was about to be given up
    }
    looks_damaged_ = looks_damaged_ || (position != 0 && first != position);
    chunk.load(file, stream.places.front());
    const size_t count = fold.add(fold_, chunk.header(), chunk.words());
    position = fold.end_position();
    if (count < chunk.words().size()) {
      stream.folded_words = count;
      break;
    }
  }
  fold.finish(fold_);
  Words state;
  fold.write_state(state);
  stream.state.assign(state.begin(), state.end());
  stream.instance = fold.instance();
  stream.is_cut = true;
}

bool KeptEnd::emit_dropped() {
  for (Tallies::Owner& owner : fold_.tallies.owners()) {
    constexpr ThreadName kFurtherThreads{"further threads"};
    const ThreadName& name = owner.thread_id != 0 ? owner.thread_name : kFurtherThreads;
    Words words;
    add_record(words, SHIM_RECORD_THREAD, owner.thread_id, name.data(), sizeof name);
    owner.tally.move_into(words);
    StreamDecoder decoder(context_);
    decoder.resume(owner.instance, {words.data(), words.size()}, 0);
    if (!decoder.finish()) {
      return false;
    }
  }
  return !has_dropped_ ||
         emit_host_mark(
             context_, "kept from here", context_.process->kept_from_ns,
             {SHIM_KEY_DROPPED_EVENTS, nullptr,
              static_cast<int64_t>(std::min<uint64_t>(fold_.dropped_events, 1ULL << 48))});
}

std::vector<uint32_t> KeptEnd::streams() const {
  std::vector<uint32_t> numbers;
  numbers.reserve(streams_.size());
  for (const auto& [number, stream] : streams_) {
    numbers.push_back(number);
  }
  return numbers;
}

void KeptEnd::resume(uint32_t stream, StreamDecoder& decoder) const {
  const Stream& found = streams_.at(stream);
  if (found.is_cut) {
    decoder.resume(found.instance, found.state, found.folded_words);
  }
}

bool emit_host_mark(const DecodeContext& context, const char* name, int64_t time_ns,
                    shim_attribute attribute) {
  attribute.key = context.tables.intern(attribute.key);
  shim_event event{};
  event.size = sizeof event;
  event.type = SHIM_EVENT_INSTANT;
  event.name = context.tables.name("Shim", name);
  event.track = context.tables.track(context.process, "Shim", 0, "flight recorder");
  event.start_ns = std::clamp<int64_t>(time_ns, 0, int64_t{1} << 60);
  event.attributes = &attribute;
  event.attribute_count = 1;
  return context.visit(event);
}

}  // namespace shim::capture
