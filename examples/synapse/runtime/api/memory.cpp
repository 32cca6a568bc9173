// Allocations, copies and fills.
#include "core/state.hpp"

using namespace synapse;

namespace {

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

void require_size(uint64_t size) { require(size != 0, "the size is 0"); }

void require_direction(const Stream& stream, synDmaDir direction) {
  require(static_cast<unsigned>(direction) < DIRECTION_ENUM_MAX, "{} is not a direction",
          static_cast<int>(direction));
  constexpr synStreamType kStreamTypes[] = {STREAM_TYPE_COPY_HOST_TO_DEVICE,
                                            STREAM_TYPE_COPY_DEVICE_TO_HOST,
                                            STREAM_TYPE_COPY_DEVICE_TO_DEVICE};
  require(stream.can_compute() || stream.type == kStreamTypes[direction],
          "the stream is for copies in another direction");
}

void submit_copies(synStreamHandle handle, const uint64_t* sources, const uint64_t* sizes,
                   const uint64_t* destinations, synDmaDir direction, uint64_t count) {
  struct Copy {
    Pointer from;
    Pointer to;
    uint64_t size;
  };
  const Locked state;
  Stream& stream = state->streams[handle];
  require_direction(stream, direction);
  require_array(sources, count, "sources");
  require_array(sizes, count, "sizes");
  require_array(destinations, count, "destinations");
  const auto resolve = [&](const char* what, uint64_t address, uint64_t size, bool is_on_host) {
    const Device& device = *stream.device;
    return within(what, [&] {
      return is_on_host ? device.host_memory.at(address, size) : device.memory.at(address, size);
    });
  };
  std::vector<Copy> copies;
  for (uint64_t index = 0; index < count; ++index) {
    if (const uint64_t size = sizes[index]; size != 0) {
      Pointer from = resolve("the source", sources[index], size, direction == HOST_TO_DRAM);
      Pointer to = resolve("the destination", destinations[index], size, direction == DRAM_TO_HOST);
      copies.push_back({std::move(from), std::move(to), size});
    }
  }
  stream.submit([copies = std::move(copies)] {
    for (const Copy& copy : copies) {
      memmove(copy.to.get(), copy.from.get(), copy.size);
    }
  });
}

template <class Value>
void submit_fill(uint64_t address, Value value, size_t count, synStreamHandle handle) {
  const Locked state;
  Stream& stream = state->streams[handle];
  require(count <= UINT64_MAX / sizeof value, "{} elements are too many", count);
  require(address % sizeof value == 0, "{:#x} is not a multiple of {}", address, sizeof value);
  if (count != 0) {
    stream.submit([=, memory = stream.device->memory.at(address, count * sizeof value)] {
      std::fill_n(reinterpret_cast<Value*>(memory.get()), count, value);
    });
  }
}

}  // namespace

synStatus synDeviceMalloc(synDeviceId device, uint64_t size, uint64_t requested_address,
                          uint32_t flags, uint64_t* address) {
  return guarded([&] {
    require_no_flags(flags);
    require_size(size);
    uint64_t& result = given(address, "address");
    result = Locked()->device(device)->memory.allocate(size, requested_address);
  });
}

synStatus synDeviceFree(synDeviceId device, uint64_t address, uint32_t flags) {
  return guarded([&] {
    require_no_flags(flags);
    Locked()->device(device)->memory.release(address);
  });
}

synStatus synHostMalloc(synDeviceId device, uint64_t size, uint32_t flags, void** buffer) {
  return guarded([&] {
    require_no_flags(flags);
    require_size(size);
    void*& result = given(buffer, "buffer");
    const Pointer memory = allocate_zeros(size);
    Locked()->device(device)->host_memory.add(address_of(memory.get()), {memory, size, false});
    result = memory.get();
  });
}

synStatus synHostFree(synDeviceId device, const void* buffer, uint32_t flags) {
  return guarded([&] {
    require_no_flags(flags);
    Locked()->device(device)->host_memory.remove(address_of(buffer), false);
  });
}

synStatus synHostMap(synDeviceId device, uint64_t size, const void* buffer) {
  return guarded([&] {
    require_size(size);
    require(buffer != nullptr, "buffer is null");
    const Pointer unowned(static_cast<std::byte*>(const_cast<void*>(buffer)), [](std::byte*) {});
    Locked()->device(device)->host_memory.add(address_of(buffer), {unowned, size, true});
  });
}

synStatus synHostUnmap(synDeviceId device, const void* buffer) {
  return guarded([&] {
    std::shared_ptr<Device> owner;
    std::weak_ptr<std::byte> users;
    {
      const Locked state;
      owner = state->device(device);
      users = owner->host_memory.at(address_of(buffer), 0);
      owner->host_memory.remove(address_of(buffer), true);
    }
    // The program may free the memory next, so copies that still use it must end first.
    if (!users.expired()) {
      owner->queue.wait(owner->queue.last());
    }
  });
}

synStatus synMemCopyAsync(synStreamHandle stream, uint64_t source, uint64_t size,
                          uint64_t destination, synDmaDir direction) {
  return guarded([&] { submit_copies(stream, &source, &size, &destination, direction, 1); });
}

synStatus synMemCopyAsyncMultiple(synStreamHandle stream, const uint64_t* sources,
                                  const uint64_t* sizes, const uint64_t* destinations,
                                  synDmaDir direction, uint64_t count) {
  return guarded([&] { submit_copies(stream, sources, sizes, destinations, direction, count); });
}

synStatus synMemsetD8Async(uint64_t address, unsigned char value, size_t count,
                           synStreamHandle stream) {
  return guarded([&] { submit_fill(address, value, count, stream); });
}

synStatus synMemsetD16Async(uint64_t address, uint16_t value, size_t count,
                            synStreamHandle stream) {
  return guarded([&] { submit_fill(address, value, count, stream); });
}

synStatus synMemsetD32Async(uint64_t address, uint32_t value, size_t count,
                            synStreamHandle stream) {
  return guarded([&] { submit_fill(address, value, count, stream); });
}
