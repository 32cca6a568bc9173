// The activity functions of the CUPTI that the adapter loaded, which the plugin does not link.
#pragma once

#include <cupti.h>

namespace device_trace::cuda {

struct Cupti {
  // Takes a handle from dlopen. Throws if a function is missing.
  explicit Cupti(void* library);

  // Throws an error that names `what`.
  void require(CUptiResult result, const char* what) const;

  decltype(&cuptiActivityRegisterTimestampCallback) set_clock;
  decltype(&cuptiActivityRegisterCallbacks) set_buffer_callbacks;
  decltype(&cuptiActivityEnable) enable;
  decltype(&cuptiActivityFlushAll) flush;
  decltype(&cuptiActivityGetNextRecord) next_record;
  decltype(&cuptiActivityGetNumDroppedRecords) take_dropped;
  decltype(&cuptiGetResultString) result_name;
};

}  // namespace device_trace::cuda
