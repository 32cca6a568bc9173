#include "capture/live/totals_follower.hpp"

#include <cstring>

namespace shim::live {

void TotalsFollower::read(const LiveFile& file, const std::deque<Place>& chunks, uint64_t now_ticks,
                          Sums& all) {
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
  for (const Place& place : chunks) {
    size_t next_word = 0;
    file.for_each_record(place, next_word, false, add);
  }
  for (const auto& [id, now] : totals) {
    Total& seen = seen_[id];
    const Figures more{take_growth(seen.figures.calls, now.figures.calls),
                       take_growth(seen.figures.errors, now.figures.errors),
                       take_growth(seen.figures.bytes, now.figures.bytes),
                       take_growth(seen.figures.self_time, now.figures.self_time),
                       take_growth(seen.figures.total_time, now.figures.total_time),
                       now.figures.has_bytes};
    all.functions[{id, chunks.front().header.instance}].add(more);
    if ((take_growth(seen.entered, now.entered) | more.calls) != 0) {
      seen.changed_ticks = now_ticks;
    }
  }
}

}  // namespace shim::live
