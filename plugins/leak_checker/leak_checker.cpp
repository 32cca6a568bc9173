// LeakChecker: finds memory and handles that are never released, or released twice.
#include <shim/attach.h>

#include <map>
#include <shim/plugin.hpp>

#include "scan/glibc.hpp"
#include "scan/threads.hpp"
#include "tracker.hpp"

namespace leak_checker {

class LeakChecker {
 public:
  explicit LeakChecker(shim::Host& host)
      : host_(host), tracking_(host, host.setting<bool>("heap")) {
    const auto choose = [this](const shim_function& function, uint32_t) {
      return hooks_for(function);
    };
    if (host.raw()->find_extension(host.raw(), SHIM_EXTENSION_ATTACH) != nullptr) {
      spare_blocked_transfers();
    } else if (host.setting<bool>("heap")) {
      glibc::keep_free_blocks_recognisable();
    }
    host.leave_arguments();
    if (host.setting<bool>("heap")) {
      host.for_each_function({"allocator", ""}, choose,
                             SHIM_REPEAT_INTERRUPTED_EXIT | SHIM_ENTER_HIDDEN_CALLS);
    }
    if (host.setting<bool>("handles")) {
      host.for_each_function({"!allocator", ""}, choose, SHIM_REPEAT_INTERRUPTED_EXIT);
    }
    host.on_enter({"allocator", "_exit"},
                  [this](const shim::AnyCall& call) { tracking_.books.check(call.raw().args); });
  }

  void after_fork() { tracking_.books.restart_after_fork(); }
  void finish() { tracking_.books.check(nullptr); }

 private:
  shim_hooks hooks_for(const shim_function& function) {
    Tracker tracker(tracking_, function);
    for (const shim_fact& fact : shim::facts_of(function)) {
      if (const shim_handles* handles = shim_handles_of(&fact)) {
        tracker.add({handles, &account_of(*handles), fact.role == SHIM_FACT_RETAINS}, fact.role);
      }
    }
    if (tracker.is_idle()) {
      return {};
    }
    const auto kept = std::make_shared<const Tracker>(std::move(tracker));
    const auto enter = [kept](const shim::AnyCall& call) { kept->enter(call); };
    const auto exit = [kept](const shim::AnyCall& call) { kept->exit(call); };
    return kept->has_releases() ? host_.hooks(enter, exit) : host_.hooks(shim::NoHook{}, exit);
  }

  // Adapters that name the same kind share its handles.
  Account& account_of(const shim_handles& handles) {
    const std::string name = handles.kind;
    std::unique_ptr<Account>& account = accounts_[name];
    if (account == nullptr) {
      account = std::make_unique<Account>();
      account->kind = {name, false, shim::name_id(host_, (name + " count").c_str())};
      account->is_heap = name == SHIM_HANDLE_HEAP;
      tracking_.books.add(*account);
    }
    Kind& kind = account->kind;
    kind.is_partly_seen = kind.is_partly_seen || (handles.flags & SHIM_HANDLES_PARTLY_SEEN) != 0;
    if (handles.bytes != nullptr) {
      kind.has_bytes = true;
      kind.counter_id = shim::name_id(host_, (name + " bytes").c_str());
    }
    return *account;
  }

  shim::Host& host_;
  Tracking tracking_;
  std::map<std::string, std::unique_ptr<Account>> accounts_;
};

}  // namespace leak_checker

SHIM_PLUGIN(leak_checker::LeakChecker);
