#include "snapshot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "library.hpp"

namespace recipe_dumper::opencl {
namespace {

cl_int status_of(cl_event event) {
  return value_of<cl_int>(loaded().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

bool is_over(cl_event event) { return status_of(event) <= CL_COMPLETE; }

void check(cl_int status) {
  if (status != CL_SUCCESS) {
    throw std::runtime_error(fmt::format("its memory could not be read (error {})", status));
  }
}

}  // namespace

Snapshot::~Snapshot() {
  std::ranges::for_each(events_, loaded().clReleaseEvent);
  std::ranges::for_each(staging_, loaded().clReleaseMemObject);
}

void Snapshot::read_before(std::span<const cl_event> producers) {
  for (Memory& memory : launch_.memories) {
    memory.before.resize(memory.size);
    memory.after.resize(memory.size);
  }
  for (Memory& memory : launch_.memories) {
    read(memory, memory.before, producers);
  }
}

void Snapshot::read_after(cl_event launch_event) {
  loaded().clRetainEvent(launch_event);
  events_.push_back(launch_event_ = launch_event);
  for (Memory& memory : launch_.memories) {
    read(memory, memory.after, {});
  }
  loaded().clFlush(queue_);
}

bool Snapshot::has_launch_ended() const {
  return launch_event_ != nullptr && is_over(launch_event_);
}

bool Snapshot::has_ended() const { return std::all_of(events_.rbegin(), events_.rend(), is_over); }

// clWaitForEvents has no time limit, and this may be a thread that the device is waiting for.
void Snapshot::wait(std::chrono::seconds longest) const {
  const auto deadline = std::chrono::steady_clock::now() + longest;
  while (!has_ended() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

cl_int Snapshot::worst_status() const {
  cl_int worst = CL_COMPLETE;
  for (cl_event event : events_) {
    worst = std::min(worst, status_of(event));
  }
  return worst;
}

template <class Enqueue, class... Arguments>
void Snapshot::append(std::span<const cl_event> producers, Enqueue enqueue,
                      Arguments... arguments) {
  if (!events_.empty()) {
    producers = {&events_.back(), 1};
  }
  cl_event event = nullptr;
  check(enqueue(queue_, arguments..., static_cast<cl_uint>(producers.size()),
                producers.empty() ? nullptr : producers.data(), &event));
  events_.push_back(event);
}

void Snapshot::read(const Memory& memory, std::string& bytes, std::span<const cl_event> producers) {
  const Api& cl = loaded();
  const std::array<size_t, 3> origin{};
  const size_t* region = memory.image ? memory.image->region.data() : nullptr;
  cl_mem buffer = memory.handle;
  // What the host may not read can still be copied on the device.
  if ((memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) {
    cl_int status = CL_SUCCESS;
    buffer = cl.clCreateBuffer(launch_.context, CL_MEM_READ_WRITE, memory.size, nullptr, &status);
    check(status);
    staging_.push_back(buffer);
    if (memory.image) {
      append(producers, cl.clEnqueueCopyImageToBuffer, memory.handle, buffer, origin.data(), region,
             size_t{0});
    } else {
      append(producers, cl.clEnqueueCopyBuffer, memory.handle, buffer, size_t{0}, size_t{0},
             memory.size);
    }
  } else if (memory.image) {
    append(producers, cl.clEnqueueReadImage, memory.handle, cl_bool{CL_FALSE}, origin.data(),
           region, size_t{0}, size_t{0}, bytes.data());
    return;
  }
  append(producers, cl.clEnqueueReadBuffer, buffer, cl_bool{CL_FALSE}, size_t{0}, memory.size,
         bytes.data());
}

}  // namespace recipe_dumper::opencl
