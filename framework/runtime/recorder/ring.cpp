#include "runtime/recorder/ring.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "capture/format/windows.hpp"

namespace shim::capture {
namespace {

// Each recording thread holds one, so there must be many. The smallest has room for any record of
// the plugins that ship.
uint32_t ring_chunk_bytes(uint64_t ring_bytes) {
  return static_cast<uint32_t>(
      std::clamp<uint64_t>(std::bit_floor(ring_bytes / 512), 16 << 10, 1 << 20));
}

void retire(ChunkHeader& chunk) {
  __atomic_store_n(&chunk.flags, chunk.flags | kRetired, __ATOMIC_RELEASE);
}

}  // namespace

Ring::Ring(CaptureFile& file, uint64_t bytes)
    : file_(file), bytes_(bytes), chunk_bytes_(ring_chunk_bytes(bytes)) {}

bool Ring::may_grow(uint64_t most_bytes) const {
  return file_.size() + chunk_bytes_ <= most_bytes && file_.has_room_for_events(chunk_bytes_);
}

ChunkHeader* Ring::next_chunk(Member& member, ChunkHeader* previous, ChunkHeader header) {
  // The last eighth is for later definitions and totals.
  const bool grows = generation_ == 0 && may_grow(bytes_ - bytes_ / 8);
  const auto has_spare = [this] { return unused_.size() > whole_chunks_ + most_change_chunks_; };
  // Where threads and totals leave too little for events, it is the size that gives way.
  while (!grows && !has_spare() && can_reuse() &&
         (retired_.size() * chunk_bytes_ > bytes_ / 4 || !may_grow(UINT64_MAX))) {
    drop_oldest();
  }
  if (!has_spare() && !file_.takes_events(chunk_bytes_) && previous == nullptr) {
    return nullptr;
  }
  ChunkHeader* chunk = take_place(has_spare() || file_.is_full());
  if (chunk == nullptr) {
    return nullptr;
  }
  if (previous != nullptr) {
    retire(*previous);
  }
  begin(*chunk, header);
  if (previous != nullptr) {
    retired_.push_back({previous, &member, latest_ticks_});
    has_failed_ = has_failed_ || retired_.has_failed();
  }
  return chunk;
}

// It is zeroed.
ChunkHeader* Ring::take_place(bool may_be_unused) {
  if (!file_.is_open()) {
    return nullptr;
  }
  if (unused_.empty() || !may_be_unused) {
    ChunkHeader header{};
    header.bytes = chunk_bytes_;
    header.kind = kUnused;
    header.flags = kInRing;
    return file_.add_chunk(header);
  }
  ChunkHeader* chunk = unused_.back();
  unused_.shrink(unused_.size() - 1);
  CaptureFile::unseal(file_.facts());
  std::memset(static_cast<void*>(chunk + 1), 0, chunk_bytes_ - sizeof *chunk);
  return chunk;
}

void Ring::begin(ChunkHeader& chunk, ChunkHeader header) {
  const uint16_t kind = std::exchange(header.kind, kUnused);
  header.magic = kChunkMagic;
  header.bytes = chunk_bytes_;
  header.flags |= kInRing;
  header.anchor = read_anchor(file_.clock());
  header.anchor.ticks = latest_ticks_ = std::max(header.anchor.ticks, latest_ticks_ + 1);
  chunk = header;
  __atomic_store_n(&chunk.kind, kind, __ATOMIC_RELEASE);
}

void Ring::give_up(ChunkHeader& chunk) {
  __atomic_store_n(&chunk.kind, kUnused, __ATOMIC_RELEASE);
  std::atomic_thread_fence(std::memory_order_release);
  unused_.push_back(&chunk);
}

// Several at once, so that they share the writing of the totals.
void Ring::drop_oldest() {
  const size_t count = std::clamp<size_t>(std::min<uint64_t>(bytes_ / 16, 1 << 20) / chunk_bytes_,
                                          1, retired_.size() / 2);
  const std::span dropped(retired_.data(), count);
  const uint32_t edge =
      windows_ != nullptr ? edge_of(__atomic_load_n(&windows_->state, __ATOMIC_ACQUIRE)) : 0;
  const bool has_new_edges = edge > kFirstWindow && edge != context_.latest_edge;
  if (has_new_edges) {
    context_.latest_edge = edge;
    context_.edges = windows_->edges;
  }
  for (const auto& [chunk, member, ticks] : dropped) {
    member->fold.add(context_, *chunk, words_in(*chunk));
    member->stream = chunk->stream;
    member->has_changed = true;
    if (!std::exchange(member->has_joined, true)) {
      member->next = std::exchange(members_, member);
    }
  }
  // A log that has doubled is summed up into a new one.
  const bool is_whole = generation_ == 0 || log_.size() > 2 * whole_chunks_;
  const size_t old_chunks = log_.size();
  changes_.shrink(0);
  if (has_new_edges || (is_whole && context_.latest_edge != 0)) {
    changes_.push_back(shim_short_record(kEdges, WindowEdges::kKept + 1, context_.latest_edge));
    changes_.append(context_.edges.ticks.data(), WindowEdges::kKept);
    changes_.push_back(context_.followers);
  }
  gather_changes(is_whole, dropped.back().ticks);
  if (is_whole) {
    ++generation_;
    log_words_ = chunk_bytes_;
  }
  has_failed_ = has_failed_ || !append_to_log();
  if (has_failed_) {
    return;
  }
  const size_t new_chunks = log_.size() - old_chunks;
  if (is_whole) {
    std::for_each_n(log_.begin(), old_chunks, [this](ChunkHeader* chunk) { give_up(*chunk); });
    std::shift_left(log_.begin(), log_.end(), static_cast<ptrdiff_t>(old_chunks));
    log_.shrink(whole_chunks_ = new_chunks);
  } else {
    most_change_chunks_ = std::max(most_change_chunks_, new_chunks);
  }
  for (const Retired& each : dropped) {
    give_up(*each.chunk);
  }
  std::shift_left(retired_.begin(), retired_.end(), static_cast<ptrdiff_t>(count));
  retired_.shrink(retired_.size() - count);
}

void Ring::gather_changes(bool is_whole, uint64_t kept_from_ticks) {
  for (size_t index = 0; is_whole && index < log_.size(); ++index) {
    context_.tallies.read(words_in(*log_[index]));
  }
  context_.tallies.move_into(changes_);
  for (Member* member = members_; member != nullptr; member = member->next) {
    if (std::exchange(member->has_changed, false) || is_whole) {
      const std::array<uint64_t, 2> state{member->fold.instance(), member->fold.end_position()};
      add_record(changes_, kStreamState, member->stream, state.data(), sizeof state);
      member->fold.write_state(changes_);
      has_failed_ = has_failed_ || member->fold.has_failed();
    }
  }
  const std::array commit{kept_from_ticks, context_.dropped_events};
  add_record(changes_, kCommit, 0, commit.data(), sizeof commit);
  has_failed_ = has_failed_ || changes_.has_failed() || context_.tallies.has_failed() ||
                context_.open_counts.has_failed();
}

bool Ring::append_to_log() {
  const size_t room = (chunk_bytes_ - sizeof(ChunkHeader)) / 8;
  for (std::span<const uint64_t> rest(changes_.data(), changes_.size()); !rest.empty();) {
    const std::span record = take_record(rest);
    if (log_words_ + record.size() > room) {
      ChunkHeader* chunk = take_place(true);
      if (chunk == nullptr || log_.extend(1) == nullptr) {
        return false;
      }
      ChunkHeader header{};
      header.kind = kFolded;
      header.stream = generation_;
      if (ChunkHeader* previous = log_.size() > 1 ? log_[log_.size() - 2] : nullptr) {
        header.first_position = previous->stream == generation_ ? previous->first_position + 1 : 0;
        retire(*previous);
      }
      begin(*(log_.back() = chunk), header);
      log_words_ = 0;
    }
    uint64_t* place = reinterpret_cast<uint64_t*>(log_.back() + 1) + log_words_;
    std::ranges::copy(record.subspan(1), place + 1);
    __atomic_store_n(place, record[0], __ATOMIC_RELEASE);
    log_words_ += record.size();
  }
  return true;
}

void Ring::restart() {
  for (Member* member = std::exchange(members_, nullptr); member != nullptr;
       member = member->next) {
    member->fold.clear();
    member->has_joined = member->has_changed = false;
  }
  context_.tallies.forget_owners();
  context_.dropped_events = 0;
  retired_.shrink(0);
  unused_.shrink(0);
  log_.shrink(0);
  has_failed_ = false;
  generation_ = 0;
  whole_chunks_ = most_change_chunks_ = 0;
}

}  // namespace shim::capture
