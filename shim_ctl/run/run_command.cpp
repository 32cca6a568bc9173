// shim_ctl run
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "base/environment.hpp"
#include "base/secrets.hpp"
#include "capture/format/format.hpp"
#include "command_line/sanitizer_restart.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "loader/job.hpp"
#include "loader/library.hpp"
#include "loader/preload.hpp"
#include "loader/program_names.hpp"
#include "run/commands.hpp"
#include "run/early_summary.hpp"
#include "run/ended_sweep.hpp"
#include "run/finishing.hpp"
#include "run/life_watch.hpp"
#include "run/page_supply.hpp"
#include "run/run_checks.hpp"
#include "runtime/recorder/usage.hpp"
#include "windows/window_keeper.hpp"

namespace shim::ctl {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

Strings variables_for(const Plan& plan, bool preloads) {
  const Path library = library_path();
  if (!is_present(library) || library.string().find(':') != std::string::npos) {
    throw Error("cannot preload {}: {}", library.string(),
                is_present(library) ? "its path has a colon" : "it is missing");
  }
  Strings variables{format("{}={}", kPlanVariable, plan.environment_value())};
  for (const ListItem& need : preloads ? preload_items() : std::vector<ListItem>()) {
    const std::string before = environment(need.variable.c_str());
    variables.push_back(
        format("{}={}{}{}", need.variable, before, before.empty() ? "" : ":", need.item));
  }
  return variables;
}

// So that the program's neighbours in a pipeline see it end, and only it writes to its output.
void let_go_of_descriptors(const Child& child) {
  child.close_inherited_descriptors();
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  static_cast<void>(signal(SIGPIPE, SIG_IGN));
  static_cast<void>(signal(SIGXFSZ, SIG_IGN));
}

void note_exit(const capture::RunFiles& files, int wait_status) {
  files.note({capture::kExitEntry, std::to_string(getpid()), std::to_string(now_unix_ns()),
              describe_ending(wait_status)});
}

// Leaves nothing behind if the program does not start.
void give_up(const Plan& plan, const capture::RunFiles& files, int exit_status) {
  if (plan.job_rank.empty()) {
    std::filesystem::remove_all(plan.run_directory);
  } else {
    note_exit(files, W_EXITCODE(exit_status, 0));
    leave_job(plan.run_directory, plan.job_rank);
  }
}

Strings recorded_command(const Strings& program, const Plan& plan) {
  if (plan.general["capture.keep_secrets"].boolean()) {
    return program;
  }
  Strings words(1);
  for (const char letter : without_secrets(join(program, {"\0", 1}))) {
    letter == '\0' ? words.emplace_back() : words.back() += letter;
  }
  return words;
}

// The journal goes with the folder, which later processes make again.
bool has_lost_folder(const capture::RunFiles& files, const std::string& own_id) {
  std::ifstream journal(files.journal_path());
  const std::string own_entry = join({capture::kLaunchEntry, own_id, ""}, {"\0", 1});
  std::string line;
  while (std::getline(journal, line) && line != own_entry) {
  }
  return line != own_entry;
}

// Our own working directory has gone with it.
void follow_renamed_folder(Plan& plan) {
  std::error_code removed;
  const Path here = std::filesystem::current_path(removed);
  if (!plan.destination.empty() && !removed) {
    plan.destination = here / plan.destination.filename();
    plan.general.member("outdir") = here;
  }
}

void load_plugins(const Plan& plan) {
  for (const PlannedAdapter& adapter : plan.adapters) {
    restart_if_sanitized(adapter.path);
  }
  for (const PlannedPlugin& plugin : plan.plugins) {
    try {
      load_plugin(plugin.path);  // an unresolved symbol shows only now
    } catch (const Error& error) {
      if (plugin.is_required) {
        throw Error("the required plugin {} failed: {}", plugin.name, error.what());
      }
      throw;
    }
  }
}

// Throws an Error if it is known already that a required plugin would not run.
void check_required(const Plan& plan, const std::string& program, const ProgramCheck& check) {
  const PlannedPlugin* required = plan.first_required(SHIM_STAGE_CALLS);
  if (required != nullptr && !check.unseen.empty()) {
    throw Error("the required plugin {} cannot follow {}: {}", required->name,
                check.unseen.front().what, check.unseen.front().why);
  }
  if (required != nullptr && environment("HABANA_SHIM_DISABLE") == "1") {
    throw Error(
        "the required plugin {} cannot follow {}: HABANA_SHIM_DISABLE=1 turns profiling off",
        required->name, program);
  }
}

// Empty unless a process has stopped the run.
std::string reason_for_stop(const Plan& plan) {
  std::string line;
  if (plan.launcher_pid != 0) {
    std::ifstream note(plan.stop_note());
    std::getline(note, line);
  }
  return line;
}

// False if a required plugin has not done its work on the run.
bool end_run(const Plan& plan, const Json& manifest, const std::optional<JobMember>& member,
             const std::string& program, int status, std::string early_parts) {
  bool is_last = !member;
  try {
    if (member) {
      offer_cpus(plan.run_directory);
      is_last = leave_job(plan.run_directory, member->rank);
    }
    if (member && is_last) {
      take_offered_cpus(plan.run_directory);
    }
    if (is_last) {
      write_manifest(plan.run_directory, to_raw_json(manifest));
    }
  } catch (const std::exception& error) {
    if (!plan.is_quiet) {
      tell(format("shim: {}\n", error.what()));
    }
  }
  const std::string heading = format(
      "\nshim: {}{} {}\n",
      member ? format("{}rank {} of ", is_last ? "last to end, " : "", printable(member->rank))
             : "",
      printable(program), describe_ending(status));
  if (is_last) {
    return finish_run_apart(plan, heading, std::move(early_parts),
                            member ? 0 : manifest["launched"]["pid"].integer());
  }
  if (status != 0 && !plan.is_quiet) {
    tell(format("{}shim: if no summary follows, 'shim_ctl report {}' makes it\n", heading,
                shell_word(printable(short_path(plan.final_directory())))));
  }
  return true;
}

// Removes the output folder and its parents in the end, as far as they are new and have stayed
// empty.
class NewFolders {
 public:
  explicit NewFolders(Path folder) {
    for (; !is_present(folder) && folder.has_relative_path(); folder = folder.parent_path()) {
      folders_.push_back(folder);
    }
  }
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders() {
    for (const Path& folder : folders_) {
      rmdir(folder.c_str());
    }
  }

