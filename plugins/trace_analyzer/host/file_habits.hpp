// Ways of using files that waste time.
#pragma once

#include <map>
#include <shim/saving.hpp>
#include <unordered_map>

#include "advice.hpp"
#include "host/files.hpp"
#include "host/times.hpp"
#include "tools/intervals.hpp"

namespace trace_analyzer {

class FileHabits {
 public:
  void add(const shim_event& event, const CallFacts& facts, Access access);
  void merge(FileHabits&& other);

  // Ranks run side by side, so the time at stake is that of one of `rank_count`.
  void advise(Advice& advice, uint32_t rank_count) const;

  // One thread's calls.
  struct Stretch {
    void merge(const Stretch& other);

    Interval extent{INT64_MAX, INT64_MIN};
    int64_t time_ns = 0;
  };

  // Some calls on one file.
  struct Tally {
    void merge(const Tally& other);

    std::unordered_map<const shim_track*, Stretch> threads;
    uint64_t stalls = 0;  // calls that were far slower than a system call is
    int64_t stalled_ns = 0;
    uint64_t calls = 0;
    uint64_t bytes = 0;
    int64_t time_ns = 0;
    std::map<uint32_t, int64_t> collective_ns;  // that part of the time, by process
    const shim_name* function = nullptr;        // this and the rest are of the first
    const shim_name* range = nullptr;
    int64_t start_ns = 0;
    uint32_t process = UINT32_MAX;
  };

  struct File {
    void merge(const File& other);

    bool is_stream = false;
    bool carries_messages = false;
    uint32_t process = 0;  // whose buffer it is
    Tally tiny_reads;
    Tally tiny_writes;
    Tally syncs;
    uint64_t buffered_bytes = 0;  // since the last flush
    uint64_t unsynced_bytes = 0;
  };

 private:
  void add_failed_lookup(const shim_event& event, const CallFacts& facts);
  File& habits_of(const char* file);

  std::unordered_map<const char*, File> files_;
  std::array<std::pair<const char*, File*>, 2> latest_{};  // a loop often copies between two
  Tally failed_lookups_;
  std::unordered_map<const char*, uint64_t> missing_files_;
  ProgramsOwn programs_own_;

  SHIM_SAVED_EXCEPT((latest_, programs_own_), files_, failed_lookups_, missing_files_);
};

}  // namespace trace_analyzer
