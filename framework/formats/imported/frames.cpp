#include <shim/relations.h>
#include <shim/traits.h>

#include <algorithm>

#include "formats/imported/slices.hpp"

namespace shim::imported {
namespace {

bool is_frame(const Trace& trace, const Row& row) {
  return row.shape == Shape::kSlice && (trace.name_of(row).traits & SHIM_TRAIT_FRAME) != 0;
}

// A thread's calls other than frames.
class FirmCalls {
 public:
  FirmCalls(const Trace& trace, const Lane& lane) {
    std::vector<size_t> open;
    for (const Row& row : lane.rows) {
      if (row.shape != Shape::kSlice || is_frame(trace, row)) {
        continue;
      }
      while (!open.empty() && calls_[open.back()].end_ns < row.end_ns()) {
        open.pop_back();
      }
      if (open.size() < kDeepestStack) {
        calls_.push_back({row.start_ns, row.end_ns(), open.empty() ? kNoParent : open.back()});
        open.push_back(calls_.size() - 1);
      }
    }
  }

  // In order. The frames must come in order of their starts.
  std::vector<int64_t> edges_crossing(const Row& frame) {
    while (begun_ < calls_.size() && calls_[begun_].start_ns < frame.start_ns) {
      ++begun_;
    }
    std::vector<int64_t> edges;
    for (size_t index = innermost_at(frame.start_ns);
         index != kNoParent && calls_[index].end_ns < frame.end_ns();
         index = calls_[index].parent) {
      edges.push_back(calls_[index].end_ns);
    }
    for (size_t index = innermost_at(frame.end_ns());
         index != kNoParent && calls_[index].start_ns > frame.start_ns;
         index = calls_[index].parent) {
      edges.push_back(calls_[index].start_ns);
    }
    std::ranges::sort(edges);
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
  }

 private:
  static constexpr size_t kNoParent = SIZE_MAX;

  struct Call {
    int64_t start_ns;
    int64_t end_ns;
    size_t parent;
  };

  // Of those that begin before the moment and end after it.
  size_t innermost_at(int64_t moment_ns) const {
    // Frames come in order and most are short, so the search widens from the latest one's start.
    const Call* first = calls_.begin() + begun_;
    ptrdiff_t reach = 1;
    while (reach < calls_.end() - first && first[reach].start_ns < moment_ns) {
      reach *= 2;
    }
    const Call* later = std::ranges::lower_bound(
        first, first + std::min(reach, calls_.end() - first), moment_ns, {}, &Call::start_ns);
    size_t index =
        later == calls_.begin() ? kNoParent : static_cast<size_t>(later - calls_.begin()) - 1;
    while (index != kNoParent && calls_[index].end_ns <= moment_ns) {
      index = calls_[index].parent;
    }
    return index;
  }

  GrowingArray<Call> calls_;
  size_t begun_ = 0;  // before the latest frame
};

// Leaves each frame's last piece in its row. Returns the others, each with that row's index.
std::vector<std::pair<size_t, Row>> take_pieces(Trace& trace, Lane& lane) {
  FirmCalls calls(trace, lane);
  std::vector<std::pair<size_t, Row>> pieces;
  for (size_t index = 0; index < lane.rows.size(); ++index) {
    Row& rest = lane.rows[index];
    if (!is_frame(trace, rest)) {
      continue;
    }
    const Row whole = rest;
    for (const int64_t edge_ns : calls.edges_crossing(whole)) {
      Row& piece = pieces.emplace_back(index, rest).second;
      piece.duration_ns = edge_ns - piece.start_ns;
      piece.flags = 0;
      trace.add_attribute(piece, SHIM_KEY_CONTINUES, 1);
      rest.start_ns = edge_ns;
      rest.duration_ns = whole.end_ns() - edge_ns;
    }
    if (rest.start_ns != whole.start_ns) {
      trace.add_attribute(rest, SHIM_KEY_WHOLE_NS, whole.duration_ns);
    }
  }
  return pieces;
}

// In place, since one lane may be nearly all of a trace.
void cut_frames(Trace& trace, Lane& lane) {
  const std::vector<std::pair<size_t, Row>> pieces = take_pieces(trace, lane);
  if (pieces.empty()) {
    return;
  }
  GrowingArray<Row>& rows = lane.rows;
  size_t unmoved = rows.size();
  rows.extend(pieces.size());
  Row* free_end = rows.end();
  for (size_t count = pieces.size(); count != 0; --count) {
    const auto& [index, piece] = pieces[count - 1];
    while (unmoved > index) {
      *--free_end = rows[--unmoved];
    }
    *--free_end = piece;
  }
  sort_rows({rows.begin(), rows.end()});
}

}  // namespace

void cut_frames(Trace& trace) {
  for (Lane& lane : trace.lanes) {
    if (lane.holds_calls &&
        std::ranges::any_of(lane.rows, [&](const Row& row) { return is_frame(trace, row); })) {
      cut_frames(trace, lane);
    }
  }
}

}  // namespace shim::imported
