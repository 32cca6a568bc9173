#include "profiler/profiler_api.hpp"

#include <shim/device.h>

#include <cstdlib>
#include <shim/run.hpp>

#include "profiler/trace_buffer.hpp"

namespace gaudi {
namespace {

class LatestTrace {
 public:
  LatestTrace(synTraceType type, synDeviceId device) : type_(type), device_(device_name(device)) {}

  bool exists() const { return window_ != 0 || to_ns_ >= 0; }

  void look_for_marks(const shim_event& event) {
    const std::string_view name = event.type == SHIM_EVENT_SPAN ? event.name->name : "";
    if (name == kHostTraceMark && includes_host(type_)) {
      const bool is_own =
          type_ == synTraceAll && shim::text_attribute(event, kKeyDevice) == device_;
      if (has_own_ && !is_own) {
        return;
      }
      has_own_ = is_own;
      from_ns_ = event.start_ns;
      to_ns_ = event.start_ns + event.duration_ns;
    } else if (name == kDeviceTraceMark && includes_device(type_) &&
               event.track->device == device_) {
      window_ = shim::number_attribute(event, SHIM_KEY_WINDOW);
    }
  }

  bool holds(const shim_event& event) const {
    if ((event.track->flags & SHIM_TRACK_DEVICE) == 0) {
      return event.type == SHIM_EVENT_CALL && event.start_ns >= from_ns_ &&
             (event.flags & SHIM_EVENT_UNFINISHED) == 0 &&
             event.start_ns + event.duration_ns <= to_ns_;
    }
    const bool is_hardware =
        (event.track->flags & SHIM_TRACK_WORK) != 0 || event.type == SHIM_EVENT_COUNTER;
    return is_hardware && window_ != 0 && shim::number_attribute(event, SHIM_KEY_WINDOW) == window_;
  }

 private:
  synTraceType type_;
  std::string device_;
  int64_t window_ = 0;
  bool has_own_ = false;  // a host trace that was made with this device
  int64_t from_ns_ = 0;
  int64_t to_ns_ = -1;
};

synStatus fetch(const shim::Host& host, const GetTrace& call) {
  const auto& args = call.args();
  const shim_control& control = *host.extension<shim_control>(SHIM_EXTENSION_CONTROL);
  const auto read = [&](auto step, void* data) { control.read_own_events(host.raw(), step, data); };
  LatestTrace trace(args.type, args.device);
  shim::visit_events(read, [&](const shim_event& event) { trace.look_for_marks(event); });
  if (!trace.exists()) {
    host.log("synProfilerGetTrace: no synProfilerStart and synProfilerStop have made that trace");
    return synFail;
  }
  if (wants_files(call) && !control.process_quietly(host.raw())) {
    return synFail;
  }
  if (args.size == nullptr) {
    return synSuccess;
  }
  TraceBuffer buffer;
  shim::visit_events(read, [&](const shim_event& event) {
    if (trace.holds(event)) {
      buffer.add(event);
    }
  });
  const size_t capacity = std::exchange(*args.size, buffer.bytes());
  if (args.entry_count != nullptr) {
    *args.entry_count = buffer.event_count();
  }
  if (args.buffer != nullptr) {
    if (capacity < buffer.bytes()) {
      return synInvalidArgument;
    }
    buffer.copy_to(static_cast<char*>(args.buffer));
  }
  return synSuccess;
}

}  // namespace

bool wants_files(const GetTrace& call) {
  const char* also = secure_getenv("HABANA_PROFILE_WRITE_HLTV");
  return call.args().format == synTraceFormatTEF &&
         (call.args().size == nullptr ||
          (call.args().buffer != nullptr && also != nullptr && std::string_view(also) == "1"));
}

void answer(const shim::Host& host, GetTrace& call) {
  if (call.result() == synUnsupported) {
    const shim::Uncancellable uncancellable;
    call.result() = fetch(host, call);
  }
}

}  // namespace gaudi
