#include "profiler/trace_buffer.hpp"

#include <shim/device.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <shim/run.hpp>

namespace gaudi {
namespace {

constexpr size_t kVersion = 1;

size_t padded(size_t bytes) {
  return (bytes + sizeof(size_t) - 1) / sizeof(size_t) * sizeof(size_t);
}

}  // namespace

size_t TraceBuffer::store(const std::string& text) {
  const auto [known, is_new] = offsets_.try_emplace(text, strings_.size());
  if (is_new) {
    strings_.append(text).push_back('\0');
  }
  return known->second;
}

void TraceBuffer::add_name(const char* what, const std::string& name, const Entry& of) {
  entries_.push_back({'M', store(what), store("__metadata"), 0, 0, of.engine_type, of.engine, 0,
                      store(name), 0, 0});
}

TraceBuffer::Entry TraceBuffer::place(const shim_track& track) {
  const bool is_host = (track.flags & SHIM_TRACK_DEVICE) == 0;
  const std::string group =
      is_host ? "Host" : std::string(track.unit) + " (simulated " + track.model + ")";
  const auto [type, is_new_type] = engine_types_.try_emplace(group, engine_types_.size() + 1);
  const auto [engine, is_new_engine] =
      engines_.try_emplace(track.index, is_host ? track.thread_id : engines_.size() + 1);
  Entry entry{};
  entry.engine_type = type->second;
  entry.engine = engine->second;
  entry.category = store(is_host ? "Host API" : "SP 1");
  if (is_new_type) {
    add_name("process_name", group, entry);
  }
  if (is_new_engine) {
    add_name("thread_name", track.name, entry);
  }
  return entry;
}

void TraceBuffer::add(const shim_event& event) {
  Entry entry = place(*event.track);
  entry.name = store(event.name->name);
  entry.start_ns = event.start_ns;
  entry.context = static_cast<uint32_t>(shim::number_attribute(event, SHIM_KEY_NODE_ID));
  entry.first_argument = store(shim::text_attribute(event, SHIM_KEY_DATA_TYPE));
  entry.second_argument = store(shim::text_attribute(event, SHIM_KEY_OPERATION));
  entry.value = event.value;
  if (event.type == SHIM_EVENT_SPAN) {
    entry.type = 'B';
    entries_.push_back(entry);
    entry.type = 'E';
    entry.start_ns += event.duration_ns;
  } else {
    entry.type = event.type == SHIM_EVENT_COUNTER ? 'C' : 'X';
    entry.duration_ns = event.duration_ns;
  }
  entries_.push_back(entry);
}

size_t TraceBuffer::bytes() const {
  return entries_.size() * sizeof(synTraceEvent) + padded(strings_.size()) + 2 * sizeof(size_t);
}

synTraceEvent TraceBuffer::expand(const Entry& entry, const char* strings) {
  synTraceEvent event{};
  event.name = strings + entry.name;
  event.category = strings + entry.category;
  event.type = entry.type;
  event.timestamp = static_cast<long double>(entry.start_ns) / 1000;
  event.duration = static_cast<long double>(entry.duration_ns) / 1000;
  event.engineType = entry.engine_type;
  event.engineIndex = entry.engine;
  event.contextId = entry.context;
  if (entry.type == 'C') {
    event.arguments.minimum = event.arguments.maximum = event.arguments.average = entry.value;
    event.arguments.matches = 1;
  } else {
    // Metadata's name and group lie where these two do.
    event.arguments.dataType = strings + entry.first_argument;
    event.arguments.operation = strings + entry.second_argument;
    event.arguments.kernel_file_name = strings;
  }
  return event;
}

void TraceBuffer::copy_to(char* buffer) {
  std::ranges::stable_sort(
      entries_, {}, [](const Entry& entry) { return entry.type == 'M' ? -1 : entry.start_ns; });
  char* strings = buffer + entries_.size() * sizeof(synTraceEvent);
  for (const Entry& entry : entries_) {
    const synTraceEvent event = expand(entry, strings);
    std::memcpy(buffer, &event, sizeof event);
    buffer += sizeof event;
  }
  std::fill_n(strings, padded(strings_.size()), '\0');
  std::ranges::copy(strings_, strings);
  const std::array<size_t, 2> trailer{entries_.size(), kVersion};
  std::memcpy(strings + padded(strings_.size()), trailer.data(), sizeof trailer);
}

}  // namespace gaudi
