#include "capture/reader/call_groups.hpp"

#include <array>
#include <bit>
#include <utility>

#include "capture/format/forms.hpp"

namespace shim::capture {
namespace {

// A call's word of either kind. Any other word gives a `key` of 0.
struct CallWord {
  explicit CallWord(uint64_t word) {
    if (shim_is_formed(word)) {
      constexpr uint32_t kFirstKey = 0x10C00;  // past all ids, and apart from low ones in a table
      constexpr uint32_t kNoCount = SHIM_FORM_COUNT_BITS + 1;
      gap = formed_gap(word);
      duration = formed_length(word) - 1;
      count = formed_count(word);
      const auto width = static_cast<uint32_t>(63 - std::countl_zero(2 * count + 1));
      key = kFirstKey + static_cast<uint32_t>(word % SHIM_FORM_COUNT) * (kNoCount + 1) +
            std::min(width, kNoCount);
    } else if (is_call(word)) {
      gap = gap_of(word);
      duration = length_of(word) - 1;
      key = code_of(word);
    }
  }

  bool ends_before(const CallWord& next) const { return next.key != 0 && duration <= next.gap; }

  uint32_t key = 0;  // of its group
  uint64_t gap = 0;
  uint64_t duration = UINT64_MAX;  // that of an open call too
  uint64_t count = 0;
};

}  // namespace

// The groups of one stretch. Its table only hints at a place, so it is never cleared.
class CallGroups::Gatherer {
 public:
  // Takes calls from the stretch's first word on, for as long as they fit, and fills in the rest.
  [[gnu::noinline]] void gather(std::span<const uint64_t> words, const ClockFit clock,
                                Stretch& stretch) {
    used_ = 0;
    uint64_t ticks = stretch.ticks_before;
    int64_t last_end_ns = 0;
    size_t place = stretch.first_word;
    for (CallWord call(words[place]); place + 1 < words.size(); ++place) {
      const CallWord next(words[place + 1]);
      const int64_t start_ns = clock.time_ns(ticks + call.gap);
      const int64_t end_ns = clock.time_ns(ticks + call.gap + call.duration);
      const uint64_t duration_ns = static_cast<uint64_t>(end_ns) - static_cast<uint64_t>(start_ns);
      if (!call.ends_before(next) || duration_ns >= SHIM_GROUP_LONGEST_NS) {
        break;
      }
      uint16_t& hint = hints_[call.key % hints_.size()];
      if (hint >= used_ || open_[hint].key != call.key) [[unlikely]] {
        if (used_ == kMostGroups) {
          break;
        }
        hint = begin_group(call.key, words[place], start_ns);
      }
      open_[hint].add({start_ns, static_cast<int64_t>(duration_ns)}, call.count);
      ticks += call.gap;
      last_end_ns = end_ns;
      if (next.key == call.key && is_call(words[place])) {
        place += open_[hint].add_repeats(words.subspan(place + 1), clock, ticks);
        last_end_ns = clock.time_ns(ticks + length_of(words[place]) - 1);
        call = CallWord(words[place + 1]);
      } else {
        call = next;
      }
    }
    stretch.calls = place - stretch.first_word;
    stretch.last_ticks = ticks;
    stretch.end_ns = last_end_ns;
  }

  // Unless the calls are quicker to take one by one.
  void keep(Stretch stretch, CallGroups& into) {
    constexpr size_t kLeastCallsOfGroup = 3;
    for (Open& open : std::span(open_).first(used_)) {
      open.end();
    }
    if (used_ == 0 || stretch.calls < kLeastCallsOfGroup * used_) {
      return;
    }
    stretch.first_group = into.groups_.size();
    stretch.group_count = used_;
    into.stretches_.push_back(stretch);
    for (const Open& open : std::span(open_).first(used_)) {
      Group& group = into.groups_.emplace_back(open.group);
      group.first_bucket = into.buckets_.size();
      group.bucket_count = open.buckets.size();
      into.buckets_.insert(into.buckets_.end(), open.buckets.begin(), open.buckets.end());
    }
  }

