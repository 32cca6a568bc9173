// A validated configuration with every path absolute. The first process makes it, and the others
// inherit it through the environment.
#pragma once

#include <sys/types.h>

#include "base/json.hpp"

namespace shim {

constexpr const char* kPlanVariable = "SHIM_PLAN";

// The exit status when a required plugin has failed.
constexpr int kStoppedStatus = 125;

struct PlannedPlugin {
  std::string name;
  Path path;
  uint32_t stages = 0;
  Json settings;
  bool is_required = false;
  bool has_secrets = false;  // among its settings, which a run must not store
  Strings spared_apis{};     // globs of those that are off on purpose, though it may hook them
  Strings absent_apis{};     // its scheme requests them, and they have no adapter
  Strings only_with_apis{};  // as its scheme says
  std::string unparsed_settings{};  // in place of `settings`; see Plan::from_environment_value

  // Whether a process may leave it unloaded until one of its APIs appears.
  bool may_wait() const { return !only_with_apis.empty() && !is_required; }
  Json parsed_settings() const;
};

// With "***" for each text under a name such as "token", and for what looks like a secret in
// others.
Json without_secret_values(const std::string& name, Json value);

struct PlannedAdapter {
  std::string name;
  Path path;
  Strings libraries;  // globs of sonames
  // Those by which a runtime finds its tool. The first is set to `path`, unless any names another.
  Strings variables{};
  bool is_reserved = false;  // only a plugin asked for it, so a subscription must name it to see it
  Strings family{};          // globs of the API's functions, also of those that the adapter lacks
  // It has no wrappers: its functions are those that its libraries export and these globs match.
  // If its name is a glob, each library is an API of its own.
  bool is_headerless = false;
  Strings functions{};
};

struct Plan {
  Path run_directory;         // where it is recorded
  int64_t finishing_pid = 0;  // the process whose exit ends the run, if no launcher does
  Json general;
  std::vector<PlannedPlugin> plugins;
  std::vector<PlannedAdapter> adapters;
  FileIdentity standard_error;  // of the first process
  std::string job_rank{};       // empty unless each rank of a job has made a plan; see job.hpp

  Path destination{};  // where the folder goes at the end; empty if it stays
  std::string host{};  // where the plan was made
  int64_t made_unix_ns = 0;
  uint64_t free_bytes = 0;   // on the run's disk at that time; 0 if it is not known
  bool has_quota = false;    // that figure is what a quota left, as the disk had more
  int64_t launcher_pid = 0;  // only if a plugin is required
  bool is_quiet = false;     // messages go to the run's folder

  const Path& final_directory() const { return destination.empty() ? run_directory : destination; }

  // Among the plugins of any of these stages. Null if there is none.
  const PlannedPlugin* first_required(uint32_t stages) const;
  // Whether it is up to the plugins that see calls if there is anything to report.
  bool may_record_nothing() const;
  // The file that says why the run was stopped, if it was.
  Path stop_note() const;

  Json json() const;
  // As a run keeps it.
  Json stored_json() const;
  bool has_secrets() const;
  static Plan from_json(Json document);

  // Throws an Error if it is too long for the environment.
  std::string environment_value() const;
  // Leaves the settings of plugins that may wait unparsed.
  static Plan from_environment_value(std::string_view text);
};

// The rights of a run's files, by its GeneralSettings.
mode_t file_mode(const Json& general);

// The part of that much free space that a run leaves to its program, likewise.
uint64_t reserve_of(uint64_t free_bytes, const Json& general);

}  // namespace shim
