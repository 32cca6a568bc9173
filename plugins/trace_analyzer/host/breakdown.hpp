// The functions that a range or a thread spent its time in.
#pragma once

#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <unordered_map>

namespace trace_analyzer {

class Breakdown {
 public:
  void add(const shim_name& function, uint64_t calls, int64_t time_ns);
  void merge(const Breakdown& other);

  // Cells of the open row.
  void report(const shim::Report& report, int64_t whole_ns) const;

 private:
  struct Part {
    const shim_name* function = nullptr;
    uint64_t calls = 0;
    int64_t total_ns = 0;
  };

  std::vector<Part> longest_first() const;

  // The first two, as in "read 71%, write 20%".
  std::string describe(int64_t whole_ns) const;

  std::unordered_map<const shim_name*, Part> parts_;

  SHIM_SAVED(parts_);
};

}  // namespace trace_analyzer
