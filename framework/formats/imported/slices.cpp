#include "formats/imported/slices.hpp"

#include <algorithm>

namespace shim::imported {
namespace {

constexpr size_t kMostLayers = 16;
constexpr int64_t kNoEnd = -1;

class Pairer {
 public:
  explicit Pairer(Trace& trace) : trace_(trace) {}

  // Of one group.
  void pair(std::span<Mark> marks) {
    const auto time = [](const Mark& mark) { return mark.row.start_ns; };
    if (!std::ranges::is_sorted(marks, {}, time)) {
      marks = without_empty_slices(marks);
      std::ranges::stable_sort(marks, {}, [&](const Mark& mark) {
        return std::pair(time(mark), mark.row.shape == Shape::kBegin);
      });
    }
    for (const Mark& mark : marks) {
      if (mark.row.shape == Shape::kBegin) {
        open_.push_back(begin(mark));
      } else {
        end(mark.row);
      }
    }
    open_.clear();
  }

  uint64_t lone_ends() const { return lone_ends_; }

 private:
  struct Open {
    Lane* lane;
    size_t index;
  };

  bool closes(const Row& end, const Row& begin) const {
    const char* name = trace_.subjects[end.subject].name->name;
    return *name == '\0' || name == trace_.subjects[begin.subject].name->name;
  }

  // Pairs these while they are neighbours, since sorting puts a moment's ends before its begins.
  std::span<Mark> without_empty_slices(std::span<Mark> marks) {
    size_t kept = 0;
    for (const Mark& mark : marks) {
      const Mark* last = kept != 0 ? &marks[kept - 1] : nullptr;
      if (last != nullptr && last->row.shape == Shape::kBegin && mark.row.shape == Shape::kEnd &&
          last->row.start_ns == mark.row.start_ns && closes(mark.row, last->row)) {
        close(begin(*last), mark.row);
        --kept;
      } else {
        marks[kept++] = mark;
      }
    }
    return marks.first(kept);
  }

  static Open begin(const Mark& mark) {
    mark.lane->rows.push_back(mark.row);
    Row& row = mark.lane->rows.back();
    row.shape = Shape::kSlice;
    row.duration_ns = kNoEnd;
    return {mark.lane, mark.lane->rows.size() - 1};
  }

  void end(const Row& end) {
    const auto last = open_.rbegin() + std::min<ptrdiff_t>(std::ssize(open_), kDeepestStack);
    const auto found = std::find_if(open_.rbegin(), last, [&](const Open& open) {
      return closes(end, open.lane->rows[open.index]);
    });
    if (found == last) {
      ++lone_ends_;
      return;
    }
    close(*found, end);
    open_.erase(std::next(found).base());
  }

  // The end's attributes join the begin's, and win.
  void close(const Open& open, const Row& end) {
    Row& row = open.lane->rows[open.index];
    row.duration_ns = end.start_ns - row.start_ns;
    if (end.attributes == 0) {
      return;
    }
    const std::vector<Attribute> later = trace_.attributes.list_at(end.attributes);
    std::vector<Attribute> joined = trace_.attributes.list_at(row.attributes);
    std::erase_if(joined, [&](const Attribute& earlier) {
      return std::ranges::count(later, earlier.key, &Attribute::key) != 0;
    });
    joined.insert(joined.end(), later.begin(), later.end());
    trace_.set_attributes(row, joined);
  }

