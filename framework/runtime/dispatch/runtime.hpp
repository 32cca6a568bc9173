// The calls stage: the plugins of one process, with their chains, threads and capture.
#pragma once

#include <shim/programs.h>

#include <functional>
#include <span>

#include "runtime/dispatch/threads.hpp"
#include "runtime/dispatch/windows.hpp"
#include "runtime/recorder/snapshot.hpp"

namespace shim {

class Runtime : public Stage {
 public:
  enum class Role {
    kRecords,
    kRecordsIfAsked,  // by a plugin that looks up the capture
    kLeftOut          // it has no plugins, and only passes the run on
  };

  // Loads the plugins. There is one at a time, and `plan` and its text must outlast it.
  // `process_now` serves shim_control.
  Runtime(const Plan& plan, std::string_view plan_text,
          std::function<bool(bool is_quiet)> process_now, Role role = Role::kRecords);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() override;

  static Runtime& get() { return *live_; }

  capture::Recorder& recorder() { return recorder_; }
  Threads& threads() { return threads_; }
  Windows& windows() { return *windows_; }

  // Guards the chains and the names. Take it before the recorder's, never after.
  QuietMutex& mutex() { return mutex_; }

  // Creates and starts the plugins that wait for this API, before any of its functions is added.
  // That takes the loader's lock, so the mutex must not be held unless that one is already.
  void meet_api(std::string_view api);
  // The same for all that wait.
  void stop_waiting();
  size_t waiting_plugins() const { return waiting_; }

  // See Chains.
  bool add_function(shim_binding& binding);
  void set_recording(bool recording);
  void build_deferred() { chains_.build_deferred(); }
  void put_in_front(const shim_any_function* front, const shim_any_function* back) {
    chains_.put_in_front(front, back);
  }
  bool records_from_first_call() const { return recorder_.is_wanted() && !chains_.awaits_start(); }
  void note_library(const std::string& path, const char* soname) {
    chains_.note_library(path, soname);
  }
  bool may_read_values(const char* api) { return chains_.may_read_values(api); }
  bool has_wraps() const { return chains_.has_wraps(); }

  const HookUse& hook_use() const { return chains_.use(); }

  // See HookUse::met. The caller holds the mutex.
  void note_met(const std::string& what) { chains_.note_met(what); }

  // An address within each plugin.
  std::vector<const void*> plugins_code() {
    std::vector<const void*> addresses;
    for (const Instance& instance : instances()) {
      if (!instance.is_waiting()) {
        addresses.push_back(instance.code());
      }
    }
    return addresses;
  }

  // Leaves a note of that in the run's folder, if it has changed and there is a folder.
  void note_hook_use(bool even_if_unchanged = false);

  // By GeneralSettings.programs. It works in a signal handler.
  bool is_for_program(const char* name, const char* alias) const {
    return programs_.matches(name, alias);
  }

  // As add_function and add_real_functions for all of an adapter's. The caller holds the mutex,
  // and notes the hooks' use afterwards.
  std::vector<bool> add_adapter(std::span<shim_binding> bindings, bool may_defer);

  // Makes an adapter's functions known to `real`. The caller holds the mutex.
  void add_real_functions(std::span<shim_binding> bindings);

  // See shim_capture.
  uint32_t name_id(const char* name);
  void claim_all_bytes(bool records_all);
  bool has_all_bytes() const { return has_all_bytes_; }

  // A line on standard error and in the report.
  void warn(const std::string& message);

  // Tells the plugins, once, that the process is exiting.
  void finish();

  // No new call is seen from now on. The second is for adapters' calls alone, and takes no lock.
  void close();
  void close_adapters();

  // Gives `add` the functions that sources have added to an earlier attach's runtime.
  static void take_over_sources(Runtime& earlier, void (*add)(shim_binding* binding));

  // For a source's function that this attach does not want, as a later one may.
  void pass_over(shim_binding& binding);

  // As add_function, for a binding that goes with this runtime.
  bool add_own_function(shim_binding& binding);

  // While the descriptions of all functions are still there.
  void destroy_plugins();

  // Why a required plugin has not come into an attached process, or nothing.
  const std::string& early_failure() const { return early_failure_; }

  static void watch_forks();

  void subscribe(Instance& instance, const shim_subscription& subscription) override;
  uint32_t add_thread_state(Instance& instance, const shim_thread_state& state) override;
  uintptr_t guard_enter() override;
  void guard_leave(uintptr_t token) override;
  void on_lookup(std::string_view extension) override;
  const shim_any_function* real(const char* api, const char* name) override;
  void on_failure(Instance& instance, const std::string& message) override;

 private:
  struct Source {
    std::span<shim_binding> bindings;
    const Source* previous;
  };

  void load_plugins(const Plan& plan);
  void load_late(const std::vector<Instance*>& chosen);
  void offer_host_extensions();
  uint32_t lane_id(const Instance& instance, const shim_lane& lane);
  void restart_in_child();

  static inline Runtime* live_ = nullptr;

  QuietMutex mutex_;
  capture::Recorder recorder_;
  capture::RequestedSnapshots snapshots_;
  Chains chains_{recorder_};
  Threads threads_{recorder_};
  std::optional<Windows> windows_;
  bool is_asked_about_windows_ = false;
  std::function<bool(bool is_quiet)> process_now_;
  std::map<std::string, uint32_t, std::less<>> name_ids_;
  std::map<std::string, uint32_t> lane_ids_;
  GlobList programs_;
  int64_t finishing_pid_;
  bool is_loading_ = true;
  Strings early_warnings_;  // from before it was known whether the chain records
  std::atomic<uint32_t> noted_version_ = 0;
  std::deque<Source> sources_;
  std::atomic<const Source*> last_source_ = nullptr;  // hooks read them without a lock
  std::set<shim_binding*> reported_;  // those without a wrapper, if a later attach may want them
  std::string early_failure_;
  shim_run_start run_start_;
  std::atomic<uint64_t> next_flow_id_ = 1;
  std::atomic<size_t> waiting_ = 0;
  std::set<const Instance*> creating_late_;     // or created
  std::atomic<bool> is_creating_late_ = false;  // the mutex is held
  std::atomic<bool> has_finished_ = false;
  std::atomic<bool> has_all_bytes_ = false;
};

}  // namespace shim
