// Input and output, by file and direction.
#pragma once

#include <array>
#include <map>
#include <shim/run.hpp>

#include "host/call_facts.hpp"
#include "tools/histogram.hpp"

namespace trace_analyzer {

// What a function does to its file.
enum class Access { kRead, kWrite, kBufferedRead, kBufferedWrite, kFlush, kSync, kOther };

Access access_of(const shim_name& function);

class FileTable {
 public:
  void add(const shim_event& event, const CallFacts& facts, Access access);
  void report(const shim::Report& report, size_t most_rows) const;

 private:
  struct Row {
    const char* file = nullptr;  // null for all files
    const char* direction = nullptr;
    uint64_t errors = 0;
    uint64_t bytes = 0;
    int64_t total_ns = 0;
    Histogram sizes{0};

    double bytes_per_s() const;
    void report_json(const shim::Report& report) const;
  };

  static void print(const shim::Report& report, std::span<const Row*> rows);

  std::map<std::pair<const char*, size_t>, Row> rows_;
  std::array<Row, 3> directions_;
};

}  // namespace trace_analyzer
