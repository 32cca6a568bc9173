// Holding reports against each other, and telling whether one came from the run's cache.
#pragma once

#include <algorithm>

#include "capture/reader/run_cache.hpp"
#include "support/profile.hpp"

namespace shim::test {

// Shows only the place where they first differ.
inline void check_same(const std::string& text, const std::string& expected) {
  const auto same =
      static_cast<size_t>(std::ranges::mismatch(expected, text).in1 - expected.begin());
  const size_t from = same - std::min<size_t>(same, 400);
  REQUIRE_FALSE(expected.empty());
  CHECK(text.substr(from, 600) == expected.substr(from, 600));
}

// With their times. A report that finds nothing there writes a file, so this then changes.
inline Strings cached_files(const Path& run) {
  Strings files;
  for (const Path& path : list_directory(run / kCacheName, "")) {
    files.push_back(format("{} {}", path.filename().string(),
                           last_write_time(path).time_since_epoch().count()));
  }
  return files;
}

}  // namespace shim::test
