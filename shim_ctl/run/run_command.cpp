// shim_ctl run
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "base/environment.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "loader/job.hpp"
#include "loader/library.hpp"
#include "run/commands.hpp"
#include "run/finishing.hpp"
#include "run/run_checks.hpp"
#include "runtime/recorder/capture_file.hpp"

namespace shim::ctl {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

std::string appended(const char* variable, const std::string& item) {
  const std::string before = environment(variable);
  return format("{}={}{}{}", variable, before, before.empty() ? "" : ":", item);
}

Strings variables_for(const Plan& plan) {
  const Path library = install_prefix() / "lib/libshim.so";
  if (!is_present(library) || library.string().find(':') != std::string::npos) {
    throw Error("cannot preload {}: {}", library.string(),
                is_present(library) ? "its path has a colon" : "it is missing");
  }
  Strings variables{format("{}={}", kPlanVariable, plan.environment_value())};
  // LD_PRELOAD is split at spaces too, and LD_LIBRARY_PATH is not.
  if (library.string().find(' ') == std::string::npos) {
    variables.push_back(appended("LD_PRELOAD", library));
  } else {
    variables.push_back(appended("LD_PRELOAD", library.filename()));
    variables.push_back(appended("LD_LIBRARY_PATH", library.parent_path()));
  }
  // A program built with AddressSanitizer would refuse to start behind a preloaded library.
  variables.push_back(appended("ASAN_OPTIONS", "verify_asan_link_order=0"));
  return variables;
}

// Runs in different containers may share a folder, a second and a process id.
void claim_run_directory(Plan& plan) {
  make_directories(plan.run_directory.parent_path());
  const std::string stem = plan.run_directory;
  for (int attempt = 2; mkdir(plan.run_directory.c_str(), 0777) != 0; ++attempt) {
    if (errno != EEXIST) {
      throw Error("cannot create the folder {}: {}", plan.run_directory.string(),
                  std::strerror(errno));
    }
    plan.run_directory = format("{}_{}", stem, attempt);
  }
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

void write_manifest(const Plan& plan, const Json& manifest) {
  write_whole_file(plan.run_directory / capture::kManifestName,
                   [&manifest](const File& file) { file.write(to_raw_json(manifest)); });
}

// Leaves nothing behind if the program does not start.
void give_up(const Plan& plan, const std::optional<JobMember>& member) {
  if (member) {
    leave_job(plan.run_directory, member->rank);
  } else {
    std::filesystem::remove_all(plan.run_directory);
  }
}

int launch(const Strings& program, Plan plan, const std::optional<JobMember>& member) {
  for (const PlannedPlugin& plugin : plan.plugins) {
    load_plugin(plugin.path);  // an unresolved symbol shows only now
  }
  if (member) {
    join_job(*member, plan);
  } else {
    claim_run_directory(plan);
  }
  Json manifest = make_manifest(plan.json());
  if (member) {
    keep_creation_time(plan.run_directory, manifest);
  }
  manifest.member("warnings") = reasons_to_expect_nothing(plan, program.front());
  // A file size limit is an error here, and the program gets the signal as it would have.
  const sighandler_t inherited = signal(SIGXFSZ, SIG_IGN);
  try {
    write_manifest(plan, manifest);
  } catch (const Error&) {
    give_up(plan, member);
    throw;
  }
  capture::set_aside_spare((plan.run_directory / capture::kSpareName).c_str());
  static_cast<void>(signal(SIGXFSZ, inherited));

  Child child(program, variables_for(plan));
  if (child.start_error() != 0) {
    give_up(plan, member);
    tell(format("shim: cannot run {}: {}\n", program.front(), std::strerror(child.start_error())));
    return child.start_error() == ENOENT ? kNotFound : kCannotExecute;
  }
  let_go_of_descriptors(child);
  const int status = child.wait();

  // The program has run, so nothing from here on may change the exit status.
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  manifest.member("launched") = Json::Object{{"command", program},
                                             {"pid", child.pid()},
                                             {"ending", describe_ending(status)},
                                             {"ended_unix_ns", now.count()}};
  bool is_last = !member;
  try {
    is_last = is_last || leave_job(plan.run_directory, member->rank);
    if (is_last) {
      write_manifest(plan, manifest);
    }
  } catch (const std::exception& error) {
    tell(format("shim: {}\n", error.what()));
  }
  const std::string heading = format(
      "\nshim: {}{} {}\n",
      member ? format("{}rank {} of ", is_last ? "last to end, " : "", printable(member->rank))
             : "",
      printable(program.front()), describe_ending(status));
  if (is_last) {
    finish_run_apart(plan, heading);
  } else if (status != 0) {
    tell(format("{}shim: if no summary follows, 'shim_ctl report {}' makes it\n", heading,
                shell_word(printable(short_path(plan.run_directory)))));
  }
  return end_like(status);
}

}  // namespace

int run(const RunOptions& options) {
  try {
    Planner planner(options.request);
    const std::optional<JobMember> member = JobMember::find();
    if (!member || member->rank == "0" || planner.problems().has_errors()) {
      tell_problems(planner.problems());
    }
    return planner.problems().has_errors() ? kRunFailed
                                           : launch(options.program, planner.plan(), member);
  } catch (const std::exception& error) {
    tell(format("shim: {}\n", error.what()));
    return kRunFailed;
  }
}

}  // namespace shim::ctl
