// Devices, and their streams and events.
#pragma once

#include <synapse_reference.h>

#include <chrono>

#include "core/memory.hpp"
#include "core/queue.hpp"

namespace synapse {

struct DeviceModel {
  synDeviceType type;
  const char* name;
  uint64_t dram_size;
  uint32_t sram_size;
  uint32_t tpc_count;
  uint32_t clock_mhz;
};

constexpr uint32_t kDevicesPerModel = SYN_REFERENCE_DEVICES_PER_TYPE;
inline constexpr DeviceModel kModels[] = {
    {synDeviceGaudi2, "GAUDI2", uint64_t{96} << 30, 48 << 20, 24, 1650},
    {synDeviceGaudi, "GAUDI", uint64_t{32} << 30, 24 << 20, 8, 1900}};
constexpr uint32_t kDeviceCount = kDevicesPerModel * std::size(kModels);

inline const DeviceModel& model_of(synDeviceId id) { return kModels[id / kDevicesPerModel]; }

inline synDeviceId first_device_of(synDeviceType type) {
  for (synDeviceId id = 0; id < kDeviceCount; ++id) {
    if (model_of(id).type == type) {
      return id;
    }
  }
  fail(synInvalidArgument, "{} is not a device type", static_cast<int>(type));
}

// Each device has a range of its own, so an address of one is no address of another.
constexpr uint64_t dram_base_of(synDeviceId id) { return (uint64_t{0x10000} + id) << 40; }

struct Device {
  explicit Device(synDeviceId its_id)
      : id(its_id), memory(dram_base_of(its_id), model_of(its_id).dram_size) {}

  synDeviceId id;
  DeviceMemory memory;
  AddressSpace host_memory{"host allocation or mapping"};
  Queue queue;
};

// A place in a device's work. A copy can be waited for without the library's lock.
struct Mark {
  std::shared_ptr<Device> device;
  Ticket ticket = 0;

  bool is_reached() const { return device->queue.is_done(ticket); }
  void synchronize() const { device->queue.synchronize(ticket); }
};

struct Stream : Mark {
  synStreamType type;

  void submit(std::function<void()> job) { ticket = device->queue.submit(std::move(job)); }
  bool can_compute() const {
    return type == STREAM_TYPE_COMPUTE || type == STREAM_TYPE_NETWORK_COLLECTIVE;
  }
};

struct Event : Mark {
  bool collects_time;
  // Null until it is recorded, and set once the mark is reached.
  std::shared_ptr<std::chrono::steady_clock::time_point> time;
};

}  // namespace synapse
