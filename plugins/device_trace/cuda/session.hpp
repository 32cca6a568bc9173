// One process's CUDA work, from the loading of CUPTI on: joins records to launches and writes them.
#pragma once

#include "buffers.hpp"
#include "launches.hpp"
#include "records.hpp"

namespace device_trace::cuda {

// CUPTI calls back until the process is gone, so it is never destroyed.
class Session : private Buffers::Client {
 public:
  Session(const shim::Host& host, Selection& selection, const std::atomic<bool>& is_recording)
      : host_(host), is_recording_(is_recording), launches_(host, selection), timeline_(host) {}

  // Throws if CUPTI refuses.
  void start(void* library);

  Launches& launches() { return launches_; }
  void flush() const { buffers_->flush(); }
  void hasten() const { buffers_->hasten(); }

  // Leaves CUPTI to the program. Later kernels count as lost.
  void yield() const;

  // Counts the kernels that never got a record as lost, and says why records are missing.
  void finish();

 private:
  void read(const CUpti_Activity& record) override;
  void count_dropped(uint64_t records) override;
  void conclude() override;
  uint32_t lane_of(const Work& work);
  void warn(uint64_t count, const char* what) const;

  const shim::Host& host_;
  const std::atomic<bool>& is_recording_;
  Launches launches_;
  Buffers* buffers_ = nullptr;
  std::atomic<uint64_t> without_times_ = 0;
  std::atomic<uint64_t> dropped_ = 0;

  // Only for the reader of buffers.
  Records records_;
  Timeline timeline_;
  std::map<uint32_t, Device> devices_;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> lanes_;  // by device and stream
};

}  // namespace device_trace::cuda
