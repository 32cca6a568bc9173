#include "attach/keeper.hpp"

#include <poll.h>

#include <thread>

#include "attach/family.hpp"
#include "base/proc.hpp"
#include "base/raw_bytes.hpp"
#include "base/unseen.hpp"
#include "capture/format/format.hpp"
#include "capture/format/windows.hpp"
#include "console/output.hpp"
#include "injector/injector.hpp"
#include "injector/target.hpp"
#include "loader/preload.hpp"
#include "run/life_watch.hpp"
#include "run/page_supply.hpp"

namespace shim::ctl {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

std::string maps_of(pid_t pid) {
  const std::vector<pid_t> threads = injector::threads_of(pid);
  return threads.empty() ? "" : proc_text(threads.front(), "maps");
}

std::string name_of_process(pid_t pid) {
  return format("{} (process {})", name_of_program(pid), pid);
}

// Before anything is changed in it.
void require_no_other_shim(pid_t pid) {
  const std::string maps = maps_of(pid);
  if (maps.find(format("/{}", kLibraryName)) == std::string::npos) {
    return;
  }
  if (maps.find(library_path().native() + "\n") == std::string::npos) {
    throw Error("it has loaded another build of Shim; use that one, or start the program again");
  }
  if (const std::string plan = variable_of(pid, kPlanVariable);
      !plan.empty() && plan.find(format("\"{}\":", capture::kAttachedKey)) == std::string::npos) {
    throw Error("it runs under Shim already; 'shim_ctl report' reads its run so far");
  }
}

// One that is busy has only one thread, and that was in a hook.
void ask(pid_t pid, const std::string& request) {
  const injector::Task task{
      library_path().parent_path().native() + std::string(capture::kAttachedLibrary),
      capture::kErrandFunction, request, request != capture::kLeaveRequest};
  const auto end = Steady::now() + 10s;
  while (injector::may_share_memory(pid) && Steady::now() < end) {
    std::this_thread::sleep_for(1ms);
  }
  std::string reply(capture::kBusyReply);
  while (reply == capture::kBusyReply && Steady::now() < end) {
    reply = injector::run_in(pid, task);
  }
  if (reply.empty()) {
    throw Error("it cannot load {}, and its glibc does not say why", task.library);
  }
  if (reply != capture::kDoneReply) {
    throw Error("{}", reply == capture::kBusyReply ? "it stays within a hook or a vfork" : reply);
  }
}

}  // namespace

Keeper::Keeper(const AttachOptions& options, const Plan& plan, const capture::RunFiles& files)
    : options_(options), plan_(plan), files_(files) {}

// In place, since it is mapped.
void Keeper::write_lease(capture::Lease lease) const {
  const RawFile file((plan_.run_directory / capture::kLeaseName).c_str(), O_WRONLY | O_CREAT);
  static_cast<void>(!pwrite(file.number(), &lease, sizeof lease, 0));
}

bool Keeper::has_lease(pid_t pid) const {
  return maps_of(pid).find(format("/{}/{}", plan_.run_directory.filename().native(),
                                  capture::kLeaseName)) != std::string::npos;
}

void Keeper::join(pid_t pid, bool is_rank) {
  std::vector<Path> paths{library_path(), plan_.run_directory};
  for (const PlannedPlugin& plugin : plan_.plugins) {
    paths.push_back(plugin.path);
  }
  injector::require_joinable(pid, paths, options_.despite_seccomp);
  require_no_other_shim(pid);
  Plan given = plan_;
  given.general.member(capture::kAttachedKey) =
      Json::Object{{"children", options_.children || options_.job}, {"is_rank", is_rank}};
  ask(pid, given.environment_value());
  joined_.push_back(pid);
  files_.note({capture::kUnseenEntry, "function",
               format("what {} began before the attach", name_of_program(pid)),
               "calls in progress, blocks, handles, requests and function pointers",
               "start it with 'shim_ctl run'"});
}

void Keeper::join_all() {
  write_lease({getpid(), 0});
  const bool is_family = options_.children || options_.job;
  const std::vector<pid_t> roots = options_.job ? job_of(options_.pid) : std::vector{options_.pid};
  const std::set<pid_t> ranks = ranks_among(is_family ? with_descendants(roots) : roots);
  join(options_.pid, ranks.contains(options_.pid));
  // Until they are joined, they may start more.
  constexpr int kMostPasses = 3;
  std::set<pid_t> tried{options_.pid};
  for (int pass = 0; is_family && pass < kMostPasses; ++pass) {
    for (const pid_t pid : with_descendants(roots)) {
      try {
        if (tried.insert(pid).second && !has_lease(pid)) {
          join(pid, ranks.contains(pid));
        }
      } catch (const Error& error) {
        if (!injector::threads_of(pid).empty() && !has_lease(pid)) {
          const std::string_view text = error.what();
          const size_t end = std::min(text.find("; "), text.size());
          files_.note({capture::kUnseenEntry, kUnseenProcess, name_of_process(pid),
                       text.substr(0, end), text.substr(std::min(end + 2, text.size()))});
        }
      }
    }
  }
  if (!options_.quiet) {
    tell(format("shim: attached to {}{}; Ctrl-C detaches\n",
                printable(name_of_process(options_.pid)),
                joined_.size() > 1 ? format(" and {} more", joined_.size() - 1) : ""));
  }
}

void Keeper::wait(int descriptor, WindowKeeper& windows) const {
  const auto start = Steady::now();
  const std::chrono::nanoseconds delay(capture::WindowSettings(plan_.general).delay_ns);
  auto next_look = start;
  PageSupply pages(files_.directory(), windows.page_orders());
  pages.start();
  LifeWatch watch(files_, options_.pid);
  while (std::ranges::any_of(joined_, is_alive)) {
    if (Steady::now() >= next_look) {
      next_look = Steady::now() + watch.look();
    }
    const std::chrono::nanoseconds left =
        options_.duration ? delay + *options_.duration - (Steady::now() - start) : 1s;
    const timespec pause{0,
                         std::min<std::chrono::nanoseconds>({left, windows.look(), 50ms}).count()};
    pollfd closing{descriptor, POLLIN, 0};
    if (left <= 0s || ppoll(&closing, 1, &pause, nullptr) > 0) {
      return;
    }
  }
}

void Keeper::leave(pid_t pid) const {
  injector::require_joinable(pid, {}, options_.despite_seccomp);
  ask(pid, std::string(capture::kLeaveRequest));
}

bool Keeper::leave_all() const {
  write_lease({getpid(), 1});
  bool are_all_left = true;
  // The ones that have been joined come first, so that their time ends at once.
  std::vector<pid_t> candidates{options_.pid};
  if (options_.children || options_.job) {
    const std::vector<pid_t> all = all_processes();
    candidates.insert(candidates.end(), joined_.begin(), joined_.end());
    candidates.insert(candidates.end(), all.begin(), all.end());
  }
  std::set<pid_t> tried;
  for (const pid_t pid : candidates) {
    try {
      if (tried.insert(pid).second && has_lease(pid)) {
        leave(pid);
      }
    } catch (const Error& error) {
      if (has_lease(pid)) {
        are_all_left = false;
        tell(printable(
                 format("shim: cannot detach from {}: {}", name_of_process(pid), error.what())) +
             "\nshim: it stops recording by itself, and a later attach takes out the rest\n");
      }
    }
  }
  write_lease({0, 1});
  std::error_code ignored;
  std::filesystem::remove(plan_.run_directory / capture::kLeaseName, ignored);
  return are_all_left;
}

}  // namespace shim::ctl
