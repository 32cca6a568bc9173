// Streams and events. A device works in the order of submission, so each is just a mark in it.
#include "core/state.hpp"

using namespace synapse;

namespace {

void require_one_device(const Stream& stream, const Event& event) {
  require(stream.device == event.device, "the stream is on device {} and the event on device {}",
          stream.device->id, event.device->id);
}

}  // namespace

synStatus synStreamCreate(synStreamHandle* stream, synDeviceId device, synStreamType stream_type,
                          uint32_t flags) {
  return guarded([&] {
    const Locked state;
    require_no_flags(flags);
    require(static_cast<unsigned>(stream_type) < STREAM_TYPE_MAX_USER_TYPES,
            "{} is not a stream type", static_cast<int>(stream_type));
    synStreamHandle& result = given(stream, "stream");
    result = state->streams.add({{state->device(device)}, stream_type});
  });
}

synStatus synStreamDestroy(synStreamHandle stream) {
  return guarded([&] {
    const Locked state;
    if (!state->streams[stream].is_reached()) {
      fail(synBusy, "the stream still has work to do");
    }
    state->streams.remove(stream);
  });
}

synStatus synStreamQuery(synStreamHandle stream) {
  return guarded([&] { return Locked()->streams[stream].is_reached() ? synSuccess : synBusy; });
}

synStatus synStreamSynchronize(synStreamHandle stream) {
  return guarded([&] {
    const Stream now = Locked()->streams[stream];
    now.synchronize();
  });
}

synStatus synStreamWaitEvent(synStreamHandle stream, synEventHandle event, uint32_t flags) {
  return guarded([&] {
    const Locked state;
    require_no_flags(flags);
    Stream& waiter = state->streams[stream];
    require_one_device(waiter, state->events[event]);
    waiter.ticket = std::max(waiter.ticket, state->events[event].ticket);
  });
}

synStatus synEventCreate(synEventHandle* event, synDeviceId device, uint32_t flags) {
  return guarded([&] {
    const Locked state;
    require_no_flags(flags & ~uint32_t{EVENT_COLLECT_TIME});
    synEventHandle& result = given(event, "event");
    result = state->events.add({{state->device(device)}, flags != 0, nullptr});
  });
}

synStatus synEventDestroy(synEventHandle event) {
  return guarded([&] { Locked()->events.remove(event); });
}

synStatus synEventRecord(synEventHandle event, synStreamHandle stream) {
  return guarded([&] {
    const Locked state;
    Event& recorded = state->events[event];
    Stream& source = state->streams[stream];
    require_one_device(source, recorded);
    if (recorded.collects_time) {
      auto time = std::make_shared<std::chrono::steady_clock::time_point>();
      source.submit([time] { *time = std::chrono::steady_clock::now(); });
      recorded.time = time;
    }
    recorded.ticket = source.ticket;
  });
}

synStatus synEventQuery(synEventHandle event) {
  return guarded([&] { return Locked()->events[event].is_reached() ? synSuccess : synBusy; });
}

synStatus synEventSynchronize(synEventHandle event) {
  return guarded([&] {
    const Event now = Locked()->events[event];
    now.synchronize();
  });
}

synStatus synEventElapsedTime(uint64_t* nanoseconds, synEventHandle start, synEventHandle end) {
  return guarded([&] {
    const Locked state;
    uint64_t& result = given(nanoseconds, "nanoseconds");
    const Event& first = state->events[start];
    const Event& second = state->events[end];
    require(first.collects_time && second.collects_time, "an event lacks EVENT_COLLECT_TIME");
    if (first.time == nullptr || second.time == nullptr) {
      fail(synObjectNotInitialized, "an event has not been recorded");
    }
    if (!first.is_reached() || !second.is_reached()) {
      return synBusy;
    }
    require(*first.time <= *second.time, "the end came before the start");
    result = std::chrono::nanoseconds(*second.time - *first.time).count();
    return synSuccess;
  });
}
