// A C++ plugin is a class and one line: SHIM_PLUGIN(TheClass);
//
// Its constructor takes a shim::Host& and subscribes. Any of these members that it has are called
// as shim_plugin describes: start(), recording_changed(bool), after_fork(), finish() and
// process(shim::Run&), and the static check(shim::SettingsCheck&). An exception from any of them,
// or from a hook, disables the instance.
#pragma once

#include <shim/host.hpp>
#include <shim/run.hpp>
#include <shim/writer.hpp>

namespace shim {

template <class Plugin>
class Entry {
 public:
  static constexpr shim_plugin make(uint32_t stages) {
    constexpr bool kProcesses = requires(Plugin & plugin, Run & run) { plugin.process(run); };
    constexpr bool kNamesProcess = requires { &Plugin::process; };
    static_assert(kProcesses || !kNamesProcess, "process must take a shim::Run&");
    constexpr bool kChecks = requires(SettingsCheck & settings) { Plugin::check(settings); };
    constexpr bool kChecksInstance = requires(Plugin & plugin, SettingsCheck & settings) {
      plugin.check(settings);
    };
    static_assert(kChecks || !kChecksInstance, "check must be static");
    stages |= kProcesses ? uint32_t{SHIM_STAGE_PROCESS} : 0;
    stages |= kChecks ? uint32_t{SHIM_STAGE_CHECK} : 0;
    return {SHIM_PLUGIN_HEADER(stages),
            .create = create,
            .start = start,
            .recording_changed = recording_changed,
            .after_fork = after_fork,
            .finish = finish,
            .process = kProcesses ? process : nullptr,
            .destroy = destroy,
            .check = kChecks ? check : nullptr};
  }

 private:
  // In place, since a plugin's hooks may capture `this`.
  Entry(const shim_host* host, std::true_type /*takes_host*/) : host_(host), plugin_(host_) {}
  Entry(const shim_host* host, std::false_type /*takes_host*/) : host_(host), plugin_() {}

  static void* create(const shim_host* host) {
    Entry* entry = nullptr;
    contain(host, [&] { entry = new Entry(host, std::is_constructible<Plugin, Host&>()); });
    return entry;
  }

  template <class Body>
  static void with(void* self, Body body) {
    Entry& entry = *static_cast<Entry*>(self);
    contain(entry.host_.raw(), [&] { body(entry.plugin_); });
  }

  static void start([[maybe_unused]] void* self) {
    if constexpr (requires { &Plugin::start; }) {
      with(self, [](Plugin& plugin) { plugin.start(); });
    }
  }

  static void recording_changed([[maybe_unused]] void* self, [[maybe_unused]] bool recording) {
    if constexpr (requires { &Plugin::recording_changed; }) {
      with(self, [recording](Plugin& plugin) { plugin.recording_changed(recording); });
    }
  }

  static void after_fork([[maybe_unused]] void* self) {
    if constexpr (requires { &Plugin::after_fork; }) {
      with(self, [](Plugin& plugin) { plugin.after_fork(); });
    }
  }

  static void finish([[maybe_unused]] void* self) {
    if constexpr (requires { &Plugin::finish; }) {
      with(self, [](Plugin& plugin) { plugin.finish(); });
    }
  }

  static void process([[maybe_unused]] void* self) {
    if constexpr (requires(Plugin & plugin, Run & run) { plugin.process(run); }) {
      Run run(static_cast<Entry*>(self)->host_);
      with(self, [&run](Plugin& plugin) { plugin.process(run); });
    }
  }

  static void destroy(void* self) { delete static_cast<Entry*>(self); }

  static void check([[maybe_unused]] const shim_host* host) {
    if constexpr (requires(SettingsCheck & settings) { Plugin::check(settings); }) {
      SettingsCheck settings(host);
      contain(host, [&settings] { Plugin::check(settings); });
    }
  }

  Host host_;
  Plugin plugin_;
};

}  // namespace shim

#define SHIM_PLUGIN(Plugin) SHIM_PLUGIN_ENTRY = shim::Entry<Plugin>::make(SHIM_STAGE_CALLS)

// For a plugin that only processes captures. It is never loaded into the program.
#define SHIM_PROCESS_PLUGIN(Plugin) SHIM_PLUGIN_ENTRY = shim::Entry<Plugin>::make(0)
