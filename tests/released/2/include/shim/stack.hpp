// Recording call stacks from a C++ plugin.
#pragma once

#include <shim/stack.h>

#include <algorithm>
#include <array>
#include <shim/writer.hpp>

namespace shim {

struct Stack {
  std::array<uintptr_t, SHIM_MAX_STACK_FRAMES> addresses;  // innermost first
  uint32_t count;
};

// Its functions work in the calls stage, also in a signal handler.
class Stacks {
 public:
  explicit Stacks(const Host& host)
      : host_(host), table_(host.extension<shim_stacks>(SHIM_EXTENSION_STACKS)) {}

  // The program's part of the calling thread's stack.
  Stack unwind(uint32_t most = SHIM_MAX_STACK_FRAMES, const void* signal_context = nullptr) const {
    Stack stack;
    stack.count = table_->unwind(host_.raw(), signal_context, stack.addresses.data(),
                                 std::min(most, SHIM_MAX_STACK_FRAMES));
    return stack;
  }

  // Adds to the event just written.
  void write(const Writer& writer, const Stack& stack) const {
    table_->write(host_.raw(), writer.raw(), stack.addresses.data(), stack.count);
  }

 private:
  const Host& host_;
  const shim_stacks* table_;
};

}  // namespace shim
