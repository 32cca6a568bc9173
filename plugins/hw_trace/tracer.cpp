#include "tracer.hpp"

#include <synapse_reference.h>
#include <unistd.h>

#include <numeric>

#include "model/files.hpp"
#include "model/recipe_json.hpp"
#include "profiler/profiler_api.hpp"
#include "profiler/trace_files.hpp"

namespace hw_trace {
namespace {

namespace api = shim::synapse;
using gaudi::after_success;
using gaudi::Copy;

Copy copy_of(synDmaDir direction) {
  if (direction == DRAM_TO_DRAM) {
    return Copy::kWithinDevice;
  }
  return direction == HOST_TO_DRAM ? Copy::kToDevice : Copy::kToHost;
}

const char* name_of(synStreamType type) {
  constexpr std::array kNames{"To host", "To device", "Within device", "Compute", "Network"};
  return type < kNames.size() ? kNames.at(type) : "Other";
}

}  // namespace

Tracer::Tracer(shim::Host& host)
    : host_(host),
      settings_(host),
      extras_{host.setting<bool>("parseOptions.addDataFlow"),
              host.setting<bool>("parseOptions.addMemoryReuse"),
              host.setting<bool>("parseOptions.addFuserMetadata")},
      draws_enqueues_(host.setting<bool>("parseOptions.addEnqueuesFlow")),
      chips_(host.setting<std::string>("generalOptions.arch"),
             host.setting<std::string>("generalOptions.chipFile")),
      graphs_(host, mutex_, chips_, [this](synRecipeHandle handle, auto recipe) {
        state().recipes[handle] = {std::move(recipe), nullptr};
      }) {
  watch_devices();
  watch_streams();
  watch_submissions();
  watch_waits();
  watch_profiler_calls();
}

void Tracer::restart_after_fork() {
  // Another thread may have been changing them, so they are abandoned and not destroyed.
  new (&mutex_) std::mutex();
  new (&submitted_) std::condition_variable();
  new (&state_) std::optional<State>();
  graphs_.restart_after_fork();
}

void Tracer::finish() {
  const std::lock_guard lock(mutex_);
  if (state_) {
    for (const auto& [device, traces] : state_->devices) {
      state_->simulator.stop_waiting(device);
      traces.finish();
    }
    flush_monitors(INT64_MAX);
  }
}

void Tracer::flush_monitors(int64_t horizon_ns) {
  // A job that waits for other ranks holds its window too, and has more to measure.
  std::erase_if(state().windows.unflushed, [horizon_ns](const std::shared_ptr<Window>& window) {
    return !window->flush(horizon_ns) && window.use_count() == 1;
  });
}

void Tracer::acquired(synDeviceId device) {
  const gaudi::Chip& chip = chips_.for_device_type(syn_reference_device_type(device));
  state().simulator.add_device(device, chip);
  begin_submission();
  if (state().devices.empty()) {
    tell_idle_settings(host_, settings_);
  }
  state()
      .devices.try_emplace(device, state().pen, settings_, state().windows, device, chip)
      .first->second.acquired();
}

void Tracer::watch_devices() {
  const auto acquire = [this](const auto& args) { acquired(*args.device); };
  after_success<api::synDeviceAcquire>(host_, mutex_, acquire);
  after_success<api::synDeviceAcquireByDeviceType>(host_, mutex_, acquire);
  after_success<api::synDeviceAcquireByModuleId>(host_, mutex_, acquire);
  after_success<api::synDeviceRelease>(host_, mutex_, [this](const auto& args) {
    if (const auto known = state().devices.find(args.device); known != state().devices.end()) {
      state().simulator.stop_waiting(args.device);
      known->second.released();
    }
  });
  after_success<api::synDestroy>(host_, mutex_, [this](const auto&) {
    for (auto& [device, traces] : state().devices) {
      state().simulator.stop_waiting(device);
      traces.released();
    }
    state().recipes.clear();
  });
  after_success<api::synRecipeDestroy>(
      host_, mutex_, [this](const auto& args) { state().recipes.erase(args.recipe); });
}

void Tracer::watch_streams() {
  after_success<api::synStreamCreate>(host_, mutex_, [this](const auto& args) {
    const int number = state().stream_counts[{args.device, args.stream_type}]++;
    state().streams[*args.stream] = {
        args.device, gaudi::make_moment(),
        name_of(args.stream_type) + (" stream " + std::to_string(number))};
  });
  after_success<api::synStreamDestroy>(
      host_, mutex_, [this](const auto& args) { state().streams.erase(args.stream); });
  after_success<api::synEventDestroy>(
      host_, mutex_, [this](const auto& args) { state().events.erase(args.event); });
  after_success<api::synEventRecord>(host_, mutex_, [this](const auto& args) {
    const Stream& stream = state().streams.at(args.stream);
    const Awaited& event = state().events[args.event] = {stream.device, gaudi::make_moment()};
    state().simulator.order(stream.device, stream.end, event.end, now_ns());
  });
  after_success<api::synStreamWaitEvent>(host_, mutex_, [this](const auto& args) {
    if (const auto event = state().events.find(args.event); event != state().events.end()) {
      const Stream& stream = state().streams.at(args.stream);
      state().simulator.order(stream.device, event->second.end, stream.end, now_ns());
    }
  });
}

int64_t Tracer::begin_submission() {
  const int64_t time_ns = now_ns();
  flush_monitors(state().simulator.horizon(time_ns));
  if (state().simulator.is_idle(time_ns)) {
    state().pen.renew_anchor();
  }
  return time_ns;
}

Submission Tracer::describe(synStreamHandle handle, std::shared_ptr<Window> window, int64_t time_ns,
                            const HostCall& call) {
  Stream& stream = state().streams.at(handle);
  if (stream.lane_id == 0) {
    stream.lane_id = state().pen.lane(window->lanes(), "Streams", stream.lane);
  }
  window->submitted(time_ns);
  return {
      std::move(window),
      ++state().submission_count,
      handle,
      stream.lane_id,
      call.flow,
      [traces = &state().devices.at(stream.device)](gaudi::Unit unit) { traces->missed(unit); }};
}

void Tracer::launch(synStreamHandle handle, synRecipeHandle recipe, const HostCall& call) {
  const Stream& stream = state().streams.at(handle);
  KnownRecipe& known = state().recipes.at(recipe);
  const int64_t time_ns = begin_submission();
  std::unique_ptr<gaudi::Audience> recorder;
  if (auto window = state()
                        .devices.at(stream.device)
                        .launch(known.recipe->id, known.recipe->graph.name, call.entered_ns)) {
    if (known.notes == nullptr) {
      known.notes = std::make_shared<RecipeNotes>(state().pen, known.recipe, recipe, extras_);
      gaudi::write_file(
          host_, gaudi::graph_data_file(host_, static_cast<uint32_t>(getpid()), known.recipe->id),
          gaudi::recipe_json(*known.recipe, false));
    }
    recorder =
        record_launch(state().pen, describe(handle, std::move(window), time_ns, call), known.notes);
  }
  state().simulator.launch(stream.device, stream.end, time_ns, known.recipe, std::move(recorder));
}

void Tracer::copy(synStreamHandle handle, Copy kind, uint64_t bytes, const HostCall& call) {
  const Stream& stream = state().streams.at(handle);
  const int64_t time_ns = begin_submission();
  std::unique_ptr<gaudi::Audience> recorder;
  if (auto window = state().devices.at(stream.device).copy(call.entered_ns)) {
    recorder = record_copy(state().pen, describe(handle, std::move(window), time_ns, call), kind);
  }
  state().simulator.copy(stream.device, stream.end, time_ns, kind, bytes, std::move(recorder));
}

// `submit` takes the arguments and a HostCall.
template <class Function, class Submit>
void Tracer::on_submission(Submit submit) {
  host_.around<Function>(
      [this](const shim::Call<Function>& call) {
        call.template slot<HostCall>().entered_ns = now_ns();
        if (draws_enqueues_) {
          call.template slot<HostCall>().flow =
              shim_start_flow(&call.raw(), shim::capture_of(host_).flow_ids(host_.raw(), 1));
        }
      },
      [this, submit](const shim::Call<Function>& call) {
        if (gaudi::has_succeeded(call)) {
          const shim::Uncancellable uncancellable;
          const std::lock_guard lock(mutex_);
          submit(call.args(), call.template slot<HostCall>());
          submitted_.notify_all();
        }
      });
}

void Tracer::watch_submissions() {
  const auto on_launch = [this](const auto& args, const HostCall& call) {
    launch(args.stream, args.recipe, call);
  };
  on_submission<api::synLaunch>(on_launch);
  on_submission<api::synLaunchByTensorIds>(on_launch);
  on_submission<api::synMemCopyAsync>([this](const auto& args, const HostCall& call) {
    copy(args.stream, copy_of(args.direction), args.size, call);
  });
  on_submission<api::synMemCopyAsyncMultiple>([this](const auto& args, const HostCall& call) {
    copy(args.stream, copy_of(args.direction), std::reduce(args.sizes, args.sizes + args.count),
         call);
  });
  const auto on_fill = [this](const auto& args, const HostCall& call) {
    copy(args.stream, Copy::kFill, args.count * sizeof args.value, call);
  };
  on_submission<api::synMemsetD8Async>(on_fill);
  on_submission<api::synMemsetD16Async>(on_fill);
  on_submission<api::synMemsetD32Async>(on_fill);
}

void Tracer::watch_profiler_calls() {
  const auto traces_of = [this](const auto& args) {
    const auto known = state().devices.find(args.device);
    return gaudi::includes_device(args.type) && known != state().devices.end() ? &known->second
                                                                               : nullptr;
  };
  const auto answer_with = [this, traces_of](bool (DeviceTraces::*act)()) {
    return [this, traces_of, act](auto& call) {
      const std::lock_guard lock(mutex_);
      if (DeviceTraces* traces = traces_of(call.args());
          traces != nullptr && gaudi::is_open_to_plugins(call.result())) {
        begin_submission();
        call.result() = (traces->*act)() ? synSuccess : synFail;
      }
    };
  };
  host_.on_exit<api::synProfilerStart>(answer_with(&DeviceTraces::start));
  host_.on_exit<api::synProfilerStop>(answer_with(&DeviceTraces::stop));
  host_.around<api::synProfilerGetTrace>(
      [this, traces_of](const gaudi::GetTrace& call) {
        const std::lock_guard lock(mutex_);
        DeviceTraces* traces = traces_of(call.args());
        if (traces != nullptr && traces->has_stopped_trace() && gaudi::wants_files(call)) {
          traces->request_files(call.args().size != nullptr);
        }
      },
      [this](gaudi::GetTrace& call) {
        if (gaudi::includes_device(call.args().type)) {
          gaudi::answer(host_, call);
        }
      });
}

}  // namespace hw_trace
