#include "runtime/dispatch/windows.hpp"

#include <sched.h>
#include <shim/runtimes.h>
#include <shim/window_gaps.h>
#include <shim/windows.h>

#include <utility>

#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

using capture::WindowPage;
using WindowCause = FixedText<160>;

// A range that may end on another thread is two calls that end at once, and a mark is the first of
// them alone.
enum class MarkerPart { kWhole, kStart, kEnd };

MarkerPart part_of(const shim_call& call) {
  const shim_fact* since = shim_find_fact(call.function, SHIM_FACT_SINCE);
  if (since == nullptr) {
    return MarkerPart::kWhole;
  }
  return since->read(&call) == 0 ? MarkerPart::kStart : MarkerPart::kEnd;
}

}  // namespace

constinit WindowPage window_page;

Windows::Windows(Runtime& runtime, Chains& chains, const Json& general, uint32_t instance)
    : runtime_(runtime), chains_(chains), switch_(runtime.recorder().run(), general, &window_page) {
  static constexpr shim_windows kWindows{
      .size = sizeof(shim_windows), .is_open = [](const shim_host*) {
        return capture::is_window_open(__atomic_load_n(&window_page.state, __ATOMIC_RELAXED));
      }};
  runtime.offer_extension(SHIM_EXTENSION_WINDOWS, &kWindows);
  static constexpr shim_window_gaps kGaps{
      .size = sizeof(shim_window_gaps), .ticks_within = [](uint64_t start, uint64_t end) {
        return window_page.edges.gap_ticks(
            capture::edge_of(__atomic_load_n(&window_page.state, __ATOMIC_ACQUIRE)), start, end);
      }};
  runtime.offer_extension(SHIM_EXTENSION_WINDOW_GAPS, &kGaps);
  runtime.recorder().heed_windows(window_page);
  const capture::WindowSettings& settings = switch_.settings();
  if (settings.are_given()) {
    runtime.recorder().run().prepare();
  }
  needs_keeper_ = switch_.join(settings.are_given()) == capture::WindowSwitch::Joined::kMade &&
                  settings.are_given();
  if (settings.marker.empty()) {
    return;
  }
  calls_.emplace(settings.calls);
  runtime.recorder().define(capture::kInstance, instance, owner_of_hooks_.name);
  const shim_hooks hooks{[](void* self, shim_call* call, shim_slot* slot) {
                           static_cast<Windows*>(self)->enter_marker(*call, *slot);
                         },
                         [](void* self, shim_call* call, shim_slot* slot) {
                           static_cast<Windows*>(self)->release(slot->words[0],
                                                                call->function->name);
                         },
                         this};
  chains.subscribe(marker_.emplace(runtime, owner_of_hooks_, instance),
                   {sizeof(shim_subscription), "", settings.marker.c_str(), hooks, nullptr,
                    SHIM_RUN_WHILE_STOPPED | SHIM_LEAVES_ARGUMENTS | kMarksWindows});
}

void Windows::note_waiting() {
  if (applied_ == capture::kFirstWindow && chains_.awaits_start() &&
      (switch_.at(&WindowPage::flags) & capture::kProgramWaits) == 0) {
    switch_.at(&WindowPage::flags) |= capture::kProgramWaits;
  }
}

void Windows::begin(bool is_heeded) {
  note_waiting();
  apply_state();
  if (switch_.settings().are_given() && !switch_.has_joined()) {
    runtime_.warn("a process cannot share the run's windows, as it cannot map their page");
  } else if (switch_.settings().are_given() && !is_heeded) {
    runtime_.warn("no plugin of the chain follows windows, so they have no effect");
  }
}

void Windows::join_late() {
  if (!switch_.has_joined() && !has_tried_late_.exchange(true)) {
    switch_.join(true);
  }
}

void Windows::apply_state() {
  const uint64_t state = switch_.state();
  if (const uint64_t before = std::exchange(applied_, state); before != state) {
    // Plugins must learn of a gap that the process has slept through.
    if (capture::edge_of(before) != capture::edge_of(state)) {
      chains_.set_window(false);
    }
    if (before / capture::kOutsideStart != state / capture::kOutsideStart) {
      chains_.set_recording(true);
    }
    chains_.set_window(capture::is_window_open(state));
  }
  __atomic_store_n(&owner.window_state, state, __ATOMIC_RELEASE);
}

