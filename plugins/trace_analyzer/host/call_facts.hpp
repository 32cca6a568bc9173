// A call's file, bytes and error, found in one pass over its attributes.
#pragma once

#include <optional>
#include <shim/event.hpp>

namespace trace_analyzer {

// Keys are short and mostly differ at once, so a call of strcmp would cost more than the comparing.
template <size_t kBytes>
bool has_key(const shim_attribute& attribute, const char (&key)[kBytes]) {  // NOLINT(*-c-arrays)
#pragma GCC unroll 16
  for (size_t index = 0; index < kBytes; ++index) {
    if (attribute.key[index] != key[index]) {
      return false;
    }
  }
  return true;
}

// Of a call, a group, or a share of some totals.
struct CallFacts {
  explicit CallFacts(const shim_event& call) : self_ns(call.self_ns) {
    for (const shim_attribute& attribute : shim::attributes_of(call)) {
      if (has_key(attribute, "bytes")) {
        bytes = attribute.number;
      } else if (has_key(attribute, "file") || (file == nullptr && has_key(attribute, "path"))) {
        file = attribute.text;
      } else if (has_key(attribute, "error")) {
        error = attribute.text != nullptr ? attribute.text : "";
        errors = 1;
      } else if (has_key(attribute, "from_file")) {
        source = attribute.text;
      } else if (has_key(attribute, "stream_bytes")) {
        bytes = attribute.number;
        is_streams_own = true;
      } else if (has_key(attribute, "mapped_bytes")) {
        mapped_bytes = static_cast<uint64_t>(attribute.number);
      }
    }
    if (call.type == SHIM_EVENT_TOTALS) {
      calls = static_cast<uint64_t>(shim::number_attribute(call, "calls"));
      errors = static_cast<uint64_t>(shim::number_attribute(call, "errors"));
      self_ns = shim::number_attribute(call, "self_ns");
    } else if (const shim_group* group = shim::group_of(call)) {
      calls = group->calls;
    }
  }

  const char* file = nullptr;
  const char* source = nullptr;  // a second file, which is read
  const char* error = nullptr;
  std::optional<int64_t> bytes;
  bool is_streams_own = false;  // the bytes are a refill's or a drain's, and not the program's
  uint64_t mapped_bytes = 0;
  uint64_t calls = 1;
  uint64_t errors = 0;
  int64_t self_ns;
};

}  // namespace trace_analyzer
