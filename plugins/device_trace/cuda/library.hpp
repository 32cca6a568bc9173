// The activity functions of the CUPTI that the adapter loaded, which the plugin does not link.
#pragma once

#include <cupti.h>

#include <shim/support/loaded_library.hpp>

namespace device_trace::cuda {

// Making one throws if a function is missing.
struct Cupti {
  // Throws an error that names `what`.
  void require(CUptiResult result, const char* what) const {
    if (result != CUPTI_SUCCESS) {
      const char* name = "an unknown error";
      SHIM_FUNCTION_IN(library, cuptiGetResultString)(result, &name);
      throw std::runtime_error(std::string("CUPTI cannot ") + what + ": " + name);
    }
  }

  void* library;  // from dlopen
  decltype(&cuptiActivityRegisterTimestampCallback) set_clock =
      SHIM_FUNCTION_IN(library, cuptiActivityRegisterTimestampCallback);
  decltype(&cuptiActivityRegisterCallbacks) set_buffer_callbacks =
      SHIM_FUNCTION_IN(library, cuptiActivityRegisterCallbacks);
  decltype(&cuptiActivityEnable) enable = SHIM_FUNCTION_IN(library, cuptiActivityEnable);
  decltype(&cuptiActivityFlushAll) flush = SHIM_FUNCTION_IN(library, cuptiActivityFlushAll);
  decltype(&cuptiActivityGetNextRecord) next_record =
      SHIM_FUNCTION_IN(library, cuptiActivityGetNextRecord);
  decltype(&cuptiActivityGetNumDroppedRecords) take_dropped =
      SHIM_FUNCTION_IN(library, cuptiActivityGetNumDroppedRecords);
};

}  // namespace device_trace::cuda
