#include "profiler/synapse_control.hpp"

#include "profiler/profiler_api.hpp"

namespace gaudi {

namespace api = shim::synapse;

// The vendor's library has other signatures, and a profiler of its own; its calls are only timed.
template <class Function, class Enter, class Exit>
void SynapseControl::around(Enter enter, Exit exit) {
  const shim_hooks hooks = host_.hooks<shim::Call<Function>>(enter, exit);
  host_.for_each_function(
      {Function::shim_api, Function::shim_name},
      [hooks](const shim_function& function, uint32_t) {
        return function.signature == Function::shim_signature ? hooks : shim_hooks{};
      },
      SHIM_RUN_WHILE_STOPPED);
}

SynapseControl::SynapseControl(shim::Host& host, bool controls_recording)
    : host_(host), controls_recording_(controls_recording) {
  const auto answer_with = [this](bool (SynapseControl::*act)(synDeviceId, synTraceType)) {
    return [this, act](auto& call) {
      if (includes_host(call.args().type) && is_open_to_plugins(call.result())) {
        const std::lock_guard lock(mutex_);
        call.result() = (this->*act)(call.args().device, call.args().type) ? synSuccess : synFail;
      }
    };
  };
  around<api::synProfilerStart>(shim::NoHook{}, answer_with(&SynapseControl::start));
  around<api::synProfilerStop>(shim::NoHook{}, answer_with(&SynapseControl::stop));
  around<api::synProfilerGetTrace>(
      [this](const GetTrace& call) {
        const std::lock_guard lock(mutex_);
        if (has_trace_ && includes_host(call.args().type) && wants_files(call)) {
          writer().instant(shim::name_id(host_, kRequestMark));
        }
      },
      [this](GetTrace& call) {
        if (includes_host(call.args().type)) {
          answer(host_, call);
        }
      });
}

const shim::Writer& SynapseControl::writer() { return writer_ ? *writer_ : writer_.emplace(host_); }

bool SynapseControl::start(synDeviceId device, synTraceType type) {
  if ((type == synTraceHost && !start_ticks_.empty()) ||
      !start_ticks_.try_emplace(device, writer().now()).second) {
    return false;
  }
  if (controls_recording_) {
    host_.extension<shim_control>(SHIM_EXTENSION_CONTROL)->set_recording(host_.raw(), true);
  }
  return true;
}

bool SynapseControl::stop(synDeviceId device, synTraceType type) {
  auto started = start_ticks_.find(device);
  started = started == start_ticks_.end() && type == synTraceHost ? start_ticks_.begin() : started;
  if (started == start_ticks_.end()) {
    return false;
  }
  if (controls_recording_ && start_ticks_.size() == 1) {
    host_.extension<shim_control>(SHIM_EXTENSION_CONTROL)->set_recording(host_.raw(), false);
  }
  if (writer().span(shim::name_id(host_, kHostTraceMark), started->second, writer().now(),
                    shim::name_id(host_, "Traces"))) {
    writer().attribute(shim::name_id(host_, kKeyDevice), device_name(device).c_str());
  }
  start_ticks_.erase(started);
  has_trace_ = true;
  return true;
}

}  // namespace gaudi
