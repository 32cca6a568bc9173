// Reads Python's objects without calling it. Signal-safe.
#pragma once

#include <shim/scripts.h>

#include <cstring>
#include <string_view>

#include "adapters/python/layout.hpp"

namespace shim::python {

// For a thread that holds the GIL.
template <class Value = uintptr_t>
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] Value load(uintptr_t address) {
  return *reinterpret_cast<const Value*>(address);
}

// For a thread that was stopped anywhere, where a pointer may be stale or not yet set.
class Memory {
 public:
  // With null, every address is trusted.
  explicit Memory(shim_script_walk* walk) : walk_(walk) {}

  bool read(uintptr_t address, void* to, size_t bytes) const {
    return walk_ != nullptr
               ? walk_->read(walk_, address, to, bytes)
               : std::memcpy(to, reinterpret_cast<const void*>(address), bytes) != nullptr;
  }

  // Zero if it cannot be read.
  template <class Value = uintptr_t>
  Value at(uintptr_t address) const {
    Value value{};
    return read(address, &value, sizeof value) ? value : 0;
  }

 private:
  shim_script_walk* walk_;
};

// What a code object is called, in UTF-8.
class CodeName {
 public:
  CodeName(const Layout& layout, Memory memory, uintptr_t code);
  CodeName(const CodeName&) = delete;
  CodeName& operator=(const CodeName&) = delete;

  // Whether it came with Python, with an installed package or with Shim.
  bool is_library() const;
  bool is_shims() const { return file.ends_with("/shim/__init__.py") && is_installed(); }

  std::string_view function;  // with its first line, where the name alone says too little
  std::string_view file;
  int32_t first_line;

 private:
  bool is_installed() const;

  std::array<char, 256> function_buffer_;
  std::array<char, 1024> file_buffer_;
};

// The line of the instruction with that index, or else the last line before it.
int32_t line_at(const Layout& layout, Memory memory, uintptr_t code, int64_t instruction);

}  // namespace shim::python
