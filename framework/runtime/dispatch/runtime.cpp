#include "runtime/dispatch/runtime.hpp"

#include <shim/origin.h>
#include <shim/windows.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/environment.hpp"
#include "capture/reader/run_folder.hpp"
#include "loader/job.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/pauses.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

capture::FileSettings file_settings(const Plan& plan, std::string_view plan_text) {
  const bool wants_counter = plan.general["capture.clock"].string() == "auto";
  const auto max_mib = static_cast<uint64_t>(plan.general["capture.max_mib"].integer());
  const std::string hidden = plan.has_secrets() ? to_raw_json(plan.stored_json()) : "";
  return {{plan.run_directory, make_manifest_text(hidden), file_mode(plan.general),
           hidden.empty() ? plan_text : ""},
          wants_counter ? capture::fastest_clock() : SHIM_CLOCK_MONOTONIC,
          {max_mib != 0 ? max_mib << 20 : UINT64_MAX, reserve_of(plan.free_bytes, plan.general),
           plan.has_quota ? std::optional(plan.free_bytes) : std::nullopt},
          plan.general["capture.keep_secrets"].boolean(),
          recording_mark(plan),
          static_cast<uint64_t>(plan.general["capture.keep_last_mib"].integer()) << 20};
}

}  // namespace

Runtime::Runtime(const Plan& plan, std::string_view plan_text,
                 std::function<bool(bool is_quiet)> process_now, Role role)
    : Stage(SHIM_STAGE_CALLS, plan.run_directory, plan.general),
      recorder_(file_settings(plan, plan_text)),
      snapshots_(recorder_, plan.general["snapshots.max"].integer(),
                 plan.general["snapshots.min_gap_ms"].integer() * 1'000'000,
                 file_mode(plan.general)),
      process_now_(std::move(process_now)),
      programs_(plan.general["programs"].strings()),
      finishing_pid_(plan.finishing_pid),
      run_start_{sizeof run_start_, plan.made_unix_ns != 0 ? plan.made_unix_ns : now_unix_ns()} {
  const HostScope scope;
  recorder_.set_wanted(role == Role::kRecords);
  live_ = this;
  claim_process();
  watch_forks();
  offer_host_extensions();
  windows_.emplace(*this, chains_, plan.general, static_cast<uint32_t>(plan.plugins.size()));
  stacks::begin_capture();
  stacks::hide_library(&live_);
  for (const PlannedAdapter& adapter : plan.adapters) {
    if (adapter.is_reserved) {
      chains_.reserve(adapter.name);
    }
  }
  if (role != Role::kLeftOut) {
    load_plugins(plan);
  }
  windows_->begin(chains_.has_followers() || is_asked_about_windows_ || role == Role::kLeftOut);
  is_loading_ = false;
  for (const std::string& warning : early_warnings_) {
    recorder_.warn(warning);
  }
  for (const Instance& instance : instances()) {
    recorder_.define(capture::kInstance, instance.index(), instance.name());
    if (!instance.is_waiting()) {
      stacks::hide_library(instance.code());
    }
    threads_.limit_depth(instance.most_depth());
  }
  watch_pauses(*this, plan.general["timeline.pauses"].boolean(),
               static_cast<uint32_t>(plan.plugins.size()));
  threads_.fix_layout(chains_.longest_chain(waiting_), waiting_);
}

Runtime::~Runtime() {
  dismiss_onlooker();
  threads_.end_current();
  const HostScope scope;
  if (!is_attached) {  // or else `close` has done it, and some bindings are gone
    chains_.clear_bindings();
  }
  destroy_instances();
  live_ = live_ != this ? live_ : nullptr;
}

bool Runtime::add_function(shim_binding& binding) {
  const HostScope scope;
  meet_api(binding.function->api);
  const QuietLock lock(mutex_);
  const bool is_wanted = chains_.add(binding);
  if (binding.call_real == nullptr) {
    note_hook_use();  // an adapter's wrappers are noted together
    if (is_attached) {
      reported_.insert(&binding);
    }
  }
  return is_wanted;
}

std::vector<bool> Runtime::add_adapter(std::span<shim_binding> bindings, bool may_defer) {
  add_real_functions(bindings);
  const char* api = nullptr;
  for (shim_binding& binding : bindings) {
    if (std::exchange(api, binding.function->api) != binding.function->api) {
      meet_api(api);
    }
    if (is_attached && binding.call_real == nullptr) {
      reported_.insert(&binding);
    }
  }
  return chains_.add_all(bindings, may_defer && !is_attached);
}

bool Runtime::add_own_function(shim_binding& binding) {
  const HostScope scope;
  const QuietLock lock(mutex_);
  const bool is_wanted = add_function(binding);
  reported_.erase(&binding);
  return is_wanted;
}

void Runtime::pass_over(shim_binding& binding) {
  if (is_attached) {
    const HostScope scope;
    const QuietLock lock(mutex_);
    reported_.insert(&binding);
  }
}

