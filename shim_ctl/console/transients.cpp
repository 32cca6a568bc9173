// Removes what shim::Transient objects hold, in shim_ctl and its plugins, when a signal ends it.
#include <shim/base.h>

#include <csignal>
#include <list>
#include <mutex>
#include <shim/support/blocked_signals.hpp>
#include <string>

#include "base/raw_file.hpp"

namespace shim::ctl {
namespace {

struct NotedPath {
  std::string path;
  pid_t creator;
  bool operator==(const NotedPath&) const = default;
};

std::mutex noted_mutex;
auto* const noted_paths = new std::list<NotedPath>();

void remove_tree(int folder, const char* name) {
  if (unlinkat(folder, name, 0) != 0 && errno == EISDIR) {
    const RawFile inner(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, folder);
    inner.list([&inner](const char* entry) { remove_tree(inner.number(), entry); });
    unlinkat(folder, name, AT_REMOVEDIR);
  }
}

void remove_and_end(int signal_number) {
  noted_mutex.lock();  // whoever holds it has blocked this signal, and so is another thread
  for (const NotedPath& noted : *noted_paths) {
    if (noted.creator == getpid()) {
      remove_tree(AT_FDCWD, noted.path.c_str());
    }
  }
  static_cast<void>(signal(signal_number, SIG_DFL));
  static_cast<void>(raise(signal_number));
  sigset_t one{};
  sigaddset(&one, signal_number);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
}

void catch_ending_signals() {
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGXFSZ}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler == SIG_DFL) {
      action.sa_handler = remove_and_end;
      sigfillset(&action.sa_mask);
      sigaction(number, &action, nullptr);
    }
  }
}

}  // namespace
}  // namespace shim::ctl

extern "C" SHIM_EXPORT void shim_note_transient(const char* path, bool is_there) {
  using namespace shim::ctl;
  const shim::BlockedSignals blocked;
  const std::scoped_lock lock(noted_mutex);
  if (is_there) {
    catch_ending_signals();
    noted_paths->push_back({path, getpid()});
  } else {
    noted_paths->remove({path, getpid()});
  }
}
