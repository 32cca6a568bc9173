// Plugins whose schemes have "only_with_apis", and that are loaded when one of those appears.
//
// They hook no other API, so no chain that exists has to change. Their slots and thread states have
// room from the start, so no thread's memory has to move.
#include <algorithm>
#include <vector>

#include "base/function_name.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/stacks/stacks.hpp"

namespace shim {
namespace {

void start_late_states(void* /*data*/, shim_call* call, shim_slot* /*slot*/) {
  Thread& thread = *reinterpret_cast<Frame*>(call)->thread;
  thread.home->start_new_states(thread);
}

}  // namespace

void Runtime::load_plugins(const Plan& plan) {
  create_instances(plan.plugins, true);
  for (Instance& instance : instances()) {
    // Whether there is a capture, and whether windows have an effect, must be known from the start.
    const bool may_decide =
        !recorder_.is_wanted() ||
        (windows_->are_given() && !chains_.has_followers() && !is_asked_about_windows_);
    // A first call of the program's own functions may come where loading is unsafe.
    const bool is_needed =
        contains(instance.only_with_apis(), kProgramApi) && wants_program_functions(plan.general);
    if (instance.is_waiting() && (may_decide || is_needed)) {
      instance.create();
    }
    waiting_ += instance.is_waiting() ? 1 : 0;
  }
  start_instances();
}

void Runtime::meet_api(std::string_view api) {
  if (waiting_ == 0) {
    return;
  }
  std::vector<Instance*> chosen;
  for (Instance& instance : instances()) {
    // One that another thread is still starting is chosen too, so that this one waits for it.
    if ((instance.is_waiting() || is_creating_late_) &&
        std::ranges::count(instance.only_with_apis(), api) != 0) {
      chosen.push_back(&instance);
    }
  }
  load_late(chosen);
}

void Runtime::stop_waiting() {
  std::vector<Instance*> all;
  for (Instance& instance : instances()) {
    all.push_back(&instance);
  }
  load_late(all);
}

void Runtime::load_late(const std::vector<Instance*>& chosen) {
  if (chosen.empty() || has_finished_) {
    return;
  }
  const HostScope scope;
  for (const Instance* instance : chosen) {
    try {
      if (instance->is_waiting()) {
        load_plugin(instance->library());  // outside the mutex
      }
    } catch (const Error&) {
      continue;  // creating it reports why
    }
  }
  const QuietLock lock(mutex_);
  chains_.build_deferred();
  // A plugin may load a library as it is created, and bring this thread back here.
  const bool is_nested = is_creating_late_.exchange(true);
  std::vector<Instance*> created;
  for (Instance* instance : chosen) {
    if (instance->is_waiting() && !has_finished_ && creating_late_.insert(instance).second) {
      instance->create();
      created.push_back(instance);
    }
  }
  for (Instance* instance : created) {
    stacks::hide_library(instance->code());
    instance->notify(&shim_plugin::start);
  }
  if (!is_nested) {
    threads_.publish_states();
  }
  for (Instance* instance : created) {
    chains_.admit_late(*instance,
                       threads_.may_lack_states(*instance) ? start_late_states : nullptr);
  }
  windows_->note_waiting();
  waiting_ -= created.size();
  is_creating_late_ = is_nested;
}

}  // namespace shim
