// Follows the program's devices, streams, events and submissions, and has the simulator play them.
#pragma once

#include <condition_variable>

#include "device_traces.hpp"
#include "job_recorder.hpp"
#include "model/graph_observer.hpp"

namespace hw_trace {

class Tracer {
 public:
  explicit Tracer(shim::Host& host);

  // The child has none of its parent's devices.
  void restart_after_fork();
  void finish();

 private:
  struct Stream {
    synDeviceId device = 0;
    gaudi::Moment end;
    std::string lane;
    uint32_t lane_id = 0;  // once it has traced work
  };

  // A recorded event, a stream's work so far, or with a null end all the device's.
  struct Awaited {
    synDeviceId device = UINT32_MAX;
    gaudi::Moment end;
  };

  struct HostCall {
    int64_t entered_ns;
    uint64_t flow;  // 0 for none
  };

  struct KnownRecipe {
    std::shared_ptr<const gaudi::Recipe> recipe;
    std::shared_ptr<RecipeNotes> notes;
  };

  // Made at the first use of Synapse.
  struct State {
    explicit State(const shim::Host& host) : pen(host) {}

    Pen pen;
    Windows windows;
    gaudi::Simulator simulator;
    std::map<synDeviceId, DeviceTraces> devices;
    std::unordered_map<synStreamHandle, Stream> streams;
    std::unordered_map<synEventHandle, Awaited> events;
    std::unordered_map<synRecipeHandle, KnownRecipe> recipes;
    std::map<std::pair<synDeviceId, synStreamType>, int> stream_counts;
    int64_t submission_count = 0;
  };

  State& state() { return state_ ? *state_ : state_.emplace(host_); }

  void watch_devices();
  void watch_streams();
  void watch_submissions();
  void watch_waits();
  void watch_profiler_calls();

  template <class Function, class Submit>
  void on_submission(Submit submit);
  template <class Function, class Find>
  void on_wait(bool blocks, Find find);
  // `result` is empty before the call.
  void hold(const std::function<Awaited()>& find, std::optional<synStatus> result);

  void acquired(synDeviceId device);
  int64_t begin_submission();
  Submission describe(synStreamHandle handle, std::shared_ptr<Window> window, int64_t time_ns,
                      const HostCall& call);
  void launch(synStreamHandle handle, synRecipeHandle recipe, const HostCall& call);
  void copy(synStreamHandle handle, gaudi::Copy kind, uint64_t bytes, const HostCall& call);
  void flush_monitors(int64_t horizon_ns);

  shim::Host& host_;
  TraceSettings settings_;
  Extras extras_;
  bool draws_enqueues_;
  gaudi::Chips chips_;
  std::mutex mutex_;
  std::condition_variable submitted_;
  gaudi::GraphObserver graphs_;
  std::optional<State> state_;
};

}  // namespace hw_trace
