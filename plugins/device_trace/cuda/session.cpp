#include "session.hpp"

namespace device_trace::cuda {

void Session::start(void* library) { buffers_ = &Buffers::start(host_, library, *this); }

uint32_t Session::lane_of(const Work& work) {
  const auto [lane, is_new] = lanes_.try_emplace({work.device, work.stream});
  if (is_new) {
    Device& device = devices_[work.device];
    if (device.name.empty()) {
      device.name = "GPU " + std::to_string(work.device);
      device.model = records_.model_of(work.device);
    }
    lane->second = timeline_.make_lane(device, SHIM_TRACK_WORK, "Stream",
                                       "Stream " + std::to_string(work.stream));
  }
  return lane->second;
}

void Session::read(const CUpti_Activity& record) {
  std::optional<Work> work = records_.read(record);
  if (!work) {
    return;
  }
  Command& command = work->command;
  const bool is_lone_kernel = command.kind != SHIM_KIND_COPY && command.graph == 0;
  const Launch launch = launches_.claim(work->correlation, is_lone_kernel, is_recording_);
  if (!launch.is_traced) {
    return;
  }
  if (!work->has_times()) {
    ++without_times_;
    shim::capture_of(host_).count_lost(host_.raw(), 1);
    return;
  }
  command.number = launch.number;
  command.window = launch.window;
  command.is_blocking = launch.is_blocking && work->is_seen_by_host;
  command.enqueue_flow = launch.flow;
  timeline_.write_span(lane_of(*work), command, static_cast<int64_t>(work->start_ns),
                       static_cast<int64_t>(work->end_ns - work->start_ns));
}

void Session::warn(uint64_t count, const char* what) const {
  if (count != 0) {
    shim::capture_of(host_).warn(host_.raw(), (what + (": " + std::to_string(count))).c_str());
  }
}

void Session::yield() const {
  buffers_->yield();
  shim::capture_of(host_).warn(
      host_.raw(), "Shim has left CUPTI to the program, so later CUDA work is not traced");
}

void Session::count_dropped(uint64_t records) {
  dropped_ += records;
  shim::capture_of(host_).count_lost(host_.raw(), records);
  launches_.excuse(records);
}

void Session::conclude() {
  launches_.await_only_kernels();
  warn(dropped_.exchange(0), "records of CUDA work that CUPTI dropped");
  warn(without_times_.exchange(0),
       "CUDA work with no times, as when it faults or the program exits without waiting for it");
}

void Session::finish() {
  conclude();
  const uint64_t missing = launches_.give_up();
  if (missing != 0) {
    shim::capture_of(host_).count_lost(host_.raw(), missing);
  }
  warn(missing,
       "CUDA kernels with no record, as when a profiler in the program, such as PyTorch's, takes "
       "CUPTI's records");
}

}  // namespace device_trace::cuda
