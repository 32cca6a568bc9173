// Writing to the capture from a C++ plugin.
#pragma once

#include <shim/writer.h>

#include <shim/host.hpp>

namespace shim {

inline const shim_capture& capture_of(const Host& host) {
  const auto* capture = host.extension<shim_capture>(SHIM_EXTENSION_CAPTURE);
  if (capture == nullptr) {
    throw std::logic_error("only the calls stage can write to the capture");
  }
  return *capture;
}

// The id of an event name, lane or attribute key. Get it beforehand, not in a hook.
inline uint32_t name_id(const Host& host, const char* name) {
  return host.in_program() ? capture_of(host).name_id(host.raw(), name) : 0;
}

// One thread's writer, for use as PerThread<Writer>. Times are in the ticks of now().
class Writer {
 public:
  explicit Writer(const Host& host, uint32_t flags = 0)
      : writer_(capture_of(host).open_writer(host.raw(), flags)), host_(host) {
    if (writer_ == nullptr) {
      throw std::bad_alloc();
    }
  }
  ~Writer() { capture_of(host_).close_writer(host_.raw(), writer_); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  shim_writer* raw() const { return writer_; }
  uint64_t now() const { return shim_now(writer_); }

  // Each returns false if the event is lost. Lane 0 is the thread's own.
  bool span(uint32_t name_id, uint64_t start, uint64_t end, uint32_t lane_id = 0,
            shim_kind kind = SHIM_KIND_UNKNOWN) const {
    return write(name_id, {SHIM_EVENT_SPAN, static_cast<uint16_t>(kind), lane_id, start, end, 0});
  }
  bool instant(uint32_t name_id) const {
    return write(name_id, {SHIM_EVENT_INSTANT, 0, 0, now(), 0, 0});
  }
  bool counter(uint32_t name_id, double value) const {
    return write(name_id, {SHIM_EVENT_COUNTER, 0, 0, now(), 0, value});
  }

  bool device_event(uint32_t name_text_id, const shim_device_record& event) const {
    return shim_write_device_event(writer_, name_text_id, &event);
  }

  // These add to the event just written.
  void attribute(uint32_t key_id, int64_t value) const {
    shim_write_number(writer_, key_id, value);
  }
  void attribute(uint32_t key_id, const char* text) const {
    shim_write_text(writer_, key_id, text);
  }
  void shared_text(uint32_t key_id, uint32_t text_id) const {
    shim_write_text_id(writer_, key_id, text_id);
  }
  void flow_start(uint64_t id) const { shim_write_flow_start(writer_, id); }
  void flow_end(uint32_t name_id, uint64_t id) const { shim_write_flow_end(writer_, name_id, id); }
  void message(const shim_message& message) const { shim_write_message(writer_, &message); }

 private:
  bool write(uint32_t name_id, const shim_event_record& event) const {
    return shim_write_event(writer_, name_id, &event);
  }

  shim_writer* writer_;  // first, as shim_capture.declare_plain_hooks needs it
  const Host& host_;
};

}  // namespace shim
