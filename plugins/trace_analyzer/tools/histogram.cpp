#include "tools/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace trace_analyzer {
namespace {

constexpr size_t kMostKeptExactly = 128;

}  // namespace

Histogram::Values& Histogram::values() {
  if (values_ == nullptr) {
    values_ = std::make_unique<Values>();
  }
  if (only_value_ != kNoValue) {
    values_->few.push_back({std::exchange(only_value_, kNoValue), 1});
  }
  return *values_;
}

void Histogram::add_outside(Entry entry) {
  if (values_ == nullptr && only_value_ == kNoValue && entry.count == 1 &&
      entry.value != kNoValue) {
    only_value_ = entry.value;
    return;
  }
  if (auto& [buckets, few] = values(); buckets.empty() && few.size() < kMostKeptExactly) {
    few.push_back(entry);
    return;
  }
  add_to_bucket(entry);
  forget_exact_values();
}

void Histogram::forget_exact_values() {
  for (const Entry& earlier : std::exchange(values().few, {})) {
    add_to_bucket(earlier);
  }
}

void Histogram::merge(const Histogram& other) {
  count_ += other.count_;
  for (const Entry& entry : other.entries()) {
    other.own_buckets().empty() ? add_outside(entry) : add_to_bucket(entry);
  }
  if (!own_buckets().empty()) {
    forget_exact_values();
  }
}

void Histogram::add_to_bucket(Entry entry) {
  std::vector<uint64_t>& buckets = values().buckets;
  const uint32_t bucket = shim_bucket_of(static_cast<uint64_t>(entry.value), bits_);
  if (buckets.empty() || bucket < first_bucket_) {
    buckets.insert(buckets.begin(), buckets.empty() ? 1 : first_bucket_ - bucket, 0);
    first_bucket_ = bucket;
  }
  buckets.resize(std::max<size_t>(buckets.size(), bucket - first_bucket_ + 1));
  buckets[bucket - first_bucket_] += entry.count;
}

std::vector<Histogram::Entry> Histogram::entries() const {
  if (values_ == nullptr) {
    return std::vector<Entry>(only_value_ != kNoValue ? 1 : 0, {only_value_, 1});
  }
  const std::vector<uint64_t>& buckets = values_->buckets;
  std::vector<Entry> sorted = values_->few;
  std::ranges::sort(sorted, {}, [](Entry entry) { return std::pair(entry.value, entry.count); });
  for (uint32_t place = 0; place < buckets.size(); ++place) {
    if (buckets[place] != 0) {
      sorted.push_back(
          {static_cast<int64_t>(shim_bucket_middle(first_bucket_ + place, bits_)), buckets[place]});
    }
  }
  return sorted;
}

int64_t Histogram::percentile(uint64_t percent) const {
  const uint64_t rank = (count_ * percent + 99) / 100;
  uint64_t seen = 0;
  for (const Entry& entry : entries()) {
    seen += entry.count;
    if (seen >= rank) {
      return entry.value;
    }
  }
  return 0;
}

int64_t Histogram::deviation() const {
  const std::vector<Entry> all = entries();
  const auto mean_of = [&](auto figure) {
    double sum = 0;
    for (const Entry& entry : all) {
      sum += figure(static_cast<double>(entry.value)) * static_cast<double>(entry.count);
    }
    return count_ == 0 ? 0 : sum / static_cast<double>(count_);
  };
  const double mean = mean_of([](double value) { return value; });
  return std::llround(
      std::sqrt(mean_of([mean](double value) { return (value - mean) * (value - mean); })));
}

std::vector<Histogram::Bin> Histogram::bins(uint32_t bits) const {
  std::vector<Bin> filled;
  for (const Entry& entry : entries()) {
    const auto value = static_cast<uint64_t>(entry.value);
    if (filled.empty() || value >= filled.back().to) {
      const uint64_t width = std::max<uint64_t>(std::bit_floor(value) >> bits, 1);
      filled.push_back({value - value % width, value - value % width + width, 0});
    }
    filled.back().count += entry.count;
  }
  return filled;
}

}  // namespace trace_analyzer
