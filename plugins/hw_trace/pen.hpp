// Writes simulated events into the capture. The caller keeps threads apart.
#pragma once

#include <shim/attribute_sets.h>
#include <shim/device.h>

#include <bit>
#include <functional>
#include <memory_resource>
#include <shim/support/clock_anchor.hpp>
#include <shim/writer.hpp>
#include <span>
#include <unordered_map>

#include "model/chip.hpp"

namespace hw_trace {

using shim::now_ns;

// The lanes of one device. A unit that is switched off has lane 0.
struct Lanes {
  std::string device;
  const gaudi::Chip* chip = nullptr;
  std::vector<uint32_t> engines;
  std::vector<uint32_t> monitors;
  uint32_t traces = 0;
};

using Attribute = uint64_t;  // a short record
using Attributes = std::vector<Attribute>;

class Pen {
 public:
  explicit Pen(const shim::Host& host) : host_(host), writer_(host) {}

  const shim::Host& host() const { return host_; }
  const shim::Writer& writer() const { return writer_; }

  Lanes make_lanes(const std::string& device, const gaudi::Chip& chip) const;
  uint32_t lane(const Lanes& of, const char* unit, const std::string& name,
                uint32_t flags = 0) const;

  // Only while the devices are idle, so that no engine's events have two anchors close together.
  void renew_anchor() { anchor_ = shim::ClockAnchor::read(writer_); }

  uint32_t text(std::string_view text);
  uint64_t flow_ids(uint64_t count) const;
  void count_lost(uint64_t events) const;
  void warn(const std::string& message) const;

  // Each returns false if the event is lost.
  bool span(uint32_t lane, uint32_t name, shim_kind kind, int64_t start_ns, int64_t end_ns) const {
    return write(name, {SHIM_EVENT_SPAN, static_cast<uint16_t>(kind), lane, 0, start_ns,
                        end_ns - start_ns, 0});
  }
  bool instant(uint32_t lane, uint32_t name, int64_t time_ns) const {
    return write(name, {SHIM_EVENT_INSTANT, 0, lane, 0, time_ns, 0, 0});
  }
  bool counter(uint32_t lane, uint32_t name, int64_t time_ns, double value) const {
    return write(name, {SHIM_EVENT_COUNTER, 0, lane, 0, time_ns, 0, value});
  }

  // `name` is a literal.
  uint32_t key(const char* name);

  // For what many events share. A number is capped at 32 bits.
  Attribute attribute(const char* name, int64_t number);
  Attribute attribute(const char* name, std::string_view value);
  Attribute handle_attribute(const char* name, const void* handle);

  // The id of a set with these, or 0 if there can be none.
  uint32_t share(std::span<const Attribute> attributes) const;

  // Calls `define` with each number below `count`. What it defines then takes no system calls.
  void define_each(size_t count, const std::function<void(uint32_t)>& define) const;

  // These add to the event just written.
  void add_all(std::span<const Attribute> attributes) const {
    shim_write_short_records(writer_.raw(), attributes.data(),
                             static_cast<uint32_t>(attributes.size()));
  }
  void add(const char* name, int64_t number) { writer_.attribute(key(name), number); }
  void add(const char* name, const std::string& value) {
    writer_.shared_text(key(name), text(value));
  }

 private:
  // Word by word: copying a struct that was just put together stalls the CPU.
  [[gnu::always_inline]] bool write(uint32_t name, const shim_device_record& record) const {
    constexpr uint32_t kBodyWords = 5;
    static_assert(sizeof record == kBodyWords * sizeof(uint64_t));
    shim_writer* writer = writer_.raw();
    if (!shim_reserve(writer, 1 + kBodyWords, 1)) {
      return false;
    }
    const uint64_t position = writer->next;
    uint64_t* words = shim_word_at(writer, position);
    words[1] = shim_short_record(record.type, record.kind, record.lane_id);
    words[2] = anchor_.ticks;
    words[3] = static_cast<uint64_t>(record.offset_ns - anchor_.time_ns);
    words[4] = static_cast<uint64_t>(record.duration_ns);
    words[5] = std::bit_cast<uint64_t>(record.value);
    __atomic_store_n(words, shim_short_record(SHIM_RECORD_DEVICE, kBodyWords, name),
                     __ATOMIC_RELEASE);
    shim_advance(writer, position + 1 + kBodyWords);
    return true;
  }

  const shim::Host& host_;
  shim::Writer writer_;
  shim::ClockAnchor anchor_;
  const shim_attribute_sets* sets_ =
      host_.extension<shim_attribute_sets>(SHIM_EXTENSION_ATTRIBUTE_SETS);
  std::pmr::monotonic_buffer_resource text_space_;
  std::pmr::unordered_map<std::string_view, uint32_t> texts_{&text_space_};
  std::unordered_map<const char*, uint32_t> keys_;
};

}  // namespace hw_trace
