// Builds each function's chain from the subscriptions, once, and swaps it when plugins stop.
#pragma once

#include <shim/deferral.h>
#include <shim/direct.h>

#include <deque>
#include <forward_list>
#include <functional>
#include <memory>
#include <memory_resource>
#include <set>
#include <shim/support/function_globs.hpp>
#include <span>

#include "loader/hook_use.hpp"
#include "loader/instance.hpp"
#include "runtime/dispatch/function_ids.hpp"
#include "runtime/recorder/recorder.hpp"

struct shim_plain_function;

namespace shim {

struct SharedCalls;

// The room for each link's copy of the arguments, unless they are larger.
constexpr size_t kUsualArgumentBytes = 128;

struct Link {
  shim_hook enter;  // never null
  shim_hook exit;
  void* data;
  capture::RunningHook running_enter;
  capture::RunningHook running_exit;
  // Its copy of the arguments that it passed on. It has none unless it could tell the difference.
  uint32_t kept_offset = 0;
  uint32_t kept_bytes = 0;
  bool may_change_arguments = false;
  bool wraps = false;     // see SHIM_WRAP
  bool reenters = false;  // see shim_reentry
};

void no_hook(void* data, shim_call* call, shim_slot* slot);

// The host's own flag of a subscription: its calls may open a window.
constexpr uint32_t kMarksWindows = 1U << 31;

// Of one plugin that waits, on one function. Frames have slots for them from the start.
constexpr size_t kLateLinks = 16;

// Its links follow it in memory. It lasts as long as the runtime, since a call may be inside it.
struct Chain {
  shim_chain start;
  const shim_binding* direct_binding;  // with the next, as in shim_direct_chain
  shim_any_function direct_entry;
  const shim_function* function;
  void (*call_real)(void* args, void* result);
  uint32_t function_id;  // the same for every source of one function
  uint32_t length;
  uint64_t witnesses;       // a bit for each link that has SHIM_ENTER_HIDDEN_CALLS
  uint32_t kept_bytes = 0;  // of all links
  // If its only hooks are plain, it has that offset, and either the facts or the flag.
  uint32_t writer_offset = 0;
  const shim_plain_function* facts = nullptr;
  bool is_plain = false;
  bool has_wraps = false;
  bool has_reentry = false;
  const SharedCalls* shared = nullptr;  // if another adapter stands in front of its own
  const shim_binding* binding = nullptr;
  bool may_open_window = false;  // see newer_chain

  Link* links() { return reinterpret_cast<Link*>(this + 1); }
  const Link* links() const { return reinterpret_cast<const Link*>(this + 1); }
};

// The caller keeps threads apart.
// In shim_function.flags. Its API has a header, which is not of this function's library. A
// subscription that spells out both names may count on that header's types, and does not get it.
constexpr uint32_t kUnlikeItsHeader = 1U << 15;

class Chains {
 public:
  explicit Chains(capture::Recorder& recorder) : recorder_(recorder) {}

  // See PlannedAdapter::is_reserved. Before any subscription.
  void reserve(const std::string& api) { reserved_apis_.push_back(api); }

  void subscribe(Instance& instance, const shim_subscription& subscription);
  // With room for so many plugins that have yet to subscribe.
  size_t longest_chain(size_t waiting_plugins) const {
    return subscriptions_.size() + waiting_plugins * (kLateLinks + 1);
  }

  // For an instance that was created after the others. It learns whether they record, and
  // `starter`, unless it is null, becomes an enter hook in front of its own.
  void admit_late(Instance& instance, shim_hook starter);

  bool has_wraps() const { return has_wraps_; }
  void allow_reentry(const Instance& instance) { reentrant_.push_back(&instance); }

  void declare_plain_hooks(const Instance& instance, shim_hook enter, uint32_t writer_offset);

  // What the subscriptions have met, and how often that has changed.
  const HookUse& use() const { return use_; }
  uint32_t use_version() const { return use_version_; }
  void note_met(const std::string& what) {
    if (!contains(use_.met, what)) {
      use_.met.push_back(what);
      ++use_version_;
    }
  }

  void note_library(const std::string& path, const char* soname);

  // Whether a plugin that hooks the API may look at arguments: one with plain hooks does not.
  bool may_read_values(const char* api);

  void follow(Instance& instance, bool recording);

  bool has_followers() const { return has_followers_; }

  // Whether they have all been stopped from the beginning, or the run is between windows.
  bool awaits_start() const;

  // Sets binding.chain, and keeps it current. Returns false if no plugin will ever want it.
  bool add(shim_binding& binding);
  // The same for an adapter's. With `may_defer`, see deferred_chains.cpp.
  std::vector<bool> add_all(std::span<shim_binding> bindings, bool may_defer);

  struct Deferrer {
    const Instance* instance;
    shim_foresee foresee;
    void* data;
  };
  void allow_deferral(const Deferrer& deferrer) { deferrers_.push_back(deferrer); }

  // Builds the chains that were put off. It works in a signal handler, and needs no lock. It must
  // come before anything that changes the subscriptions or the instances.
  void build_deferred();

