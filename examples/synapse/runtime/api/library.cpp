// The library's start and end, its settings, and its tie to Shim.
#include <pthread.h>
#include <shim/source.h>

#include <filesystem>

#include "core/settings.hpp"
#include "core/state.hpp"

using namespace synapse;

namespace {

__attribute__((constructor)) void on_load() {
  pthread_atfork(nullptr, nullptr, forget_state_after_fork);
  // So that a call before synInitialize is explained too.
  guarded(read_settings_from_environment, "at load");
  if (Dl_info self{}; shim_is_requested() && dladdr(&log_setting, &self) != 0) {
    std::error_code ignored;
    shim_connect(
        std::filesystem::canonical(self.dli_fname, ignored).replace_filename("libshim.so").c_str());
  }
}

void check_trace(synTraceType type, synDeviceId device) {
  const Locked state;
  require(type >= synTraceAll && type < synTraceTypeSize, "{} is not a trace type",
          static_cast<int>(type));
  if (type != synTraceHost) {
    state->device(device);
  }
}

}  // namespace

synStatus synInitialize() {
  return guarded([] {
    if (is_initialized()) {
      fail(synObjectAlreadyInitialized, "the library is already initialized");
    }
    read_settings_from_environment();
    install_state(std::make_unique<State>());
  });
}

synStatus synDestroy() {
  return guarded([] { take_state(); });
}

synStatus synDriverGetVersion(char* version, int capacity) {
  return guarded([&] { copy_text(SHIM_VERSION, version, std::max(capacity, 0)); });
}

synStatus synConfigurationSet(const char* name, const char* value) {
  return guarded([&] {
    const Locked state;
    setting_named(&given(name, "name")).set(&given(value, "value"));
  });
}

synStatus synConfigurationGet(const char* name, char* value, uint64_t capacity) {
  return guarded([&] {
    const Locked state;
    copy_text(std::to_string(setting_named(&given(name, "name")).value), value, capacity);
  });
}

// These log nothing for sound arguments, since a plugin may yet make the call succeed.

synStatus synProfilerStart(synTraceType type, synDeviceId device) {
  return guarded([&] {
    check_trace(type, device);
    return synUnsupported;
  });
}

synStatus synProfilerStop(synTraceType type, synDeviceId device) {
  return guarded([&] {
    check_trace(type, device);
    return synUnsupported;
  });
}

synStatus synProfilerGetTrace(synTraceType type, synDeviceId device, synTraceFormat format, void*,
                              size_t*, size_t*) {
  return guarded([&] {
    check_trace(type, device);
    require(format == synTraceFormatTEF, "{} is not a trace format", static_cast<int>(format));
    return synUnsupported;
  });
}
