#include "process/blame.hpp"

#include <algorithm>
#include <cstring>

#include "base/raw_file.hpp"

namespace shim {

void Blame::tell(int number) {
  if (const Instance* instance = running.load(std::memory_order_relaxed)) {
    const FixedText<512> line("shim: the plugin ", instance->name(), " crashed with SIG",
                              sigabbrev_np(number), " in the process stage\n");
    static_cast<void>(!write(STDERR_FILENO, line.c_str(), std::strlen(line.c_str())));
  }
  sigaction(number, &earlier_actions.at(std::ranges::find(kCrashes, number) - kCrashes.begin()),
            nullptr);
  static_cast<void>(raise(number));
}

Blame::Blame() : stack_(64 << 10) {
  const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action {};
  action.sa_handler = tell;
  action.sa_flags = SA_ONSTACK;
  for (size_t index = 0; index < kCrashes.size(); ++index) {
    sigaction(kCrashes.at(index), &action, &earlier_actions.at(index));
  }
}

Blame::~Blame() {
  point_at(nullptr);
  for (size_t index = 0; index < kCrashes.size(); ++index) {
    sigaction(kCrashes.at(index), &earlier_actions.at(index), nullptr);
  }
  sigaltstack(&earlier_stack_, nullptr);
}

}  // namespace shim
