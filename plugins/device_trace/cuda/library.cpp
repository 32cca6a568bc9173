#include "library.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace device_trace::cuda {
namespace {

void* address_of(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return address;
}

}  // namespace

#define FIND(name) reinterpret_cast<decltype(&(name))>(address_of(library, #name))

Cupti::Cupti(void* library)
    : set_clock(FIND(cuptiActivityRegisterTimestampCallback)),
      set_buffer_callbacks(FIND(cuptiActivityRegisterCallbacks)),
      enable(FIND(cuptiActivityEnable)),
      flush(FIND(cuptiActivityFlushAll)),
      next_record(FIND(cuptiActivityGetNextRecord)),
      take_dropped(FIND(cuptiActivityGetNumDroppedRecords)),
      result_name(FIND(cuptiGetResultString)) {}

void Cupti::require(CUptiResult result, const char* what) const {
  if (result != CUPTI_SUCCESS) {
    const char* name = "an unknown error";
    result_name(result, &name);
    throw std::runtime_error(std::string("CUPTI cannot ") + what + ": " + name);
  }
}

}  // namespace device_trace::cuda
