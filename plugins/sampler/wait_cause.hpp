// What a thread is blocked in, from its file "syscall" in /proc.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sampler {

struct Blockage {
  // Nothing for a thread that is runnable.
  static std::optional<Blockage> parse(std::string_view text);

  bool is_at(const Blockage& other) const {
    return stack_pointer == other.stack_pointer && address == other.address;
  }

  // The thread whose end it may be waiting for, or 0.
  pid_t joined_thread() const;

  // One of the texts of <shim/waits.h>, but never a join.
  using Text = std::array<char, 32>;
  const char* cause(pid_t thread_id, Text& room) const;

  long system_call = -1;
  std::array<uint64_t, 6> arguments{};
  uintptr_t stack_pointer = 0;
  uintptr_t address = 0;  // within the instruction that entered the kernel
};

}  // namespace sampler
