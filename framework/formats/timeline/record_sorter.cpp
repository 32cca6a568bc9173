#include "formats/timeline/record_sorter.hpp"

#include <algorithm>
#include <deque>

namespace shim {
namespace {

constexpr size_t kBlockBytes = 1 << 15;

class RunCursor {
 public:
  RunCursor(const ScratchFile& file, uint64_t begin, uint64_t end)
      : file_(file), offset_(begin), end_(end) {}

  const RecordSorter::Key& key() const { return key_; }
  std::string_view body() const { return body_; }

  // False at the run's end.
  bool advance() {
    if (offset_ == end_ && used_ == block_.size()) {
      return false;
    }
    uint32_t bytes = 0;
    std::string_view head = take(sizeof key_ + sizeof bytes);
    take_raw(head, &key_);
    take_raw(head, &bytes);
    body_ = take(bytes);
    return true;
  }

 private:
  std::string_view take(size_t bytes) {
    if (const size_t kept = block_.size() - used_; kept < bytes) {
      const size_t more = std::min<uint64_t>(std::max(bytes, kBlockBytes) - kept, end_ - offset_);
      block_.erase(0, used_).resize(kept + more);
      file_.read(offset_, std::as_writable_bytes(std::span(block_).subspan(kept)));
      offset_ += more;
      used_ = 0;
    }
    used_ += bytes;
    return std::string_view(block_).substr(used_ - bytes, bytes);
  }

  const ScratchFile& file_;
  uint64_t offset_;
  uint64_t end_;
  std::string block_;
  size_t used_ = 0;
  RecordSorter::Key key_{};
  std::string_view body_;
};

void merge(std::deque<RunCursor>& runs, const RecordSorter::Visit& visit) {
  std::vector<RunCursor*> heap;
  for (RunCursor& run : runs) {
    if (run.advance()) {
      heap.push_back(&run);
    }
  }
  std::ranges::make_heap(heap, std::greater(), &RunCursor::key);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater(), &RunCursor::key);
    RunCursor& run = *heap.back();
    // Runs seldom overlap, so most records need not go through the heap.
    bool has_more = true;
    do {
      visit(run.key(), run.body());
      has_more = run.advance();
    } while (has_more && run.key() <= heap.front()->key());
    if (has_more) {
      std::ranges::push_heap(heap, std::greater(), &RunCursor::key);
    } else {
      heap.pop_back();
    }
  }
}

}  // namespace

void RecordSorter::add(const Key& key, std::string_view body) {
  held_.push_back({key, static_cast<uint32_t>(bodies_.size()), static_cast<uint32_t>(body.size())});
  bodies_ += body;
  ++count_;
  if (held_.size() * sizeof(Held) + bodies_.size() >= memory_bytes_) {
    spill();
  }
}

void RecordSorter::drain_held(const Visit& visit) {
  if (!std::ranges::is_sorted(held_, {}, &Held::key)) {
    std::ranges::sort(held_, {}, &Held::key);
  }
  for (const Held& held : held_) {
    visit(held.key, std::string_view(bodies_).substr(held.offset, held.bytes));
  }
  held_.clear();
  bodies_.clear();
}

void RecordSorter::spill() {
  std::string block;
  const auto flush = [&] {
    file_.append(std::as_bytes(std::span(block)));
    block.clear();
  };
  drain_held([&](const Key& key, std::string_view body) {
    const auto bytes = static_cast<uint32_t>(body.size());
    block.append(bytes_of(key)).append(bytes_of(bytes)).append(body);
    if (block.size() >= 8 * kBlockBytes) {
      flush();
    }
  });
  flush();
  run_bounds_.push_back(file_.size());
}

void RecordSorter::drain(const Visit& visit) {
  if (file_.size() == 0) {
    return drain_held(visit);
  }
  spill();
  held_.shrink_to_fit();
  bodies_.shrink_to_fit();
  std::deque<RunCursor> runs;
  for (size_t run = 1; run < run_bounds_.size(); ++run) {
    runs.emplace_back(file_, run_bounds_[run - 1], run_bounds_[run]);
  }
  merge(runs, visit);
}

}  // namespace shim
