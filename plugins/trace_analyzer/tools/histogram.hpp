// Durations or sizes in buckets, for percentiles in constant space.
#pragma once

#include <shim/record.h>

#include <memory>
#include <shim/saving.hpp>
#include <span>
#include <vector>

namespace trace_analyzer {

class Histogram {
 public:
  // Within 0.2%, which with the 0.8% of recorded totals stays under 1%.
  static constexpr uint32_t kFineBits = 8;

  // It has 2^bits buckets for each power of two.
  explicit Histogram(uint32_t bits) : bits_(bits) {}
  Histogram() = default;

  void add(int64_t value, uint64_t count) {
    const uint32_t bucket = shim_bucket_of(static_cast<uint64_t>(value), bits_);
    if (const std::span<uint64_t> buckets = own_buckets();
        bucket - first_bucket_ < buckets.size()) {
      buckets[bucket - first_bucket_] += count;
    } else {
      add_outside({value, count});
    }
    count_ += count;
  }

  // With the very result of adding it that many times, which may end the keeping of exact values.
  void add_repeatedly(int64_t value, uint64_t times) {
    for (; times > 1 && own_buckets().empty(); --times) {
      add(value, 1);
    }
    add(value, times);
  }

  // Each once. It keeps in registers what `add` would load and store for every value.
  template <class Items, class Value>
  void add_each(const Items& items, Value value_of) {
    const uint32_t bits = bits_;
    uint32_t first_bucket = first_bucket_;
    std::span<uint64_t> buckets = own_buckets();
    for (const auto& item : items) {
      const int64_t value = value_of(item);
      const auto number = static_cast<uint64_t>(value);
      // Small values are their own buckets.
      const uint32_t bucket =
          number >> bits <= 1 ? static_cast<uint32_t>(number) : shim_bucket_of(number, bits);
      if (bucket - first_bucket < buckets.size()) {
        ++buckets[bucket - first_bucket];
      } else {
        add_outside({value, 1});
        first_bucket = first_bucket_;
        buckets = own_buckets();
      }
    }
    count_ += items.size();
  }

  void merge(const Histogram& other);  // with the same bits

  uint64_t count() const { return count_; }

  // By nearest rank; 0 if there is nothing.
  int64_t percentile(uint64_t percent) const;
  int64_t deviation() const;

  struct Bin {
    uint64_t from;
    uint64_t to;  // the first value past it
    uint64_t count;
  };

  // Those that hold something, with 2^bits for each power of two.
  std::vector<Bin> bins(uint32_t bits) const;

 private:
  static constexpr int64_t kNoValue = INT64_MIN;

  struct Entry {
    int64_t value;
    uint64_t count;
  };

  struct Values {
    std::vector<uint64_t> buckets;
    std::vector<Entry> few;  // until there are buckets
  };

  std::span<uint64_t> own_buckets() const {
    return values_ != nullptr ? std::span(values_->buckets) : std::span<uint64_t>();
  }

  Values& values();
  void add_outside(Entry entry);
  void add_to_bucket(Entry entry);
  void forget_exact_values();
  std::vector<Entry> entries() const;

  uint32_t bits_ = kFineBits;
  uint32_t first_bucket_ = 0;
  // Most of a trace's names are rare, and a single value takes no more than this.
  int64_t only_value_ = kNoValue;
  std::unique_ptr<Values> values_;
  uint64_t count_ = 0;

  SHIM_SAVED(bits_, first_bucket_, only_value_, values_, count_);
};

}  // namespace trace_analyzer