  Trace& trace_;
  std::vector<Open> open_;
  uint64_t lone_ends_ = 0;
};

uint64_t pair_marks(Trace& trace) {
  Pairer pairer(trace);
  for (Lane& lane : trace.lanes) {
    pairer.pair(lane.marks);
    lane.marks = std::vector<Mark>();
  }
  std::vector<Mark> marks = std::move(trace.async_marks);
  std::ranges::stable_sort(marks, {}, &Mark::group);
  for (auto first = marks.begin(); first != marks.end();) {
    const auto last = std::find_if(first, marks.end(),
                                   [&](const Mark& mark) { return mark.group != first->group; });
    pairer.pair({first, last});
    first = last;
  }
  return pairer.lone_ends();
}

// Of two equal slices the file's first is the outer one, but Shim writes a call when it has ended.
void sort_lane(Lane& lane) {
  if (lane.role == Role::kOwn && lane.holds_calls) {
    std::ranges::reverse(lane.rows);
  }
  sort_rows({lane.rows.begin(), lane.rows.end()});
}

// The calls of one thread, in layers within each of which they nest.
class Layers {
 public:
  // The layer with the innermost call around it, or kMostLayers if it fits none.
  size_t place(const Row& call) {
    size_t best = kMostLayers;
    int64_t best_start_ns = 0;
    for (size_t layer = 0; layer < stacks_.size(); ++layer) {
      std::vector<Interval>& stack = stacks_[layer];
      while (!stack.empty() && stack.back().end_ns <= call.start_ns) {
        stack.pop_back();
      }
      const Interval around = stack.empty() ? Interval{INT64_MIN, INT64_MAX} : stack.back();
      if (call.end_ns() <= around.end_ns && stack.size() < kDeepestStack &&
          (best == kMostLayers || around.start_ns > best_start_ns)) {
        best = layer;
        best_start_ns = around.start_ns;
      }
    }
    if (best == kMostLayers && stacks_.size() < kMostLayers) {
      best = stacks_.size();
      stacks_.emplace_back();
    }
    if (best != kMostLayers) {
      stacks_[best].push_back({call.start_ns, call.end_ns()});
    }
    return best;
  }

 private:
  struct Interval {
    int64_t start_ns;
    int64_t end_ns;
  };

  std::vector<std::vector<Interval>> stacks_;
};

uint64_t separate_overlaps(Lane& lane, Trace& trace) {
  Layers layers;
  std::map<size_t, Lane*> further;
  size_t kept = 0;
  for (const Row& row : lane.rows) {
    const size_t layer = row.shape == Shape::kSlice ? layers.place(row) : 0;
    if (layer == 0) {
      lane.rows[kept++] = row;
      continue;
    }
    Lane*& other = further[layer];
    if (other == nullptr) {
      other = &trace.lanes.emplace_back();
      other->holds_calls = layer != kMostLayers;
      other->overlapped = &lane;
      other->layer = layer;
    }
    other->rows.push_back(row);
  }
  const uint64_t moved = lane.rows.size() - kept;
  lane.rows.shrink(kept);
  return moved;
}

}  // namespace

void sort_rows(std::span<Row> rows) {
  const auto is_before = [](const Row& left, const Row& right) {
    return comes_before(left, right);
  };
  if (std::ranges::is_sorted(rows, is_before)) {
    return;
  }
  const auto middle = rows.begin() + std::ssize(rows) / 2;
  sort_rows({rows.begin(), middle});
  sort_rows({middle, rows.end()});
  std::inplace_merge(std::upper_bound(rows.begin(), middle, *middle, is_before), middle,
                     std::lower_bound(middle, rows.end(), middle[-1], is_before), is_before);
}

Pairing pair_and_sort(Trace& trace) {
  Pairing pairing{0, pair_marks(trace)};
  int64_t last_ns = INT64_MIN;
  trace.origin_ns = INT64_MAX;
  for (const Lane& lane : trace.lanes) {
    for (const Row& row : lane.rows) {
      trace.origin_ns = std::min(trace.origin_ns, row.start_ns);
      last_ns = std::max({last_ns, row.start_ns, row.end_ns()});
    }
  }
  for (Lane& lane : trace.lanes) {
    for (Row& row : lane.rows) {
      if (row.shape == Shape::kSlice && row.duration_ns < 0) {
        row.duration_ns = last_ns - row.start_ns;
        row.flags |= kUnfinished;
        ++pairing.lone_begins;
      }
    }
    sort_lane(lane);
  }
  trace.end_ns = last_ns;
  return pairing;
}

uint64_t separate_overlaps(Trace& trace) {
  uint64_t moved = 0;
  for (size_t index = 0, count = trace.lanes.size(); index < count; ++index) {
    if (trace.lanes[index].holds_calls) {
      moved += separate_overlaps(trace.lanes[index], trace);
    }
  }
  return moved;
}

void name_overlaps(Trace& trace, EventTables& tables) {
  for (Lane& lane : trace.lanes) {
    if (lane.overlapped != nullptr) {
      const shim_track& own = *lane.overlapped->track;
      lane.track = tables.track(own.process, own.recorder, 0,
                                format("{} ({}), overlap {}", own.name, own.thread_id, lane.layer));
    }
  }
}

}  // namespace shim::imported
