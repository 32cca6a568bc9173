// Finding, acquiring and describing devices.
#include <algorithm>
#include <array>

#include "core/state.hpp"

using namespace synapse;

namespace {

std::string pci_bus_of(synDeviceId id) {
  std::array<char, SYN_PCI_BUS_ID_SIZE> bus_id{};
  syn_reference_pci_bus_id(id, bus_id.data());
  return bus_id.data();
}

void acquire_one_of(synDeviceId first, uint32_t count, synDeviceId* device) {
  const Locked state;
  synDeviceId& result = given(device, "device");
  for (synDeviceId id = first; id < first + count; ++id) {
    if (!state->devices.contains(id)) {
      state->devices.emplace(id, std::make_shared<Device>(id));
      result = id;
      return;
    }
  }
  if (count == 1) {
    fail(synDeviceAlreadyAcquired, "the device {} is already acquired", first);
  }
  fail(synNoDeviceFound, "all {} such devices are acquired", count);
}

uint64_t attribute_of(synDeviceId id, uint64_t free_bytes, synDeviceAttribute attribute) {
  const DeviceModel& model = model_of(id);
  switch (attribute) {
    case DEVICE_ATTRIBUTE_SRAM_BASE_ADDRESS:
      return dram_base_of(id) + model.dram_size;
    case DEVICE_ATTRIBUTE_DRAM_BASE_ADDRESS:
      return dram_base_of(id);
    case DEVICE_ATTRIBUTE_SRAM_SIZE:
    case DEVICE_ATTRIBUTE_MAX_RMW_SIZE:
      return model.sram_size;
    case DEVICE_ATTRIBUTE_DRAM_SIZE:
      return model.dram_size;
    case DEVICE_ATTRIBUTE_DRAM_FREE_SIZE:
      return free_bytes;
    case DEVICE_ATTRIBUTE_TPC_ENABLED_MASK:
      return (uint64_t{1} << model.tpc_count) - 1;
    case DEVICE_ATTRIBUTE_DRAM_ENABLED:
      return 1;
    case DEVICE_ATTRIBUTE_DEVICE_TYPE:
      return model.type;
    case DEVICE_ATTRIBUTE_CLK_RATE:
      return model.clock_mhz;
    case DEVICE_ATTRIBUTE_STREAMS_TOTAL_MEM_SIZE:
      return 0;
    case DEVICE_ATTRIBUTE_MAX_DIMS:
      return kMaxDims;
  }
  fail(synInvalidArgument, "{} is not a device attribute", static_cast<int>(attribute));
}

void get_attributes(uint64_t* values, const synDeviceAttribute* attributes, unsigned count,
                    synDeviceId id, uint64_t free_bytes) {
  require_array(values, count, "values");
  require_array(attributes, count, "attributes");
  std::transform(attributes, attributes + count, values, [&](synDeviceAttribute attribute) {
    return attribute_of(id, free_bytes, attribute);
  });
}

Mark end_of_work(const State& state, synDeviceId id) {
  return {state.device(id), state.device(id)->queue.last()};
}

}  // namespace

synStatus synDeviceGetCount(uint32_t* count) {
  return guarded([&] { given(count, "count") = kDeviceCount; });
}

synStatus synDeviceGetCountByDeviceType(uint32_t* count, synDeviceType device_type) {
  return guarded([&] {
    first_device_of(device_type);
    given(count, "count") = kDevicesPerModel;
  });
}

synStatus synDeviceAcquire(synDeviceId* device, const char* pci_bus) {
  return guarded([&] {
    if (pci_bus == nullptr || *pci_bus == '\0') {
      return acquire_one_of(0, kDeviceCount, device);
    }
    for (synDeviceId id = 0; id < kDeviceCount; ++id) {
      if (pci_bus_of(id) == pci_bus) {
        return acquire_one_of(id, 1, device);
      }
    }
    fail(synNoDeviceFound, "no device is at '{}'; they are at {} to {}", pci_bus, pci_bus_of(0),
         pci_bus_of(kDeviceCount - 1));
  });
}

synStatus synDeviceAcquireByDeviceType(synDeviceId* device, synDeviceType device_type) {
  return guarded([&] {
    if (device_type == synDeviceTypeInvalid) {
      acquire_one_of(0, kDeviceCount, device);
    } else {
      acquire_one_of(first_device_of(device_type), kDevicesPerModel, device);
    }
  });
}

synStatus synDeviceAcquireByModuleId(synDeviceId* device, synModuleId module_id) {
  return guarded([&] {
    if (module_id >= kDeviceCount) {
      fail(synNoDeviceFound, "there is no module {}; the last is {}", module_id, kDeviceCount - 1);
    }
    acquire_one_of(module_id, 1, device);
  });
}

synStatus synDeviceRelease(synDeviceId device) {
  return guarded([&] {
    Mark end;
    {
      const Locked state;
      end = end_of_work(*state, device);
      const auto is_its = [&end](const Mark& mark) { return mark.device == end.device; };
      state->streams.remove_if(is_its);
      state->events.remove_if(is_its);
      state->devices.erase(device);
    }
    end.device->queue.wait(end.ticket);
  });
}

synStatus synDeviceSynchronize(synDeviceId device) {
  return guarded([&] {
    const Mark end = end_of_work(*Locked(), device);
    end.synchronize();
  });
}

synStatus synDeviceGetName(char* name, int capacity, synDeviceId device) {
  return guarded(
      [&] { copy_text(model_of(Locked()->device(device)->id).name, name, std::max(capacity, 0)); });
}

synStatus synDeviceGetInfo(synDeviceId device, synDeviceInfo* info) {
  return guarded([&] {
    const DeviceModel& model = model_of(Locked()->device(device)->id);
    const auto attribute = [device](auto which) { return attribute_of(device, 0, which); };
    given(info, "info") = {
        .sramBaseAddress = attribute(DEVICE_ATTRIBUTE_SRAM_BASE_ADDRESS),
        .dramBaseAddress = dram_base_of(device),
        .sramSize = model.sram_size,
        .dramSize = model.dram_size,
        .tpcEnabledMask = static_cast<uint16_t>(attribute(DEVICE_ATTRIBUTE_TPC_ENABLED_MASK)),
        .dramEnabled = 1,
        .deviceId = device,
        .fd = UINT32_MAX,
        .deviceType = model.type};
  });
}

synStatus synDeviceGetMemoryInfo(synDeviceId device, uint64_t* free_bytes, uint64_t* total_bytes) {
  return guarded([&] {
    given(free_bytes, "free_bytes") = Locked()->device(device)->memory.free_bytes();
    given(total_bytes, "total_bytes") = model_of(device).dram_size;
  });
}

synStatus synDeviceGetAttribute(uint64_t* values, const synDeviceAttribute* attributes,
                                unsigned count, synDeviceId device) {
  return guarded([&] {
    get_attributes(values, attributes, count, device,
                   Locked()->device(device)->memory.free_bytes());
  });
}

synStatus synDeviceTypeGetAttribute(uint64_t* values, const synDeviceAttribute* attributes,
                                    unsigned count, synDeviceType device_type) {
  return guarded([&] {
    const synDeviceId id = first_device_of(device_type);
    get_attributes(values, attributes, count, id, model_of(id).dram_size);
  });
}
