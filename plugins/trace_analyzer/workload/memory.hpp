// The peak of each device's memory in one process, and who held it.
#pragma once

#include <map>
#include <optional>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <vector>

#include "tools/merging.hpp"

namespace trace_analyzer::workload {

struct MemoryPeak {
  // An empty name is none.
  struct Holder {
    std::string_view name;
    std::string_view range;
    int64_t bytes = 0;
    uint64_t blocks = 0;
  };

  const shim_process* process;
  std::string_view device;
  int64_t bytes = 0;
  int64_t at_ns = 0;
  std::optional<int64_t> reserved_bytes{};
  std::optional<int64_t> earlier_bytes{};  // unknown if the trace lacks releases
  std::vector<Holder> holders{};           // the largest first
};

class Memory {
 public:
  void add(const shim_event& instant);
  // A call that has ended owns what its thread allocated meanwhile.
  void add_operator(const shim_event& call);
  void add_range(const shim_event& call);

  std::vector<MemoryPeak> peaks() const;

 private:
  struct Change {
    int64_t at_ns;
    const char* device = "";
    int64_t address = 0;
    int64_t bytes = 0;
    int64_t in_use_bytes = -1;
    int64_t reserved_bytes = -1;
    const char* outermost_operator = "";
    const char* innermost_range = "";
  };

  MemoryPeak peak_of(std::vector<const Change*>& changes) const;
  std::span<Change> changes_within(const shim_event& call);

  const shim_process* process_ = nullptr;
  ByTrack<std::vector<Change>> threads_;

  SHIM_SAVED(process_, threads_);
};

// Adds to the open section.
void report_memory(const shim::Report& report, std::vector<MemoryPeak> peaks);

}  // namespace trace_analyzer::workload
