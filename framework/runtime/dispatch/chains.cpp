#include "runtime/dispatch/chains.hpp"

#include <shim/plain.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>

#include "capture/format/windows.hpp"
#include "runtime/dispatch/invoke.hpp"
#include "runtime/dispatch/shared_calls.hpp"

namespace shim {
namespace {

Strings globs_of(const char* list) { return split(list == nullptr ? "" : list, ','); }

uint16_t mark_of(const Instance& instance) { return static_cast<uint16_t>(instance.index() + 1); }

std::span<Link> links_of(Chain& chain) { return {chain.links(), chain.length}; }

bool is_changeable(const shim_function& function) {
  return (function.flags & SHIM_FUNCTION_CHANGEABLE) != 0;
}

// A wrap that gives only names means them, also if they are internal.
uint32_t flags_of(const shim_subscription& subscription) {
  const std::string_view names = subscription.functions != nullptr ? subscription.functions : "";
  const bool means_internal = (subscription.flags & SHIM_WRAP) != 0 &&
                              !globs_of(subscription.functions).empty() &&
                              names.find_first_of("*?[!") == std::string_view::npos;
  return subscription.flags | (means_internal ? uint32_t{SHIM_INTERNAL_CALLS} : 0);
}

void place_kept_arguments(Chain& chain) {
  const uint32_t bytes = chain.function->args_size;
  const uint32_t room = std::max<uint32_t>((bytes + 15) / 16 * 16, kUsualArgumentBytes);
  bool may_change_further_in = false;
  for (uint32_t index = chain.length; index > 0; --index) {
    Link& link = chain.links()[index - 1];
    if (link.wraps || (may_change_further_in && link.exit != no_hook)) {
      link.kept_offset = (index - 1) * room;
      link.kept_bytes = bytes;
      chain.kept_bytes = std::max(chain.kept_bytes, index * room);
    }
    may_change_further_in |= link.may_change_arguments;
  }
}

bool spells_out(const HookUse::Hook& hook) {
  return !hook.apis.empty() && !hook.functions.empty() &&
         (hook.apis + hook.functions).find_first_of("*?[!") == std::string::npos;
}

}  // namespace

void no_hook(void* /*data*/, shim_call* /*call*/, shim_slot* /*slot*/) {}

void Chains::subscribe(Instance& instance, const shim_subscription& subscription) {
  Strings apis = globs_of(subscription.apis);
  for (const std::string& api : reserved_apis_) {
    if (!contains(apis, api)) {
      apis.push_back("!" + api);
    }
  }
  if (Strings own = instance.only_with_apis(); !own.empty()) {
    for (const std::string& glob : apis) {
      if (!glob.starts_with('!') && !GlobList({glob}).matches_any(own)) {
        instance.fail(format("it hooks '{}', which is not in its scheme's 'only_with_apis'", glob));
        return;
      }
    }
    const GlobList given(apis);
    std::erase_if(own, [&given](const std::string& api) { return !given.matches(api.c_str()); });
    apis = own.empty() ? Strings{"!*"} : own;
  }
  const uint32_t flags = flags_of(subscription);
  has_wraps_ = has_wraps_ || (flags & SHIM_WRAP) != 0;
  subscriptions_.push_back(
      {&instance, GlobList(apis),
       FunctionGlobs(subscription.functions != nullptr ? subscription.functions : ""),
       subscription.hooks, subscription.prepare, flags, subscriptions_.size()});
  use_.hooks.push_back({instance.name(), subscription.apis != nullptr ? subscription.apis : "",
                        subscription.functions != nullptr ? subscription.functions : "", flags});
  std::erase_if(by_api_, [this](const auto& entry) {
    return subscriptions_.back().apis.matches(entry.first.c_str());
  });
}

void Chains::admit_late(Instance& instance, shim_hook starter) {
  latecomers_.push_back({&instance, starter});
  const auto follower = std::ranges::find(followers_, &instance, &Follower::instance);
  if (follower != followers_.end() && state_ != kInitial &&
      follower->recording != (state_ == kStarted)) {
    instance.notify(&shim_plugin::recording_changed, state_ == kStarted);
  }
}

void Chains::fit_latecomers(PlannedLinks& links) {
  for (const Latecomer& late : latecomers_) {
    const auto is_its = [&late](const PlannedLink& each) {
      return each.subscription->instance == late.instance;
    };
    const auto first = std::ranges::find_if(links, is_its);
    const auto end = std::find_if_not(first, links.end(), is_its);
    if (static_cast<size_t>(end - first) > kLateLinks) {
      links.erase(first, end);
      late.instance->fail(
          format("with 'only_with_apis' it may hook a function {} times", kLateLinks));
    } else if (first != end && late.starter != nullptr) {
      const uint16_t mark = mark_of(*late.instance);
      PlannedLink starter{{late.starter, no_hook, nullptr, {mark, 1}, {mark, 0}},
                          first->subscription,
                          SHIM_LEAVES_ARGUMENTS};
      std::for_each(first, end, [&starter](const PlannedLink& each) {
        starter.flags |= each.flags & SHIM_RUN_WHILE_STOPPED;
      });
      links.insert(first, starter);
    }
  }
}

void Chains::declare_plain_hooks(const Instance& instance, shim_hook enter,
                                 uint32_t writer_offset) {
  plain_hooks_[{mark_of(instance), enter}] = writer_offset;
}

void Chains::note_library(const std::string& path, const char* soname) {
  use_version_ += use_.libraries.try_emplace(path, soname).second ? 1 : 0;
}

bool Chains::may_read_values(const char* api) {
  return std::ranges::any_of(subscriptions_to(api), [this](const Subscription& each) {
    return (each.flags & kMarksWindows) == 0 &&
           std::ranges::none_of(plain_hooks_, [&each](const auto& plain) {
             return plain.first.first == mark_of(*each.instance);
           });
  });
}

void Chains::follow(Instance& instance, bool recording) {
  followers_.push_back({&instance, recording});
  has_follower_on_ = has_follower_on_ || recording;
  has_followers_ = true;
  recorder_.define(capture::kFollower, instance.index(), instance.name());
}

bool Chains::awaits_start() const {
  return has_followers_ && (!is_open_ || (state_ == kInitial && !has_follower_on_));
}

bool Chains::has_room_for(const Instance& instance, uint32_t function_id) {
  const bool has_room = function_id <= instance.most_functions();
  if (!has_room && outgrown_.insert(&instance).second) {
    recorder_.warn(format("{} has reached its limit of {} functions, and misses the further ones",
                          instance.name(), instance.most_functions()));
  }
  return has_room;
}

void Chains::note_match(const Subscription& subscription) {
  if (bool& has_matched = use_.hooks[subscription.index].has_matched; !has_matched) {
    has_matched = true;
    ++use_version_;
  }
}

// Kept, since matching the API's name for each of its functions would slow every start.
const Chains::Subscriptions& Chains::subscriptions_to(const char* api) {
  auto entry = by_api_.find(std::string_view(api));
  if (entry == by_api_.end()) {
    entry = by_api_.try_emplace(api).first;
    if (!contains(use_.apis, api)) {
      use_.apis.emplace_back(api);
    }
    ++use_version_;
    std::ranges::copy_if(subscriptions_, std::back_inserter(entry->second),
                         [api](const Subscription& each) { return each.apis.matches(api); });
    // A plugin that came late has its place all the same. The marker of windows is outermost.
    std::ranges::sort(entry->second, {}, [](const Subscription& each) {
      return std::pair((each.flags & kMarksWindows) != 0 ? 0 : mark_of(*each.instance), each.index);
    });
  }
  return entry->second;
}

Chains::PlannedLinks Chains::links_for(const shim_binding& binding,
                                       const Subscriptions& subscriptions, uint32_t& id) {
  const shim_function& function = *binding.function;
  PlannedLinks links(late_memory_ != nullptr ? late_memory_ : std::pmr::new_delete_resource());
  links.reserve(late_memory_ != nullptr ? subscriptions.size() : 0);
  for (const Subscription& subscription : subscriptions) {
    if (subscription.instance->has_failed() || !may_hook(subscription.flags, binding) ||
        !subscription.functions.matches(function) ||
        ((function.flags & kUnlikeItsHeader) != 0 && spells_out(use_.hooks[subscription.index]))) {
      continue;
    }
    note_match(subscription);
    id = id != 0 ? id : function_ids_.id_of(function);
    shim_hooks hooks = subscription.hooks;
    if (has_room_for(*subscription.instance, id) &&
        (subscription.prepare == nullptr || subscription.prepare(&function, id, &hooks)) &&
        !subscription.instance->has_failed()) {
      // What the link itself is owed; make_chain adds the links before it.
      const uint16_t mark = mark_of(*subscription.instance);
      const bool repeats_exit = (subscription.flags & SHIM_REPEAT_INTERRUPTED_EXIT) != 0;
      links.push_back({{hooks.enter != nullptr ? hooks.enter : no_hook,
                        hooks.exit != nullptr ? hooks.exit : no_hook,
                        hooks.data,
                        {mark, 1},
                        {mark, static_cast<uint16_t>(repeats_exit)}},
                       &subscription,
                       subscription.flags});
    }
  }
  fit_latecomers(links);
  return links;
}

bool Chains::is_recording(const Link& link, State state) const {
  for (const Follower& follower : followers_) {
    if (mark_of(*follower.instance) == link.running_enter.instance) {
      return state == kInitial ? follower.recording : state == kStarted;
    }
  }
  return true;
}

void Chains::find_plain_hooks(Chain& chain) const {
  if (chain.length != 1 || chain.has_wraps || chain.function_id >= SHIM_MAX_FUNCTION_ID ||
      recorder_.clock() != SHIM_CLOCK_COUNTER) {
    return;
  }
  const Link& link = *chain.links();
  const auto declared = plain_hooks_.find({link.running_enter.instance, link.enter});
  const auto* facts = static_cast<const shim_plain_function*>(link.data);
  // A later SDK's may say more than we would heed.
  if (declared == plain_hooks_.end() || facts == nullptr || facts->size != sizeof *facts) {
    return;
  }
  chain.writer_offset = declared->second;
  chain.is_plain =
      facts->descriptor == nullptr && facts->count == nullptr && facts->quiet[0] == nullptr;
  chain.facts = chain.is_plain ? nullptr : facts;
}

Chain* Chains::make_chain(const shim_binding& binding, uint32_t id, const PlannedLinks& links,
                          State state) {
  std::pmr::memory_resource& memory = late_memory_ != nullptr ? *late_memory_ : chain_memory_;
  auto* chain = new (memory.allocate(sizeof(Chain) + links.size() * sizeof(Link)))
      Chain{{}, nullptr, nullptr, binding.function, binding.call_real, id, 0, 0};
  chain->binding = &binding;
  for (auto [link, subscription, flags] : links) {
    if ((flags & SHIM_RUN_WHILE_STOPPED) != 0 || is_recording(link, state)) {
      link.may_change_arguments = link.enter != no_hook && is_changeable(*binding.function) &&
                                  (flags & SHIM_LEAVES_ARGUMENTS) == 0;
      link.wraps = (flags & SHIM_WRAP) != 0;
      link.reenters = link.wraps && std::ranges::count(reentrant_, subscription->instance) != 0;
      chain->has_wraps |= link.wraps;
      chain->has_reentry |= link.reenters;
      chain->may_open_window |= state == kStopped && (flags & kMarksWindows) != 0;
      if ((flags & SHIM_ENTER_HIDDEN_CALLS) != 0 && !link.wraps && chain->length < 64) {
        chain->witnesses |= uint64_t{1} << chain->length;
      }
      link.running_enter.exits_owed += static_cast<uint16_t>(chain->length);
      link.running_exit.exits_owed += static_cast<uint16_t>(chain->length);
      new (chain->links() + chain->length++) Link(link);
    }
  }
  place_kept_arguments(*chain);
  find_plain_hooks(*chain);
  chain->start = invoker_for(*chain);
  offer_direct_entry(*chain);
  return chain;
}

bool Chains::build(shim_binding& binding, const Subscriptions& subscriptions, uint32_t id) {
  PlannedLinks links = links_for(binding, subscriptions, id);
  if (links.empty()) {
    return false;
  }
  Chain* started = make_chain(binding, id, links, kStarted);
  const bool begins_started = std::ranges::all_of(
      links, [this](const PlannedLink& each) { return is_recording(each.link, kInitial); });
  functions_.push_back({&binding,
                        {begins_started ? started : make_chain(binding, id, links, kInitial),
                         started, make_chain(binding, id, links, kStopped)},
                        std::move(links)});
  return true;
}

void Chains::publish_from(size_t first) {
  function_ids_.flush();
  for (size_t index = first; index < functions_.size(); ++index) {
    publish(functions_[index]);
  }
}

bool Chains::add(shim_binding& binding) {
  build_deferred();
  const size_t first = functions_.size();
  const bool is_wanted = build(binding, subscriptions_to(binding.function->api), 0);
  publish_from(first);
  return is_wanted;
}

std::vector<bool> Chains::add_all(std::span<shim_binding> bindings, bool may_defer) {
  build_deferred();
  if (may_defer && agree_to_defer(bindings)) {
    return defer(bindings);
  }
  const size_t first = functions_.size();
  function_ids_.expect(bindings.size());
  std::vector<bool> wanted(bindings.size());
  for (size_t index = 0; index < bindings.size(); ++index) {
    wanted[index] = build(bindings[index], subscriptions_to(bindings[index].function->api), 0);
  }
  publish_from(first);
  return wanted;
}

void Chains::put_in_front(const shim_any_function* front, const shim_any_function* back) {
  build_deferred();
  const auto real_of = [](const Function& function) -> const shim_any_function* {
    return &function.binding->real;
  };
  const auto outer = std::ranges::find(functions_, front, real_of);
  const auto inner = std::ranges::find(functions_, back, real_of);
  if (outer == functions_.end() || inner == functions_.end()) {
    return;
  }
  std::erase_if(inner->links, [&outer](const PlannedLink& link) {
    return link.subscription->instance->has_failed() ||
           std::ranges::count(outer->links, link.subscription, &PlannedLink::subscription) != 0;
  });
  for (const State state : {kInitial, kStarted, kStopped}) {
    Chain& chain = *inner->chains.at(state);
    if (state == kStarted && &chain == inner->chains[kInitial]) {
      continue;
    }
    SharedCalls& shared = *shared_.emplace_back(
        std::make_shared<SharedCalls>(chain.shared != nullptr ? *chain.shared : SharedCalls{}));
    shared.fronts.push_back(outer->binding->function);
    shared.rest = make_chain(*inner->binding, chain.function_id, inner->links, state);
    chain.shared = &shared;
    __atomic_store_n(&chain.direct_binding, nullptr, __ATOMIC_RELAXED);
    __atomic_store_n(&chain.start.invoke, &invoke_shared, __ATOMIC_RELEASE);
  }
}

// A stopped function keeps an empty chain, since only a call can find that a window has opened.
void Chains::publish(const Function& function) const {
  Chain& chain = *function.chains.at(state_);
  const bool has_hooks = std::ranges::any_of(
      links_of(*function.chains[kStarted]),
      [](const Link& link) { return link.enter != no_hook || link.exit != no_hook; });
  __atomic_store_n(&function.binding->chain, has_hooks && !is_closed_ ? &chain.start : nullptr,
                   __ATOMIC_RELEASE);
}

void Chains::change_state(State program_state, bool is_open) {
  if (is_closed_) {
    return;
  }
  build_deferred();
  const State state = is_open ? program_state : kStopped;
  for (const Follower& follower : followers_) {
    const auto records = [&follower](State in) {
      return in == kInitial ? follower.recording : in == kStarted;
    };
    if (records(state_) != records(state)) {
      follower.instance->notify(&shim_plugin::recording_changed, records(state));
    }
  }
  program_state_ = program_state;
  is_open_ = is_open;
  state_ = state;
  for (Function& function : functions_) {
    publish(function);
  }
}

void Chains::remove(const Instance& instance) {
  build_deferred();
  const auto remove_from = [&instance](Chain& chain) {
    for (Link& link : links_of(chain)) {
      if (link.running_enter.instance == mark_of(instance)) {
        __atomic_store_n(&link.enter, &no_hook, __ATOMIC_RELAXED);
        __atomic_store_n(&link.exit, &no_hook, __ATOMIC_RELAXED);
      }
    }
  };
  for (const auto& shared : shared_) {
    remove_from(*shared->rest);
  }
  for (Function& function : functions_) {
    for (Chain* chain : function.chains) {
      remove_from(*chain);
    }
    publish(function);
  }
}

void Chains::clear_bindings() {
  build_deferred();
  for (Function& function : functions_) {
    function.binding->chain = nullptr;
  }
}

}  // namespace shim