void Windows::note_program_start() {
  if ((switch_.at(&WindowPage::flags) & capture::kProgramStarted) == 0) {
    switch_.at(&WindowPage::flags) |= capture::kProgramStarted;
  }
}

// The mutex's holder may be waiting for the allocator, in which this thread's call may be. So this
// waits only for other threads that catch up, which allocate nothing.
bool Windows::catch_up() {
  constexpr int kMostTries = 50;
  const HostScope scope;
  while (is_catching_up_.exchange(true, std::memory_order_acquire)) {
    sched_yield();
  }
  for (int tries = 0; tries < kMostTries && is_behind_run(); ++tries) {
    if (runtime_.mutex().try_lock()) {
      apply_state();
      runtime_.mutex().unlock();
    } else {
      sched_yield();
    }
  }
  is_catching_up_.store(false, std::memory_order_release);
  return !is_behind_run();
}

void Windows::before_marker(const shim_function& function, void* args) {
  const shim_call call{sizeof call, 0,       &function, args,    nullptr, 0,
                       0,           nullptr, 0,         nullptr, nullptr};
  if (part_of(call) != MarkerPart::kEnd) {
    hold(begun_ + 1, function);
  }
}

// The slot gets the number of the call that ends with this one, if any.
void Windows::enter_marker(const shim_call& call, shim_slot& slot) {
  const MarkerPart part = part_of(call);
  if (part == MarkerPart::kEnd) {
    slot.words[0] = ++ended_;
    return;
  }
  const uint64_t number = ++begun_;
  const auto most = switch_.at(&WindowPage::most_marker_calls);
  for (uint64_t known = most; known < number && number <= calls_->largest() &&
                              !most.compare_exchange_weak(known, number);) {
  }
  if (part == MarkerPart::kStart) {
    release(number - 1, call.function->name);
  } else {
    slot.words[0] = number;
  }
  hold(number, *call.function);
}

void Windows::hold(uint64_t number, const shim_function& function) {
  const Ranges::Range* range = calls_->find(number);
  uint64_t latest = opened_at_;
  if (range == nullptr || range->first != number || latest >= number || !is_own_process() ||
      !opened_at_.compare_exchange_strong(latest, number)) {
    return;
  }
  const HostScope scope;
  if (held_until_.exchange(range->last) == 0) {
    ++switch_.at(&WindowPage::holders);
  }
  switch_.start(WindowCause("call ", static_cast<int64_t>(number), " of ", function.name));
}

void Windows::release(uint64_t number, const char* name) {
  if (uint64_t held = held_until_;
      number == 0 || held != number || !held_until_.compare_exchange_strong(held, 0)) {
    return;
  }
  const HostScope scope;
  const WindowCause cause = name != nullptr
                                ? WindowCause("call ", static_cast<int64_t>(number), " of ", name)
                                : WindowCause("the end of the marker's process");
  const auto holders = switch_.at(&WindowPage::holders);
  // Another process may take hold in between.
  if (--holders == 0 && switch_.stop(cause, 0, name != nullptr && number == calls_->largest()) &&
      holders != 0) {
    switch_.start("another process's marker");
  }
}

void Windows::leave() {
  has_tried_late_ = true;
  switch_.leave();
}

void Windows::end() { release(held_until_, nullptr); }

void Windows::restart_after_fork() {
  owner.window_state = applied_;
  has_tried_late_ = is_catching_up_ = false;
  begun_ = ended_ = opened_at_ = held_until_ = 0;
}

const Chain* newer_chain(const Chain& chain, void* args) {
  if (current.gate > kGateOpen || !has_own_memory()) {
    return nullptr;
  }
  Windows& windows = Runtime::get().windows();
  if (chain.may_open_window) {
    windows.before_marker(*chain.function, args);
  }
  // Another thread may have caught up just now, and then a chain without hooks is stale too.
  if (is_behind_run() ? !is_own_process() || !windows.catch_up() : chain.length != 0) {
    return nullptr;
  }
  const auto* newer = reinterpret_cast<const Chain*>(shim_chain_of(chain.binding));
  return newer != &chain ? newer : nullptr;
}

}  // namespace shim