void Runtime::destroy_plugins() {
  const HostScope scope;
  destroy_instances();
}

void Runtime::take_over_sources(Runtime& earlier, void (*add)(shim_binding* binding)) {
  const QuietLock lock(earlier.mutex_);
  for (shim_binding* binding : earlier.reported_) {
    add(binding);
  }
}

void Runtime::close_adapters() {
  chains_.close();
  for (const Source* source = last_source_; source != nullptr; source = source->previous) {
    for (shim_binding& binding : source->bindings) {
      __atomic_store_n(&binding.chain, nullptr, __ATOMIC_RELAXED);
    }
  }
}

void Runtime::close() {
  const QuietLock lock(mutex_);
  waiting_ = 0;
  chains_.close();
  chains_.clear_bindings();
}

void Runtime::note_hook_use(bool even_if_unchanged) {
  const bool has_reader = recorder_.is_wanted() || finishing_pid_ == 0;
  if ((!even_if_unchanged && (!has_reader || noted_version_ == chains_.use_version())) ||
      may_have_seccomp_filter() || capture::is_run_over) {
    return;
  }
  const HostScope scope;
  const QuietLock lock(mutex_);
  noted_version_ = chains_.use_version();
  const std::string note = chains_.use().note(recorder_.is_wanted());
  const capture::RunFiles& run = recorder_.run();
  const Path path = HookUse::path_of_note(run.directory(), note);
  if (access_error(path.c_str(), F_OK) == ENOENT && run.is_there()) {
    run.write_new_file(path, note);
  }
}

void Runtime::add_real_functions(std::span<shim_binding> bindings) {
  last_source_ = &sources_.emplace_back(Source{bindings, last_source_});
}

const shim_any_function* Runtime::real(const char* api, const char* name) {
  for (const Source* source = last_source_; source != nullptr; source = source->previous) {
    for (const shim_binding& binding : source->bindings) {
      if (std::strcmp(binding.function->api, api) != 0) {
        break;
      }
      if (std::strcmp(shim_symbol_of(binding.function), name) == 0) {
        return &binding.real;
      }
    }
  }
  return nullptr;
}

void Runtime::set_recording(bool recording) {
  const HostScope scope;
  const QuietLock lock(mutex_);
  windows_->apply_state();
  chains_.set_recording(recording);
  if (recording) {
    windows_->note_program_start();
  }
}

void Runtime::claim_all_bytes(bool records_all) {
  has_all_bytes_ = records_all;
  uint32_t& flags = recorder_.facts().flags;
  flags = (flags & ~uint32_t{capture::kHasAllBytes | capture::kHasKernelBytes}) |
          (records_all ? uint32_t{capture::kHasAllBytes} : 0);
}

void Runtime::warn(const std::string& message) {
  print_message("", printable(message));
  if (is_loading_ && !recorder_.is_wanted()) {
    early_warnings_.push_back(message);
  } else {
    recorder_.warn(message);
  }
}

void Runtime::finish() {
  if (is_own_process() && !has_finished_.exchange(true)) {
    const HostScope scope;
    const CostScope cost;
    if (is_creating_late_) {
      const QuietLock wait(mutex_);
    }
    std::for_each(instances().rbegin(), instances().rend(),
                  [](Instance& instance) { instance.notify(&shim_plugin::finish); });
  }
}

void Runtime::subscribe(Instance& instance, const shim_subscription& subscription) {
  chains_.subscribe(instance, subscription);
}

uint32_t Runtime::add_thread_state(Instance& instance, const shim_thread_state& state) {
  return threads_.add_state(instance, state);
}

uintptr_t Runtime::guard_enter() { return hold_gate(); }
void Runtime::guard_leave(uintptr_t token) { release_gate(token); }

void Runtime::on_lookup(std::string_view extension) {
  if (extension == SHIM_EXTENSION_CAPTURE) {
    recorder_.set_wanted(true);
  } else if (extension == SHIM_EXTENSION_WINDOWS) {
    is_asked_about_windows_ = true;
  }
}

void Runtime::on_failure(Instance& instance, const std::string& message) {
  const HostScope scope;
  // An attach never ends the program.
  if (instance.is_required() && is_attached) {
    if (is_loading_) {
      early_failure_ = format("the required plugin {} failed: {}", instance.name(), message);
    }
  } else if (instance.is_required()) {
    recorder_.warn(format("the required plugin {} failed: {}", instance.name(), message));
    // A first process that has done nothing yet has no other to stop, and nothing to keep.
    const bool needs_folder = recorder_.is_wanted() || !is_loading_ || finishing_pid_ != getpid();
    stop_run(needs_folder ? &recorder_.run() : nullptr, instance.name(), "failed", message);
  }
  const QuietLock lock(mutex_);
  chains_.remove(instance);
  warn(format("the plugin {} is disabled: {}", instance.name(), message));
}

}  // namespace shim
