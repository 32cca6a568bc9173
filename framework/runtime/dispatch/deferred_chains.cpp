// Chains that are built at their function's first call, since a process calls few of libc's.
//
// That call may come from a signal handler or an allocator. So the plugins must have promised that
// their `prepare` is safe there, and the ids and all memory are taken beforehand. The runtime's
// mutex may be held around malloc, so the recorder's keeps such calls apart. Whatever else changes
// the chains builds all of these first, and from then on has them to itself.
#include <shim/origin.h>

#include <algorithm>
#include <cstring>

#include "arch/frames.hpp"
#include "runtime/dispatch/chains.hpp"
#include "runtime/dispatch/cost.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/open_calls.hpp"

namespace shim {

// Only where no name has to be matched, and no other source has these functions.
bool Chains::agree_to_defer(std::span<shim_binding> bindings) {
  if (bindings.empty() || function_ids_.count() + bindings.size() > SHIM_MAX_FUNCTION_ID) {
    return false;
  }
  const char* api = bindings.front().function->api;
  const auto is_usual = [api](const shim_binding& each) {
    return each.wrapper != nullptr && each.call_real != nullptr && each.function->api == api &&
           shim_origin_of(each.function) == nullptr;
  };
  if (contains(use_.apis, api) || !std::ranges::all_of(bindings, is_usual)) {
    return false;
  }
  const auto agrees = [&](const Subscription& each) {
    const auto deferrer = std::ranges::find(deferrers_, each.instance, &Deferrer::instance);
    return deferrer != deferrers_.end() && !each.instance->has_failed() &&
           each.instance->only_with_apis().empty() && use_.hooks[each.index].functions.empty() &&
           (each.flags & (SHIM_WRAP | SHIM_ENTER_HIDDEN_CALLS)) == 0 &&
           deferrer->foresee(deferrer->data, bindings.data(), bindings.size());
  };
  deferred_subscriptions_ = &subscriptions_to(api);
  return !deferred_subscriptions_->empty() && std::ranges::all_of(*deferred_subscriptions_, agrees);
}

std::vector<bool> Chains::defer(std::span<shim_binding> bindings) {
  // Memory that is never touched costs nothing.
  const size_t links = deferred_subscriptions_->size();
  constexpr size_t kPadding = alignof(std::max_align_t);
  const size_t bytes =
      bindings.size() * (kStateCount * (sizeof(Chain) + links * sizeof(Link) + kPadding) +
                         links * sizeof(PlannedLink) + kPadding);
  std::pmr::polymorphic_allocator<> memory(&chain_memory_);
  auto* all = memory.allocate_object<Deferred>(bindings.size());
  set_aside_.emplace_front(memory.allocate_bytes(bytes), bytes, std::pmr::null_memory_resource());
  functions_.reserve(functions_.size() + bindings.size());

  std::vector<bool> wanted(bindings.size());
  size_t count = 0;
  for (size_t index = 0; index < bindings.size(); ++index) {
    shim_binding& binding = bindings[index];
    for (const Subscription& subscription : *deferred_subscriptions_) {
      if (may_hook(subscription.flags, binding)) {
        note_match(subscription);
        wanted[index] = true;
      }
    }
    if (wanted[index]) {
      all[count++] = {{invoke_deferred}, this, &binding, function_ids_.new_id(*binding.function)};
    }
  }
  function_ids_.flush();
  const QuietLock lock(recorder_.mutex());
  deferred_ = {all, count};
  has_deferred_ = true;
  for (const Deferred& deferred : deferred_) {
    __atomic_store_n(&deferred.binding->chain, &deferred.start, __ATOMIC_RELEASE);
  }
  return wanted;
}

// The caller holds the recorder's mutex.
void Chains::build_now(const Deferred& deferred) {
  if (late_memory_ != nullptr || shim_chain_of(deferred.binding) != &deferred.start) {
    return;
  }
  late_memory_ = &set_aside_.front();
  if (build(*deferred.binding, *deferred_subscriptions_, deferred.id)) {
    publish(functions_.back());
  } else {
    __atomic_store_n(&deferred.binding->chain, nullptr, __ATOMIC_RELEASE);
  }
  late_memory_ = nullptr;
}

void Chains::build_deferred() {
  if (!has_deferred_) {
    return;
  }
  const HostScope scope;
  const QuietLock lock(recorder_.mutex());
  if (late_memory_ == nullptr) {
    for (const Deferred& deferred : deferred_) {
      build_now(deferred);
    }
    has_deferred_ = false;
  }
}

const Chain* Chains::build_for_call(const Deferred& deferred) {
  if (is_own_process()) {
    const HostScope scope;
    const CostScope cost;
    const QuietLock lock(deferred.chains->recorder_.mutex());
    // Another thread may have built them all, and gone on to change anything.
    if (deferred.chains->has_deferred_) {
      deferred.chains->build_now(deferred);
    }
  } else {
    admit(arch::stack_pointer(), true);  // which it never does, but it counts what is lost
  }
  const shim_chain* chain = shim_chain_of(deferred.binding);
  return chain != &deferred.start ? reinterpret_cast<const Chain*>(chain) : nullptr;
}

void Chains::invoke_deferred(const shim_chain* start, void* args, void* result) {
  const Deferred& deferred = *reinterpret_cast<const Deferred*>(start);
  if (const Chain* chain = build_for_call(deferred)) {
    chain->start.invoke(&chain->start, args, result);
  } else {
    deferred.binding->call_real(args, result);
  }
}

}  // namespace shim
