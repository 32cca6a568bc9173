// Builds each function's chain from the subscriptions, once, and swaps it when plugins stop.
#pragma once

#include <list>

#include "loader/instance.hpp"
#include "trace/recorder.hpp"

namespace shim {

struct Link {
  shim_hook enter;
  shim_hook exit;
  void* data;
  uint32_t running_mark;  // for capture::ThreadStatus
};

// Never freed, since a call may be inside it.
struct Chain {
  const Link* begin;
  const Link* end;
  uint32_t function_id;  // the same for every source of one function
};

// The caller keeps threads apart.
class Chains {
 public:
  explicit Chains(capture::Recorder& recorder) : recorder_(recorder) {}

  void subscribe(Instance& instance, const shim_subscription& subscription);
  size_t longest_chain() const { return subscriptions_.size(); }

  void follow(Instance& instance, bool recording);

  // Sets binding.chain, and keeps it current. Returns false if no plugin will ever want it.
  bool add(shim_binding& binding);

  // Allocates nothing, so that programs can start and stop from a signal handler.
  void set_recording(bool recording);

  // Also takes its hooks out of the calls that are in progress.
  void remove(const Instance& instance);

  // For a host that ends before its process does.
  void clear_bindings();

 private:
  struct Subscription {
    Instance* instance;
    GlobList apis;
    GlobList functions;
    shim_hooks hooks;
    decltype(shim_subscription::prepare) prepare;
  };

  struct Follower {
    Instance* instance;
    bool recording;
  };

  struct Variant {
    std::vector<Link> links;
    Chain chain{};
  };

  // Followers begin each in a state of its own, and from the first start or stop on are as one.
  enum State { kInitial, kStarted, kStopped, kStateCount };

  struct Function {
    shim_binding* binding = nullptr;
    std::array<Variant, kStateCount> variants;
  };

  uint32_t function_id(const shim_function& function);
  std::vector<Link> links_for(const shim_function& function, uint32_t& id);
  bool is_recording(const Link& link, State state) const;
  void publish(Function& function) const;

  capture::Recorder& recorder_;
  std::vector<Subscription> subscriptions_;
  std::vector<Follower> followers_;
  std::map<std::string, uint32_t> function_ids_;
  std::list<Function> functions_;
  State state_ = kInitial;
};

}  // namespace shim