 private:
  static constexpr size_t kMostGroups = 2048;
  static constexpr int64_t kShortNs = 1024;  // a longer call has a bucket of its own

  struct Open {
    [[gnu::always_inline]] void add(shim_repeat call, uint64_t count) {
      group.last = call;
      group.counts += count;
      if (call.duration_ns >= kShortNs || short_calls[static_cast<size_t>(call.duration_ns)]++ == 0)
          [[unlikely]] {
        begin_bucket(call.duration_ns);
      }
    }

    // For a loop that polls: the short calls that another of the same function follows.
    [[gnu::noinline]] size_t add_repeats(std::span<const uint64_t> words, const ClockFit clock,
                                         uint64_t& ticks) {
      const uint16_t id = code_of(words.front());
      uint64_t start = ticks;
      shim_repeat last = group.last;
      size_t count = 0;
      for (; count + 1 < words.size() && code_of(words[count + 1]) == id; ++count) {
        const uint64_t duration = length_of(words[count]) - 1;
        const uint64_t own_start = start + gap_of(words[count]);
        const int64_t start_ns = clock.time_ns(own_start);
        const uint64_t duration_ns = static_cast<uint64_t>(clock.time_ns(own_start + duration)) -
                                     static_cast<uint64_t>(start_ns);
        if (duration > gap_of(words[count + 1]) || duration_ns >= kShortNs ||
            short_calls[duration_ns] == 0) {
          break;
        }
        ++short_calls[duration_ns];
        last = {start_ns, static_cast<int64_t>(duration_ns)};
        start = own_start;
      }
      group.last = last;
      ticks = start;
      return count;
    }

    [[gnu::noinline]] void begin_bucket(int64_t duration_ns) {
      buckets.push_back({duration_ns, 1});
    }

    void end() {
      for (shim_bucket& bucket : buckets) {
        if (bucket.duration_ns < kShortNs) {
          bucket.calls = std::exchange(short_calls[static_cast<size_t>(bucket.duration_ns)], 0);
        }
      }
    }

    uint32_t key = 0;
    Group group{};
    std::vector<shim_bucket> buckets;
    std::array<uint32_t, kShortNs> short_calls{};  // by duration; all 0 between stretches
  };

  [[gnu::noinline]] uint16_t begin_group(uint32_t key, uint64_t word, int64_t start_ns) {
    Open& open = used_ < open_.size() ? open_[used_] : open_.emplace_back();
    open.key = key;
    open.group = {word, start_ns, {}, 0};
    open.buckets.clear();
    return used_++;
  }

  std::vector<Open> open_;
  uint16_t used_ = 0;
  std::array<uint16_t, 4096> hints_{};  // by key
};

void CallGroups::find(const ChunkBuffer& chunk, const ClockFit& clock, const EventVisitor& visit) {
  stretches_.clear();
  groups_.clear();
  buckets_.clear();
  if (visit.offer_groups == nullptr) {
    return;
  }
  Gatherer gatherer;
  const std::span all = chunk.words();
  uint64_t ticks = chunk.header().base_ticks;
  uint64_t busy_until = 0;  // calls that start earlier have a caller
  for (std::span words = all; words.size() >= 2 && words.front() != 0;) {
    const bool is_wide = begins_with_wide_call(words);
    const CallWord call(words[is_wide ? 1 : 0]);
    if (call.key == 0) {
      const Record record = Record::take(words);
      ticks = record.code == SHIM_RECORD_TIME && !record.body.empty() ? record.body[0] : ticks;
      continue;
    }
    if (!is_wide && ticks + call.gap >= busy_until && call.ends_before(CallWord(words[1]))) {
      Stretch stretch{all.size() - words.size(), 0, ticks, 0, 0, 0, 0};
      gatherer.gather(all, clock, stretch);
      gatherer.keep(stretch, *this);
      if (stretch.calls != 0) {
        ticks = stretch.last_ticks;
        words = words.subspan(stretch.calls);
        continue;
      }
    }
    ticks += call.gap;
    busy_until = std::max(busy_until, ticks + call.duration);
    words = words.subspan(is_wide ? 2 : 1);
  }
}

}  // namespace shim::capture
