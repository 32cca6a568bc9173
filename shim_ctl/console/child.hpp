// Running another program.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>

#include "base/files.hpp"
#include "base/text.hpp"
#include "console/group_witness.hpp"

namespace shim::ctl {

class Child {
 public:
  // The program starts with the signal mask and dispositions that shim_ctl started with, and dies
  // if shim_ctl is killed. `variables` are "NAME=value", laid over the environment. With an
  // `error_log` it runs in the background: in a process group of its own, with no input or output.
  explicit Child(const Strings& arguments, const Strings& variables = {},
                 const Path& error_log = {});

  // Why it could not be started, or 0.
  int start_error() const { return start_error_; }
  pid_t pid() const { return pid_; }

  // All but the standard three, so that the child alone holds what it was given.
  void close_inherited_descriptors() const;

  // Passes on signals that are sent to shim_ctl, stops whenever the child does, and returns the
  // status as waitpid gives it. Meanwhile it calls `look`, which says when to do so again.
  int wait(const std::function<std::chrono::nanoseconds()>& look = nullptr,
           std::chrono::nanoseconds latest_first_look = std::chrono::hours(1));

  const rusage& usage() const { return usage_; }  // after that

  // For one in the background. Nothing if its group had to be killed.
  std::optional<int> wait_or_kill(int seconds);

 private:
  void pass_on(const siginfo_t& signal_info) const;
  void stop_too(int signal_number) const;

  pid_t pid_ = 0;
  int start_error_ = 0;
  rusage usage_{};
  sigset_t watched_{};
  std::optional<GroupWitness> witness_;
};

// As in "exited with status 3" or "was killed by SIGSEGV".
std::string describe_ending(int wait_status);

// Dies of the signal that killed the child, or returns the status to exit with.
int end_like(int wait_status);

}  // namespace shim::ctl
