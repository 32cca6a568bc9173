// shim_ctl attach
//
// A child in a session of its own does the attaching and detaching, so that the program is left in
// order however the command is ended.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "attach/keeper.hpp"
#include "base/environment.hpp"
#include "base/proc.hpp"
#include "base/secrets.hpp"
#include "capture/format/format.hpp"
#include "capture/reader/journal.hpp"
#include "console/output.hpp"
#include "injector/target.hpp"
#include "loader/library.hpp"
#include "loader/sanitizer.hpp"
#include "run/finishing.hpp"
#include "run/run_checks.hpp"

namespace shim::ctl {
namespace {

enum KeeperStatus { kDetached = 0, kNotAttached = 1, kNotDetached = 2 };

void require_attachable(const Plan& plan) {
  for (const PlannedPlugin& plugin : plan.plugins) {
    if (!missing_sanitizer(plugin.path).empty()) {
      throw Error("{} is built with AddressSanitizer, so the program needs 'shim_ctl run'",
                  plugin.path.string());
    }
    load_plugin(plugin.path);  // one that cannot be loaded must not get into the program
  }
}

// Only its parent is told, so this is what the program has said itself.
std::string ending_of(const Plan& plan, pid_t pid) {
  std::string ending;
  for (const Program& program : Journal(RunFolder::locate(plan.run_directory)).programs) {
    ending = program.pid == pid ? program.ending : ending;
  }
  if (!ending.empty() && (ending != capture::kReplaced || is_alive(pid))) {
    return ending;
  }
  return is_alive(pid) ? std::string(capture::kLeftRunning) : "ended";
}

void tell_failure(pid_t pid, const char* cause) {
  tell(printable(format("shim: cannot attach to process {}: {}", pid, cause)) + "\n");
}

int keep(const AttachOptions& options, const Plan& plan, const capture::RunFiles& files,
         int descriptor) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  setsid();
  const std::string own_id = std::to_string(getpid());
  Keeper keeper(options, plan, files);
  files.note({capture::kLaunchEntry, own_id});
  WindowKeeper windows(plan, files, false);
  try {
    keeper.join_all();
  } catch (const std::exception& error) {
    tell_failure(options.pid, error.what());
    keeper.leave_all();
    std::error_code ignored;
    std::filesystem::remove_all(plan.run_directory, ignored);
    return kNotAttached;
  }
  keeper.wait(descriptor, windows);
  const bool is_detached = keeper.leave_all();
  files.note(
      {capture::kExitEntry, own_id, std::to_string(now_unix_ns()), ending_of(plan, options.pid)});
  return is_detached ? kDetached : kNotDetached;
}

// Returns a KeeperStatus. The first signal asks it to detach, and a second ends only this process.
int run_keeper(const AttachOptions& options, const Plan& plan, const capture::RunFiles& files) {
  sigset_t watched{};
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
    sigaddset(&watched, number);
  }
  static_cast<void>(signal(SIGCHLD, SIG_DFL));
  sigset_t before{};
  sigprocmask(SIG_BLOCK, &watched, &before);
  std::array<int, 2> ends{};
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) {
    throw Error("cannot start a process: {}", std::strerror(errno));
  }
  if (child == 0) {
    close(ends[1]);
    try {
      _exit(keep(options, plan, files, ends[0]));
    } catch (const std::exception& error) {
      tell(format("shim: {}\n", error.what()));
      _exit(kNotDetached);
    }
  }
  close(ends[0]);
  int status = 0;
  int number = SIGCHLD;
  while (waitpid(child, &status, WNOHANG) == 0 && (number == SIGCHLD || number < 0)) {
    number = sigwaitinfo(&watched, nullptr);
  }
  close(ends[1]);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    return Keeper(options, plan, files).leave_all() ? kDetached : kNotDetached;
  }
  return WEXITSTATUS(status);
}

int attach_with(const AttachOptions& options, Planner& planner) {
  injector::require_joinable(options.pid, {}, options.despite_seccomp);
  Plan plan = planner.plan_new_run();
  plan.is_quiet = options.quiet;
  require_attachable(plan);
  if (!options.quiet) {
    tell_problems(planner.problems());
  }
  const std::string line = proc_text(options.pid, "cmdline");
  const Strings command =
      split(plan.general["capture.keep_secrets"].boolean() ? line : without_secrets(line), '\0');
  const std::string name = name_of_program(options.pid);
  plan.run_directory = claim_folder(plan.run_directory);
  Json manifest = make_manifest(plan.stored_json());
  manifest.member("warnings") = reasons_to_expect_nothing(plan);
  manifest.member("if_empty") = reasons_to_wait(planner.resolved());
  manifest.member(capture::kAttachedKey) = int64_t{options.pid};
  const capture::RunFiles files(plan.run_directory, to_raw_json(manifest), file_mode(plan.general));
  if (const int failure = files.prepare(); failure != 0) {
    throw Error("cannot create {}: {}", plan.run_directory.string(), std::strerror(failure));
  }
  const int status = run_keeper(options, plan, files);
  if (status == kNotAttached) {
    return kRunFailed;
  }
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  const std::string ending = ending_of(plan, options.pid);
  Json& launched = manifest.member("launched") =
      Json::Object{{"command", command}, {"pid", options.pid}, {"ending", ending}};
  if (!is_alive(options.pid)) {
    launched.member("ended_unix_ns") = now_unix_ns();
  }
  write_manifest(plan.run_directory, to_raw_json(manifest));
  const bool is_finished = finish_run_apart(
      plan, format("\nshim: {} (process {}) {}\n", printable(name), options.pid, ending));
  return is_finished && status == kDetached ? 0 : kRunFailed;
}

}  // namespace

int attach(const AttachOptions& options) {
  try {
    Planner planner(options.request);
    if (planner.problems().has_errors()) {
      tell_problems(planner.problems());
      return kRunFailed;
    }
    return attach_with(options, planner);
  } catch (const std::exception& error) {
    tell_failure(options.pid, error.what());
    return kRunFailed;
  }
}

}  // namespace shim::ctl
