// The names that a just-in-time compiler gives its code, in /tmp/perf-PID.map.
#pragma once

#include <map>

#include "capture/reader/stack_table.hpp"

namespace shim::symbols {

class PerfMap {
 public:
  // Lines of "START SIZE NAME". Others are passed over, and a later one goes before an earlier.
  explicit PerfMap(std::string text = "");

  // Empty if there is no such file. Throws an Error if it is not ours, or was last written outside
  // the two times: anybody may write to that folder, and process ids come round again.
  static PerfMap read(const Path& path, int64_t from_unix_ns, int64_t to_unix_ns);

  // Empty if no line has the address.
  SourcePlaces at(uint64_t address) const;

 private:
  struct Code {
    uint64_t end;
    size_t name_start;
    size_t name_bytes;
  };

  void add(uint64_t start, Code code);

  std::string text_;
  std::map<uint64_t, Code> by_start_;
};

}  // namespace shim::symbols
