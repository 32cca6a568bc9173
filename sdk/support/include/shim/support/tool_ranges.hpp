// The ranges that a program pushes and pops on a thread, or starts and stops anywhere.
#pragma once

#include <algorithm>
#include <atomic>
#include <shim/support/tool.hpp>
#include <string_view>

namespace shim::written {

// What host->named takes for an API's ranges: those that nest, and marks and FreeRanges.
constexpr shim_function pushed_ranges_of(const char* api) {
  return describe(api, "", SHIM_KIND_UNKNOWN, kNoWords, SHIM_TRAIT_RANGE);
}
constexpr shim_function free_ranges_of(const char* api) {
  return describe(api, "", SHIM_KIND_UNKNOWN, kOnlySince, SHIM_TRAIT_RANGE);
}

constexpr const char* kUnnamedRange = "(unnamed)";

struct PushedRange : OpenCall {
  std::string_view domain;  // each has a stack of its own
};

inline void push_range(std::string_view domain, shim_binding* binding, Words words = {}) {
  begin_call(open_calls<PushedRange>(), {{binding, words}, domain});
}

// Calls must nest, so the ranges of other domains that began inside this one are cut in two.
inline void pop_range(std::string_view domain) {
  std::vector<PushedRange>& ranges = open_calls<PushedRange>();
  const auto popped =
      std::ranges::find(ranges.rbegin(), ranges.rend(), domain, &PushedRange::domain);
  if (popped != ranges.rend()) {
    std::for_each(ranges.rbegin(), popped + 1, [](PushedRange& range) { range.exit(); });
    const auto inner = ranges.erase(popped.base() - 1);
    std::for_each(inner, ranges.end(), [](PushedRange& range) { range.enter(); });
  }
}

// Ranges that go by an id, which any thread may use. An id that is not in use is ignored.
class FreeRanges {
 public:
  // Returns 0 if there is no room.
  uint32_t create(shim_binding* binding) {
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
      const uint32_t id = ++latest_id_;
      Range& range = ranges_[id % ranges_.size()];
      if (uint32_t unused = 0; id != 0 && range.id.compare_exchange_strong(unused, id)) {
        range.binding = binding;
        range.since = 0;
        return id;
      }
    }
    if (!has_warned_.exchange(true)) {
      host->warn("about 16384 ranges were started and not ended; further ones are not recorded");
    }
    return 0;
  }

  // It leaves a mark, for the case that it never ends.
  void start(uint64_t id) {
    if (Range* range = find(id)) {
      report(*range->binding, {0});
      range->since = static_cast<int64_t>(host->now());
    }
  }

  void stop(uint64_t id) {
    Range* range = find(id);
    if (const int64_t since = range != nullptr ? range->since.exchange(0) : 0; since != 0) {
      report(*range->binding, {since});
    }
  }

  void destroy(uint64_t id) {
    if (Range* range = find(id)) {
      range->id = 0;
    }
  }

  // For a range that runs only once.
  uint32_t begin(shim_binding* binding) {
    const uint32_t id = create(binding);
    start(id);
    return id;
  }

  void end(uint64_t id) {
    stop(id);
    destroy(id);
  }

 private:
  static constexpr int kMostAttempts = 256;

  struct Range {
    std::atomic<uint32_t> id = 0;
    std::atomic<int64_t> since = 0;
    shim_binding* binding = nullptr;
  };

  Range* find(uint64_t id) {
    Range& range = ranges_[id % ranges_.size()];
    return id != 0 && range.id == id ? &range : nullptr;
  }

  std::array<Range, 16384> ranges_{};
  std::atomic<uint32_t> latest_id_ = 0;
  std::atomic<bool> has_warned_ = false;
};

}  // namespace shim::written
