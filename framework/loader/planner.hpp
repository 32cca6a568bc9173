// From what the user asked for, by flags or the environment, to a plan.
#pragma once

#include "config/order.hpp"
#include "loader/catalog.hpp"

namespace shim {

struct Request {
  Path config_file;
  std::string template_name;
  Strings chain;        // -p
  Strings assignments;  // --set
  Strings apis;
  Strings adapters;
  Path output_directory;
  Strings programs{};
  Strings libraries{};

  // Takes the config file and template that are not given yet from the environment.
  void complete_from_environment();

  // The named config file, or else the default one. Empty if there is no home either.
  Path file_to_read() const;
};

// `settings` has the form of the scheme's defaults().
PlannedPlugin plan_plugin(const std::string& name, const PluginFile& file, const Json& settings);

// False if -p names nothing, or plugins that have only formats. Those join the chain.
bool replaces_chain(const Strings& chain, PluginCatalog& catalog);

class Planner {
 public:
  // A named config file stands alone unless a template is named too. Otherwise the default
  // template lies below the default config file. `document` stands in for the file's content.
  explicit Planner(const Request& request, const Json* document = nullptr);

  // The first call runs the checks of the enabled plugins that have one.
  Problems& problems();
  // For settings that passed them when a run began, and may name what is gone by now. An instance
  // that --set changes is still checked.
  void trust_stored_settings() { trusts_stored_ = true; }
  const PluginCatalog& catalog() const { return catalog_; }
  const Resolved& resolved() const { return resolved_; }
  const std::vector<Path>& files_read() const { return files_read_; }

  // Call these only if there are no errors. The second may make the user's state folder.
  Plan plan() const;
  Plan plan_new_run() const;

 private:
  std::vector<Layer> read_layers(const Request& request, const Json* document);
  // Returns the names of all that there are.
  Strings choose_adapters(const Strings& from_flags);

  void note_unplanned_apis(const ChainEntry& entry, PlannedPlugin& planned) const;

  bool is_output_flagged_;
  bool has_checked_ = false;
  bool trusts_stored_ = false;
  Path template_;
  Strings installed_apis_;
  PluginCatalog catalog_;
  Problems problems_;
  std::vector<Path> files_read_;
  Resolved resolved_;
  std::vector<PlannedAdapter> adapters_;
};

}  // namespace shim
