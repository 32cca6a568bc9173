// A loaded plugin instance, and the part of its host that both stages share.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <optional>

#include "config/plan.hpp"
#include "loader/library.hpp"
#include "loader/messages.hpp"
#include "loader/setting_table.hpp"

namespace shim {

class Instance;

// What differs between the program and shim_ctl. By default there are no calls to hook.
class Stage {
 public:
  // `general` must outlast it, as must the plugins that `load` is given.
  Stage(uint32_t kind, Path run_directory, const Json& general)
      : kind_(kind), run_directory_(std::move(run_directory)), general_(general) {}
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage();

  // Creates and starts the plugins of this stage. One that fails is reported and left disabled.
  void load(const std::vector<PlannedPlugin>& plugins);

  std::deque<Instance>& instances() { return instances_; }
  bool offer_extension(const std::string& name, const void* table);
  const void* find_extension(std::string_view name) const;

  virtual void subscribe(Instance& /*instance*/, const shim_subscription& /*subscription*/) {}
  virtual uint32_t add_thread_state(Instance& /*instance*/, const shim_thread_state& /*state*/) {
    return 0;
  }
  virtual uintptr_t guard_enter() { return 0; }
  virtual void guard_leave(uintptr_t /*token*/) {}
  virtual void on_lookup(std::string_view /*extension*/) {}
  virtual void (*const* real(const char* /*api*/, const char* /*name*/))() { return nullptr; }
  // Called once, after the instance is marked as failed.
  virtual void on_failure(Instance& instance, const std::string& message) = 0;

 protected:
  // The first half of `load`. With `lets_wait`, those that may wait only get their places.
  void create_instances(const std::vector<PlannedPlugin>& plugins, bool lets_wait);
  void start_instances();
  void destroy_instances();

 private:
  friend class Instance;

  struct Extension {
    std::string name;
    const void* table;
    const Extension* previous;
  };

  uint32_t kind_;  // as in shim_host.stage
  Path run_directory_;
  SettingTable general_;
  std::deque<Extension> extensions_;
  std::atomic<const Extension*> last_extension_ = nullptr;  // hooks read them without a lock
  std::deque<Instance> instances_;
};

// Null, or as in "the required plugin A failed: cause", for the first that has in this process.
const char* required_failure();

class Instance {
 public:
  Instance(Stage& stage, const PlannedPlugin& planned, uint32_t index);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance() = default;

  static Instance& of(const shim_host* host);

  Stage& stage() const { return stage_; }
  const std::string& name() const { return planned_.name; }
  const Path& library() const { return planned_.path; }
  bool is_required() const { return planned_.is_required; }
  uint32_t index() const { return index_; }
  const Strings& only_with_apis() const { return planned_.only_with_apis; }
  // It has its place in the chain, and no more. Its stage calls `create` when an API appears.
  bool is_waiting() const { return is_waiting_; }
  void create();
  // The limits that its ABI promises it.
  uint32_t most_functions() const;
  uint32_t most_depth() const;
  const void* code() const { return reinterpret_cast<const void*>(plugin_.create); }
  bool has_failed() const { return failed_.load(std::memory_order_relaxed); }
  void fail(const std::string& message);

  // Fails the instance if it asks for a [setup] service after it was created.
  bool may_set_up(const char* service);
  // The same for one that must be there before the program runs.
  bool may_set_up_early(const char* service);

  // Runs one of the plugin's optional callbacks, unless the instance waits or has failed.
  template <class Callback, class... Arguments>
  void notify(Callback shim_plugin::*callback, Arguments... arguments) {
    if (!is_waiting() && !has_failed() && plugin_.*callback != nullptr) {
      (plugin_.*callback)(self_, arguments...);
    }
  }

 private:
  friend class Stage;

  // Standard layout, so that the host's address leads back to the instance.
  struct Host {
    shim_host table;
    Instance* instance;
  };

  const shim_setting* setting(std::string_view path) const;
  shim_host make_host();

  Stage& stage_;
  const PlannedPlugin& planned_;
  uint32_t index_;
  Host host_;
  Json parsed_settings_;  // if the plan has only their text
  std::optional<SettingTable> settings_;
  shim_plugin plugin_{};
  void* self_ = nullptr;
  bool creating_ = false;
  std::atomic<bool> is_waiting_ = false;
  std::atomic<bool> failed_ = false;
};

}  // namespace shim
