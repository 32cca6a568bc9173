// The stage in which one instance of a plugin writes or reads one file.
#pragma once

#include <shim/format.h>

#include "loader/instance.hpp"
#include "process/blame.hpp"
#include "process/plugin_formats.hpp"

namespace shim {

// `Services` is the table that the plugin is handed, and `Self` the class that derives from this.
template <class Self, class Services>
class FormatStage : public Stage {
 public:
  void on_failure(Instance& /*instance*/, const std::string& message) override {
    give_up(static_cast<Self*>(this)->describe_failure(printable(message)));
  }

 protected:
  // `doing` is as in "while it wrote a.json".
  FormatStage(const PluginFormat& chosen, const Path& directory, const std::string& doing)
      : Stage(SHIM_STAGE_FORMATS, directory, chosen.general),
        plugins_{chosen.plugin},
        chosen_(chosen),
        blame_(chosen.plugin.name, printable(doing)) {}

  const std::string& plugin_name() const { return chosen_.plugin.name; }
  bool has_failed() const { return !failure_.empty(); }

  // The first message is kept.
  void give_up(const std::string& message) { failure_ = has_failed() ? failure_ : message; }

  // Throws an Error if the plugin or a service fails.
  template <class Table, class Entry>
  void run_plugin(const char* prefix, Entry Table::*entry, const Services& services) {
    static constexpr shim_events kEvents = setup_services();
    offer_extension(SHIM_EXTENSION_EVENTS, &kEvents);
    load(plugins_);
    Instance& instance = instances().front();
    const auto* offered = static_cast<const Table*>(find_extension(prefix + chosen_.name()));
    const Table table = offered != nullptr ? copy_sized(offered) : Table{};
    if (table.*entry == nullptr) {
      instance.fail(format("its scheme declares the {} '{}', which it does not offer", chosen_.kind,
                           chosen_.name()));
    }
    if (!has_failed()) {
      const Handle handle{services, static_cast<Self*>(this)};
      (table.*entry)(table.data, &handle.services);
    }
    destroy_instances();
    if (has_failed()) {
      throw Error("{}", failure_);
    }
  }

  static Self& of(const Services* services) {
    return *reinterpret_cast<const Handle*>(services)->stage;
  }

  // Our own exceptions must not cross into the plugin.
  template <auto Member, class... Arguments>
  static auto serve(const Services* services, Arguments... arguments) {
    Self& stage = of(services);
    using Result = decltype((stage.*Member)(arguments...));
    try {
      return stage.has_failed() ? Result() : (stage.*Member)(arguments...);
    } catch (const std::exception& error) {
      stage.instances().front().fail(error.what());
      return Result();
    }
  }

 private:
  // Standard layout, so that the table's address leads back here.
  struct Handle {
    Services services;
    Self* stage;
  };

  // A plugin that also has a process hook may use these in `create`.
  static constexpr shim_events setup_services() {
    shim_events events{};
    events.size = sizeof events;
    events.run = [](const shim_host* host) {
      return static_cast<Self&>(Instance::of(host).stage()).describe_run();
    };
    events.analyse = [](const shim_host*, const shim_analysis*) {};
    return events;
  }

  std::vector<PlannedPlugin> plugins_;
  const PluginFormat& chosen_;
  Blame blame_;
  std::string failure_;
};

}  // namespace shim
