// The latest calls that gave a device work, by CUPTI's correlation id. Any thread may use it.
#pragma once

#include <deque>
#include <mutex>

#include "selection.hpp"

namespace device_trace::cuda {

struct Launch {
  uint32_t correlation = 0;
  bool is_traced = false;
  bool is_blocking = false;
  bool is_awaited = false;  // it is a kernel that is sure to get a record
  bool has_record = false;
  int64_t number = 0;  // 0 for work with no known call
  int64_t window = 0;
  uint64_t flow = 0;
};

class Launches {
 public:
  explicit Launches(Selection& selection) : selection_(selection) {}

  // Counts the call, and keeps it whether or not it is selected.
  void add(Launch launch, uint32_t kind, bool is_recording);
  void await_record(uint32_t correlation);

  // The launch of a record. Work with no known call is traced if the launch before it is.
  Launch claim(uint32_t correlation, bool is_lone_kernel, bool is_recording);

  // The traced kernels that have had no record.
  uint64_t missing();

 private:
  // The first that is not earlier.
  std::deque<Launch>::iterator place_of(uint32_t correlation);

  Selection& selection_;
  std::mutex mutex_;
  std::deque<Launch> launches_;  // in order of their ids
  Selection::Count count_;
  int64_t latest_number_ = 0;
  uint64_t forgotten_without_record_ = 0;
};

}  // namespace device_trace::cuda