 private:
  std::vector<Path> folders_;
};

// Returns the program's wait status.
int watch_until_end(Child& child, const Plan& plan, const capture::RunFiles& files,
                    WindowKeeper& windows, EndedSweep& ended, EarlySummary& early) {
  LifeWatch watch(files, child.pid());
  const auto look = [&] {
    if (!reason_for_stop(plan).empty()) {
      kill(child.pid(), SIGKILL);  // an orphan cannot do that itself
    }
    early.look(child.pid());
    const std::chrono::nanoseconds pause = watch.look();
    const std::chrono::nanoseconds next = std::min(pause, windows.look());
    return ended.sweep() ? std::chrono::nanoseconds() : next;
  };
  return child.wait(look, windows.look());
}

int launch(const RunOptions& options, Planner& planner, const std::optional<JobMember>& member) {
  Strings program = options.wrapper;
  program.insert(program.end(), options.program.begin(), options.program.end());
  Plan plan = planner.plan_new_run();
  plan.is_quiet = options.quiet;
  load_plugins(plan);
  // Only now, as loading may have started us again.
  if (!options.quiet && (!member || member->rank == "0")) {
    tell_problems(planner.problems());
  }
  const ProgramCheck check =
      check_program(options.program.front(), plan.general["programs"].strings());
  check_required(plan, options.program.front(), check);
  if (!options.wrapper.empty() && check.path.empty()) {
    tell(printable(
             format("shim: cannot run {}: {}", options.program.front(), std::strerror(ENOENT))) +
         "\n");
    return kNotFound;
  }
  EarlySummary early(plan, planner.resolved());
  const NewFolders new_folders(plan.may_record_nothing() ? plan.run_directory.parent_path() : "");
  plan.launcher_pid = plan.first_required(SHIM_STAGE_CALLS) != nullptr ? getpid() : 0;
  if (member) {
    join_job(*member, plan);
  } else {
    // Runs in different containers may share a folder, a second and a process id.
    plan.run_directory = claim_folder(plan.run_directory);
  }
  Json manifest = make_manifest(plan.stored_json());
  if (member) {
    keep_creation_time(plan.run_directory, manifest);
  }
  manifest.member("warnings") = reasons_to_expect_nothing(plan);
  manifest.member("unseen") = json_of(check.unseen);
  if (!options.wrapper.empty()) {
    manifest.member("awaited") = options.program.front();
  }
  manifest.member("if_empty") = reasons_to_wait(planner.resolved());
  const std::string first_manifest = to_raw_json(manifest);
  const capture::RunFiles files(plan.run_directory, first_manifest, file_mode(plan.general));
  const std::string own_id = std::to_string(getpid());
  // A file size limit is an error here, and the program gets the signal as it would have.
  const sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
  Strings variables;
  try {
    variables = variables_for(plan, check.takes_preload);
    if (!options.wrapper.empty()) {
      variables.push_back(format("{}={}", kAwaitedVariable, awaited_value(options.program)));
    }
    files.note({capture::kLaunchEntry, own_id});
    // That has written it too, unless a job's folder had one or there was a failure to tell.
    if (std::error_code absent;
        member || std::filesystem::file_size(plan.run_directory / capture::kManifestName, absent) !=
                      first_manifest.size()) {
      write_manifest(plan.run_directory, first_manifest);
    }
  } catch (const Error&) {
    give_up(plan, files, kRunFailed);
    throw;
  }
  WindowKeeper windows(plan, files, !member || member->rank == "0");
  static_cast<void>(signal(SIGXFSZ, inherited));

  const int64_t began_unix_ns = now_unix_ns();
  early.note_launch();
  PageSupply pages(files.directory(), windows.page_orders());
  Child child(program, variables);
  if (child.start_error() != 0) {
    const int failure = child.start_error() == ENOENT ? kNotFound : kCannotExecute;
    give_up(plan, files, failure);
    tell(printable(format("shim: cannot run {}: {}", program.front(),
                          std::strerror(child.start_error()))) +
         "\n");
    return failure;
  }
  let_go_of_descriptors(child);
  EndedSweep ended(plan);
  pages.start();
  const int status = watch_until_end(child, plan, files, windows, ended, early);
  pages.end();
  const std::string stop = reason_for_stop(plan);

  // The program has run, so only a required plugin may still change the exit status.
  capture::ProgramFigures figures = capture::figures_of_reaped(child.pid(), &child.usage());
  follow_renamed_folder(plan);
  manifest.member("launched") = Json::Object{{"command", recorded_command(program, plan)},
                                             {"pid", child.pid()},
                                             {"ending", describe_ending(status)},
                                             {"ended_unix_ns", now_unix_ns()}};
  if (has_lost_folder(files, own_id)) {
    manifest.member("warnings")
        .append("the run's folder was removed while the program ran, with what it held by then");
  }
  for (const std::string& warning : ended.finish()) {
    manifest.member("warnings").append(warning);
  }
  note_exit(files, status);
  figures.began_unix_ns = began_unix_ns;
  files.note_program(capture::kReapedEntry, figures, describe_ending(status),
                     first_bytes(join(recorded_command(program, plan), " "),
                                 sizeof(capture::FileHeader::command)));
  windows.finish();
  std::string early_parts = early.finish(manifest);
  const bool is_finished =
      end_run(plan, manifest, member, program.front(), status, std::move(early_parts));
  if (!stop.empty()) {
    tell(stop + "\n");
  }
  return !stop.empty() || (!is_finished && status == 0) ? kStoppedStatus : end_like(status);
}

}  // namespace

int run(const RunOptions& options) {
  try {
    Planner planner(options.request);
    if (planner.problems().has_errors()) {
      tell_problems(planner.problems());
      return kRunFailed;
    }
    // Freeing the configuration piece by piece would only keep the user waiting.
    std::exit(launch(options, planner, JobMember::find()));  // NOLINT(concurrency-mt-unsafe)
  } catch (const std::exception& error) {
    tell(format("shim: {}\n", error.what()));
    return kRunFailed;
  }
}

}  // namespace shim::ctl
