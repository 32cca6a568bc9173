#include "process/blame.hpp"

#include <algorithm>
#include <cstring>
#include <shim/support/libc.hpp>

#include "base/raw_file.hpp"

namespace shim {
namespace {

constexpr size_t kSignalStackBytes = 64 << 10;

}  // namespace

void Blame::tell(int number) {
  const Blame& blame = *innermost.load();
  if (const Instance* instance = running.load(std::memory_order_relaxed);
      instance != nullptr || !blame.plugin_.empty()) {
    const FixedText<512> line(
        "shim: the plugin ",
        blame.plugin_.empty() && instance != nullptr ? instance->name() : blame.plugin_,
        " crashed with SIG", libc::signal_name(number), " ", blame.occasion_, "\n");
    static_cast<void>(!write(STDERR_FILENO, line.c_str(), std::strlen(line.c_str())));
  }
  sigaction(number, &earlier_actions.at(std::ranges::find(kCrashes, number) - kCrashes.begin()),
            nullptr);
  static_cast<void>(raise(number));
}

Blame::Blame(std::string plugin, std::string occasion)
    : plugin_(std::move(plugin)), occasion_(std::move(occasion)), outer_(innermost.exchange(this)) {
  if (outer_ != nullptr) {
    return;
  }
  stack_.resize(kSignalStackBytes);
  const stack_t stack{.ss_sp = stack_.data(), .ss_flags = 0, .ss_size = stack_.size()};
  sigaltstack(&stack, &earlier_stack_);
  struct sigaction action {};
  action.sa_handler = tell;
  action.sa_flags = SA_ONSTACK;
  for (size_t index = 0; index < kCrashes.size(); ++index) {
    sigaction(kCrashes.at(index), &action, &earlier_actions.at(index));
  }
}

void Blame::watch_thread() {
  struct Stack {
    Stack() {
      const stack_t stack{.ss_sp = bytes.data(), .ss_flags = 0, .ss_size = bytes.size()};
      sigaltstack(&stack, nullptr);
    }
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;
    ~Stack() {
      const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
      sigaltstack(&none, nullptr);
    }

    std::vector<char> bytes = std::vector<char>(kSignalStackBytes);
  };
  if (stack_t now{}; sigaltstack(nullptr, &now) == 0 && (now.ss_flags & SS_DISABLE) != 0) {
    static thread_local Stack stack;
  }
}

Blame::~Blame() {
  if (outer_ != nullptr) {
    innermost = outer_;
    return;
  }
  point_at(nullptr);
  for (size_t index = 0; index < kCrashes.size(); ++index) {
    sigaction(kCrashes.at(index), &earlier_actions.at(index), nullptr);
  }
  sigaltstack(&earlier_stack_, nullptr);
  innermost = nullptr;
}

}  // namespace shim
