// Names the plugin that was running, if the process stage crashes.
#pragma once

#include <array>
#include <csignal>

#include "loader/instance.hpp"

namespace shim {

// Its handlers are in place for as long as it lives.
class Blame {
 public:
  Blame() : Blame("", "in the process stage") {}
  // For a stage with one plugin. It may lie within another's life.
  Blame(std::string plugin, std::string occasion);
  Blame(const Blame&) = delete;
  Blame& operator=(const Blame&) = delete;
  ~Blame();

  // For any further thread that runs plugins, until it ends.
  static void watch_thread();

  // For the calling thread. Null while the host's own code runs.
  static void point_at(const Instance* instance) {
    running.store(instance, std::memory_order_relaxed);
  }

 private:
  static constexpr std::array kCrashes{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

  static void tell(int number);

  static inline thread_local std::atomic<const Instance*> running = nullptr;
  static inline std::array<struct sigaction, kCrashes.size()> earlier_actions;
  static inline std::atomic<const Blame*> innermost = nullptr;
  std::string plugin_;
  std::string occasion_;
  const Blame* outer_;
  std::vector<char> stack_;  // the plugin may have used up its own
  stack_t earlier_stack_{};
};

}  // namespace shim
