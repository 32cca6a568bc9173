// The latest calls that gave a device work, by CUPTI's correlation id. Any thread may use it.
#pragma once

#include <shim/held_events.h>

#include <deque>
#include <mutex>
#include <shim/host.hpp>

#include "selection.hpp"

namespace device_trace::cuda {

struct Launch {
  uint32_t correlation = 0;
  bool is_traced = false;
  bool is_blocking = false;
  bool is_awaited = false;  // its call has succeeded, and its record is still to come
  bool is_kernel = false;   // a graph or a copy may be empty, and then has no record
  bool has_record = false;
  int64_t number = 0;  // 0 for work with no known call
  int64_t window = 0;
  uint64_t flow = 0;
};

class Launches {
 public:
  Launches(const shim::Host& host, Selection& selection)
      : host_(host),
        held_(*host.extension<shim_held_events>(SHIM_EXTENSION_HELD_EVENTS)),
        selection_(selection) {}

  // Counts the call, and keeps it whether or not it is selected.
  void add(Launch launch, uint32_t kind, bool is_recording);
  void await_record(uint32_t correlation);

  // The launch of a record. Work with no known call is traced if the launch before it is.
  Launch claim(uint32_t correlation, bool is_lone_kernel, bool is_recording);

  // So many records will not come, and are counted as lost already.
  void excuse(uint64_t records);

  void await_only_kernels();

  // Awaits no more records. Returns how many were still awaited.
  uint64_t give_up();

 private:
  // The first that is not earlier.
  std::deque<Launch>::iterator place_of(uint32_t correlation);
  void set_awaited(Launch& launch, bool is_awaited);
  void tell_held();

  const shim::Host& host_;
  const shim_held_events& held_;
  Selection& selection_;
  std::mutex mutex_;
  std::deque<Launch> launches_;  // in order of their ids
  Selection::Count count_;
  int64_t latest_number_ = 0;
  uint64_t forgotten_kernels_ = 0;  // that are still awaited
  uint64_t awaited_ = 0;            // with those
  uint64_t excused_ = 0;
  uint64_t held_count_ = 0;
};

}  // namespace device_trace::cuda
