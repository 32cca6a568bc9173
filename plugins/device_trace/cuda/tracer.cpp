#include "tracer.hpp"

#include <shim/cuda.h>

#include "session.hpp"

namespace device_trace::cuda {
namespace {

uint32_t correlation_of(const shim::AnyCall& call) {
  return static_cast<const CUpti_CallbackData*>(shim_cuda_callback_data(&call.raw()))
      ->correlationId;
}

bool has_succeeded(const shim::AnyCall& call) { return call.result().integer() == 0; }

bool holds(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

}  // namespace

// Records come long after their calls, so the launches of a stopped profiler must be known too.
Tracer::Tracer(shim::Host& host, Selection& selection)
    : host_(host),
      selection_(selection),
      is_recording_(!selection.waits_for_program()),
      latest_launch_(host) {
  if (!host.setting<bool>("cuda")) {
    return;
  }
  host.for_each_function(
      {SHIM_CUDA_API, ""},
      [this](const shim_function& function, uint32_t) { return hooks_for(function); },
      SHIM_RUN_WHILE_STOPPED);
}

shim_hooks Tracer::hooks_for(const shim_function& function) {
  const std::string_view name = function.name;
  if (name == SHIM_CUDA_LOAD_CUPTI) {
    return host_.hooks(shim::NoHook{}, [this](const shim::AnyCall& call) {
      if (const int64_t library = call.result().integer().value_or(0); library != 0) {
        start_session(reinterpret_cast<void*>(library));
      }
    });
  }
  if (name == SHIM_CUDA_YIELD_CUPTI) {
    return host_.hooks(shim::NoHook{}, [this](const shim::AnyCall&) {
      if (const Session* session = session_) {
        session->yield();
      }
    });
  }
  if (function.kind == SHIM_KIND_COMPUTE || function.kind == SHIM_KIND_COPY) {
    return launch_hooks(function);
  }
  if (holds(name, "StreamBeginCapture") || holds(name, "StreamEndCapture")) {
    return capture_hooks(holds(name, "Begin"));
  }
  // While the context's records can still be completed.
  if (name == "cudaDeviceReset" || name == "cuCtxDestroy" || name == "cuDevicePrimaryCtxReset") {
    const auto flush = [this](const shim::AnyCall&) {
      if (const Session* session = session_) {
        session->flush();
      }
    };
    return host_.hooks(flush, shim::NoHook{});
  }
  if (selection_.waits_for_program() &&
      (name.ends_with("ProfilerStart") || name.ends_with("ProfilerStop"))) {
    return host_.hooks(shim::NoHook{}, [this, starts = name.ends_with("Start")](const auto&) {
      host_.extension<shim_control>(SHIM_EXTENSION_CONTROL)->set_recording(host_.raw(), starts);
    });
  }
  return {};
}

void Tracer::start_session(void* library) {
  try {
    auto* session = new Session(host_, selection_, is_recording_);
    session->start(library);
    session_ = session;
  } catch (const std::runtime_error& error) {
    const std::string message = std::string("CUDA's device work is not traced: ") + error.what();
    shim::capture_of(host_).warn(host_.raw(), message.c_str());
  }
}

shim_hooks Tracer::launch_hooks(const shim_function& function) {
  const bool is_blocking = function.kind == SHIM_KIND_COPY && !holds(function.name, "Async");
  const auto enter = [this, is_blocking, is_kernel = holds(function.name, "Kernel"),
                      &capture = shim::capture_of(host_)](const shim::AnyCall& call) {
    Session* session = session_;
    if (session == nullptr) {
      return;
    }
    const bool is_recording = is_recording_;
    const Launch launch{
        .correlation = correlation_of(call),
        .is_blocking = is_blocking,
        .is_kernel = is_kernel,
        .flow = is_recording ? shim_start_flow(&call.raw(), capture.flow_ids(host_.raw(), 1)) : 0};
    session->launches().add(launch, call.function().kind, is_recording);
    // Into a graph that is being captured, it is not launched yet.
    call.slot<bool>() = open_captures_ == 0;
    latest_launch_.of(call) = launch.correlation;
  };
  const bool knows_bytes = function.kind == SHIM_KIND_COPY && !holds(function.name, "3D");
  return host_.hooks(enter, [this, knows_bytes](const shim::AnyCall& call) {
    // If it made a launching call of its own, the record is that one's.
    if (Session* session = session_; session != nullptr && call.slot<bool>() &&
                                     has_succeeded(call) &&
                                     !(knows_bytes && call.fact("bytes") == 0) &&
                                     latest_launch_.of(call) == correlation_of(call)) {
      session->launches().await_record(correlation_of(call));
    }
  });
}

// A capture that has gone wrong is still ended, by a call that fails.
shim_hooks Tracer::capture_hooks(bool begins) {
  return host_.hooks(shim::NoHook{}, [this, begins](const shim::AnyCall& call) {
    if (begins ? has_succeeded(call) : open_captures_ > 0) {
      open_captures_ += begins ? 1 : -1;
    }
  });
}

void Tracer::recording_changed(bool recording) {
  is_recording_ = recording;
  // The summary of a window follows at once.
  if (const Session* session = session_; session != nullptr && !recording) {
    session->hasten();
  }
}

void Tracer::finish() const {
  if (Session* session = session_) {
    session->finish();
  }
}

}  // namespace device_trace::cuda
