// What a job moves besides its messages: through the files that its ranks share, and in
// collectives.
#pragma once

#include <map>
#include <shim/run.hpp>
#include <shim/saving.hpp>
#include <string_view>
#include <tuple>

#include "host/job_file_calls.hpp"

namespace trace_analyzer {

class JobVolumes {
 public:
  void add_file_call(const shim_event& call, int64_t polls_ns);
  void add_if_collective(const shim_name& function, const shim_message& message);
  void merge(JobVolumes&& other);

  void note(const shim::Report& report, uint32_t flags) const;
  void add_tables(const shim::Report& report, size_t rank_count, uint32_t flags) const;

 private:
  struct Volume {
    void merge(const Volume& other);

    uint64_t calls = 0;
    uint64_t non_blocking_calls = 0;
    uint64_t bytes = 0;
    std::map<int32_t, int64_t> ns_by_rank;
  };

  // The file, the direction and the manner.
  using FileUse = std::tuple<std::string_view, std::string_view, std::string_view>;

  void note_files(const shim::Report& report, uint32_t flags) const;

  JobFileCalls file_calls_;
  std::map<FileUse, Volume> files_;
  std::map<const char*, Volume> collectives_;  // by function

  SHIM_SAVED_EXCEPT((file_calls_), files_, collectives_);
};

}  // namespace trace_analyzer
