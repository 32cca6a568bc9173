#include "capture/live/live_file.hpp"

#include <algorithm>
#include <utility>

namespace shim::live {

std::vector<Place> LiveFile::find_chunks(uint32_t blocks, uint64_t now_ticks) {
  std::vector<Place> fresh;
  const uint64_t end = std::min(uint64_t{blocks} * capture::kBlockBytes, file_.size());
  for (Place place{}; next_offset_ < end; next_offset_ += place.header.bytes) {
    place.offset = next_offset_;
    if (!file_.read_at(place.offset, &place.header, sizeof place.header) ||
        !capture::is_sound(place.header) || place.header.bytes > end - place.offset) {
      break;
    }
    place.lies_in_ring() ? ring_.push_back({place}) : fresh.push_back(place);
  }
  find_ring_chunks(now_ticks, fresh);
  return fresh;
}

// Those begun since `now_ticks` are left for later, as the one before may have been missed.
void LiveFile::find_ring_chunks(uint64_t now_ticks, std::vector<Place>& fresh) {
  const ptrdiff_t earlier = std::ssize(fresh);
  for (auto& [place, taken_ticks] : ring_) {
    const uint32_t bytes = place.header.bytes;
    file_.read_at(place.offset, &place.header, sizeof place.header);
    place.header.bytes = bytes;
    if (const uint64_t ticks = place.header.anchor.ticks;
        place.header.kind == capture::kEvents && ticks != taken_ticks && ticks < now_ticks) {
      taken_ticks = ticks;
      fresh.push_back(place);
    }
  }
  std::ranges::sort(fresh.begin() + earlier, fresh.end(), {},
                    [](const Place& place) { return place.header.anchor.ticks; });
}

bool LiveFile::is_still_there(const Place& place) const {
  capture::ChunkHeader now{};
  return !place.lies_in_ring() ||
         (file_.read_at(place.offset, &now, sizeof now) && now.kind == place.header.kind &&
          now.anchor.ticks == place.header.anchor.ticks && now.stream == place.header.stream &&
          now.first_position == place.header.first_position);
}

// In growing pieces, as most of a quiet thread's chunk is empty. Where the writer may be at work,
// it takes only what two readings agree on.
Halt LiveFile::read_chunk(const Place& place, size_t& next_word, bool may_be_torn,
                          const Consumer& consume) const {
  constexpr size_t kMostWords = 1 << 17;  // more than any record has
  static thread_local std::array<std::vector<uint64_t>, 2> buffers;
  for (size_t wanted = 256;; wanted = std::min(4 * wanted, kMostWords)) {
    const size_t left = place.word_count() - next_word;
    const size_t count = std::min(wanted, left);
    for (std::vector<uint64_t>& buffer : std::span(buffers).first(may_be_torn ? 2 : 1)) {
      buffer.resize(std::max(buffer.size(), count));
      if (!peek(place, next_word, std::span(buffer).first(count))) {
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

void LiveFile::for_each_record(const Place& place, size_t& next_word, bool may_be_torn,
                               const std::function<void(std::span<const uint64_t>)>& visit) const {
  read_chunk(place, next_word, may_be_torn, [&visit](std::span<const uint64_t>& words, uint64_t) {
    while (!words.empty() && words[0] != 0 && capture::words_of(words[0]) <= words.size()) {
      visit(capture::take_record(words));
    }
    return !words.empty() && words[0] == 0 ? Halt::kEnd : Halt::kNeedMore;
  });
}

// Any committed state is true of its position, so a log that changes meanwhile does no harm.
LiveFile::LoggedStates LiveFile::read_log() const {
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

}  // namespace shim::live
