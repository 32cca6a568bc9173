#include "dispatch/chains.hpp"

#include <algorithm>

namespace shim {
namespace {

GlobList globs_of(const char* list) { return GlobList(split(list == nullptr ? "" : list, ',')); }

uint32_t mark_of(const Instance& instance) { return instance.index() + 1; }

}  // namespace

void Chains::subscribe(Instance& instance, const shim_subscription& subscription) {
  subscriptions_.push_back({&instance, globs_of(subscription.apis),
                            globs_of(subscription.functions), subscription.hooks,
                            subscription.prepare});
}

void Chains::follow(Instance& instance, bool recording) {
  followers_.push_back({&instance, recording});
}

uint32_t Chains::function_id(const shim_function& function) {
  const std::string key = std::string(function.api) + '\0' + function.name;
  if (const auto known = function_ids_.find(key); known != function_ids_.end()) {
    return known->second;
  }
  if (function_ids_.size() == SHIM_MAX_FUNCTION_ID) {
    return 0;
  }
  const auto id = static_cast<uint32_t>(function_ids_.size() + 1);
  function_ids_.emplace(key, id);
  recorder_.define(capture::kFunction, id | function.kind << 16, key);
  if (id == SHIM_MAX_FUNCTION_ID) {
    recorder_.warn(format("the limit of {} functions was reached; further ones are not seen", id));
  }
  return id;
}

std::vector<Link> Chains::links_for(const shim_function& function, uint32_t& id) {
  std::vector<Link> links;
  for (const Subscription& subscription : subscriptions_) {
    if (subscription.instance->has_failed() || !subscription.apis.matches(function.api) ||
        !subscription.functions.matches(function.name, function.alias_of)) {
      continue;
    }
    id = id != 0 ? id : function_id(function);
    shim_hooks hooks = subscription.hooks;
    if (id != 0 &&
        (subscription.prepare == nullptr || subscription.prepare(&function, id, &hooks)) &&
        !subscription.instance->has_failed()) {
      links.push_back({hooks.enter, hooks.exit, hooks.data, mark_of(*subscription.instance)});
    }
  }
  return links;
}

bool Chains::is_recording(const Link& link, State state) const {
  for (const Follower& follower : followers_) {
    if (mark_of(*follower.instance) == link.running_mark) {
      return state == kInitial ? follower.recording : state == kStarted;
    }
  }
  return true;
}

bool Chains::add(shim_binding& binding) {
  uint32_t id = 0;
  const std::vector<Link> links = links_for(*binding.function, id);
  if (links.empty()) {
    return false;
  }
  Function& function = functions_.emplace_back();
  function.binding = &binding;
  for (const State state : {kInitial, kStarted, kStopped}) {
    Variant& variant = function.variants.at(state);
    std::ranges::copy_if(links, std::back_inserter(variant.links),
                         [&](const Link& link) { return is_recording(link, state); });
    variant.chain = {variant.links.data(), variant.links.data() + variant.links.size(), id};
  }
  publish(function);
  return true;
}

void Chains::publish(Function& function) const {
  const Variant& variant = function.variants.at(state_);
  const bool has_hooks = std::ranges::any_of(variant.links, [](const Link& link) {
    return link.enter != nullptr || link.exit != nullptr;
  });
  __atomic_store_n(&function.binding->chain, has_hooks ? &variant.chain : nullptr,
                   __ATOMIC_RELEASE);
}

void Chains::set_recording(bool recording) {
  for (const Follower& follower : followers_) {
    if ((state_ == kInitial ? follower.recording : state_ == kStarted) != recording) {
      follower.instance->notify(&shim_plugin::recording_changed, recording);
    }
  }
  state_ = recording ? kStarted : kStopped;
  for (Function& function : functions_) {
    publish(function);
  }
}

void Chains::remove(const Instance& instance) {
  for (Function& function : functions_) {
    for (Variant& variant : function.variants) {
      for (Link& link : variant.links) {
        if (link.running_mark == mark_of(instance)) {
          __atomic_store_n(&link.enter, nullptr, __ATOMIC_RELAXED);
          __atomic_store_n(&link.exit, nullptr, __ATOMIC_RELAXED);
        }
      }
    }
    publish(function);
  }
}

void Chains::clear_bindings() {
  for (Function& function : functions_) {
    function.binding->chain = nullptr;
  }
}

}  // namespace shim
