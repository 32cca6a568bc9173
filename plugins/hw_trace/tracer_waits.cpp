// The CPU can finish tiny work before the simulated device would, and the timeline would then show
// the host seeing results too early. So a call that finds work complete is held until its simulated
// end, on whichever side of the call that is known.
#include <thread>

#include "profiler/profiler_api.hpp"
#include "tracer.hpp"

namespace hw_trace {

namespace api = shim::synapse;

void Tracer::hold(const std::function<Awaited()>& find, std::optional<synStatus> result) {
  const shim::Uncancellable uncancellable;
  std::unique_lock lock(mutex_);
  const Awaited awaited = find();
  if (result == synBusy || !state().devices.contains(awaited.device)) {
    return;
  }
  gaudi::Simulator& simulator = state().simulator;
  // An all-reduce can be over before the hook of its last rank's launch has run.
  const std::chrono::seconds patience(result == synSuccess ? 2 : 0);
  if (result && !submitted_.wait_for(lock, patience, [&] {
        return !simulator.is_waiting(awaited.device, awaited.end);
      })) {
    state().pen.warn("an all-reduce on " + gaudi::device_name(awaited.device) +
                     " did not get all its ranks, and is traced as if they had come at once");
    simulator.stop_waiting(awaited.device);
  }
  const std::chrono::nanoseconds left(
      (awaited.end != nullptr ? *awaited.end : simulator.busy_until(awaited.device)) - now_ns());
  lock.unlock();
  std::this_thread::sleep_for(left);
  lock.lock();
  flush_monitors(simulator.horizon(now_ns()));
}

template <class Function, class Find>
void Tracer::on_wait(bool blocks, Find find) {
  host_.around<Function>(
      [this, blocks, find](const shim::Call<Function>& call) {
        if (blocks) {
          hold([&] { return find(call.args()); }, std::nullopt);
        }
      },
      [this, find](const shim::Call<Function>& call) {
        if (!call.answered()) {
          hold([&] { return find(call.args()); }, call.result());
        }
      });
}

void Tracer::watch_waits() {
  const auto look_up = [](const auto& all, auto handle) {
    const auto known = all.find(handle);
    return known != all.end() ? Awaited{known->second.device, known->second.end} : Awaited{};
  };
  const auto stream = [this, look_up](const auto& args) {
    return look_up(state().streams, args.stream);
  };
  const auto event = [this, look_up](const auto& args) {
    return look_up(state().events, args.event);
  };
  on_wait<api::synStreamSynchronize>(true, stream);
  on_wait<api::synStreamQuery>(false, stream);
  on_wait<api::synEventSynchronize>(true, event);
  on_wait<api::synEventQuery>(false, event);
  on_wait<api::synDeviceSynchronize>(true, [](const auto& args) {
    return Awaited{args.device, nullptr};
  });
}

}  // namespace hw_trace