  // For a call that does not go through `invoke`. It builds the chain if that was put off.
  static const Chain* chain_for_call(const shim_binding& binding) {
    const shim_chain* start = shim_chain_of(&binding);
    return start != nullptr && __atomic_load_n(&start->invoke, __ATOMIC_RELAXED) == invoke_deferred
               ? build_for_call(*reinterpret_cast<const Deferred*>(start))
               : reinterpret_cast<const Chain*>(start);
  }

  // Two adapters wrap one function, and the first passes its calls on to the second. Each is given
  // by the address of its binding's `real`.
  void put_in_front(const shim_any_function* front, const shim_any_function* back);

  // Allocates nothing, so that programs can start and stop from a signal handler.
  void set_recording(bool recording) { change_state(recording ? kStarted : kStopped, is_open_); }

  // Likewise. Between windows the followers are stopped, whatever the program has asked for.
  void set_window(bool is_open) { change_state(program_state_, is_open); }

  // Also takes its hooks out of the calls that are in progress.
  void remove(const Instance& instance);

  // For a host that ends before its process does. After `close`, which needs no lock, no binding
  // gets a chain again.
  void clear_bindings();
  void close() { is_closed_ = true; }

 private:
  struct Subscription {
    Instance* instance;
    GlobList apis;
    FunctionGlobs functions;
    shim_hooks hooks;
    decltype(shim_subscription::prepare) prepare;
    uint32_t flags;
    size_t index;
  };
  using Subscriptions = std::vector<std::reference_wrapper<const Subscription>>;

  struct PlannedLink {
    Link link;
    const Subscription* subscription;
    uint32_t flags;
  };

  using PlannedLinks = std::pmr::vector<PlannedLink>;

  // Stands in for a function's chain until its first call.
  struct Deferred {
    shim_chain start;
    Chains* chains;  // where shim_direct_chain has the binding, so wrappers see no direct entry
    shim_binding* binding;
    uint32_t id;
  };

  struct Latecomer {
    Instance* instance;
    shim_hook starter;
  };

  struct Follower {
    Instance* instance;
    bool recording;
  };

  // Followers begin each in a state of its own, and from the first start or stop on are as one.
  enum State { kInitial, kStarted, kStopped, kStateCount };

  struct Function {
    shim_binding* binding = nullptr;
    std::array<Chain*, kStateCount> chains{};  // the first two may be one
    PlannedLinks links;  // but for those that an adapter in front of it serves
  };

  bool has_room_for(const Instance& instance, uint32_t function_id);
  void note_match(const Subscription& subscription);
  const Subscriptions& subscriptions_to(const char* api);
  PlannedLinks links_for(const shim_binding& binding, const Subscriptions& subscriptions,
                         uint32_t& id);
  void fit_latecomers(PlannedLinks& links);
  bool is_recording(const Link& link, State state) const;
  Chain* make_chain(const shim_binding& binding, uint32_t id, const PlannedLinks& links,
                    State state);
  void find_plain_hooks(Chain& chain) const;
  // `id` is 0 unless the function has one already.
  bool build(shim_binding& binding, const Subscriptions& subscriptions, uint32_t id);
  bool agree_to_defer(std::span<shim_binding> bindings);
  std::vector<bool> defer(std::span<shim_binding> bindings);
  void build_now(const Deferred& deferred);
  [[gnu::cold]] static const Chain* build_for_call(const Deferred& deferred);
  static void invoke_deferred(const shim_chain* start, void* args, void* result);
  void publish(const Function& function) const;
  void publish_from(size_t first);
  void change_state(State program_state, bool is_open);

  capture::Recorder& recorder_;
  Strings reserved_apis_;
  std::deque<Subscription> subscriptions_;
  std::vector<Latecomer> latecomers_;
  std::map<std::string, Subscriptions, std::less<>> by_api_;
  HookUse use_;
  std::atomic<uint32_t> use_version_ = 1;
  std::vector<Follower> followers_;
  std::vector<const Instance*> reentrant_;
  std::map<std::pair<uint16_t, shim_hook>, uint32_t> plain_hooks_;
  std::set<const Instance*> outgrown_;
  FunctionIds function_ids_{recorder_};
  std::vector<Deferrer> deferrers_;
  std::span<Deferred> deferred_;  // of the last adapter whose chains were put off
  const Subscriptions* deferred_subscriptions_ = nullptr;
  std::atomic<bool> has_deferred_ = false;
  std::pmr::monotonic_buffer_resource chain_memory_{std::pmr::new_delete_resource()};
  // The memory for each adapter whose chains were put off. The last one's is first.
  std::forward_list<std::pmr::monotonic_buffer_resource> set_aside_;
  std::pmr::memory_resource* late_memory_ = nullptr;  // that one, while such a chain is being built
  std::vector<Function> functions_;
  std::vector<std::shared_ptr<SharedCalls>> shared_;
  State program_state_ = kInitial;
  bool is_open_ = true;
  State state_ = kInitial;  // of both together
  // These three are read without a lock, while a plugin that comes late may set them.
  std::atomic<bool> has_wraps_ = false;
  std::atomic<bool> has_followers_ = false;
  std::atomic<bool> has_follower_on_ = false;  // at first
  std::atomic<bool> is_closed_ = false;
};

}  // namespace shim
