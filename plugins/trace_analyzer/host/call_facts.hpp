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

struct CallFacts {
  explicit CallFacts(const shim_event& call) {
    for (const shim_attribute& attribute : shim::attributes_of(call)) {
      if (has_key(attribute, "bytes")) {
        bytes = attribute.number;
      } else if (has_key(attribute, "error")) {
        error = attribute.text != nullptr ? attribute.text : "";
      } else if (has_key(attribute, "file") || (file == nullptr && has_key(attribute, "path"))) {
        file = attribute.text;
      }
    }
  }

  const char* file = nullptr;
  const char* error = nullptr;
  std::optional<int64_t> bytes;
};

}  // namespace trace_analyzer
