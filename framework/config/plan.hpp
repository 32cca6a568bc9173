// A validated configuration with every path absolute. The first process makes it, and the others
// inherit it through the environment.
#pragma once

#include "base/json.hpp"

namespace shim {

constexpr const char* kPlanVariable = "SHIM_PLAN";

struct PlannedPlugin {
  std::string name;
  Path path;
  uint32_t stages = 0;
  Json settings;
};

struct PlannedAdapter {
  std::string name;
  Path path;
  Strings libraries;  // globs of sonames
  // Those by which a runtime finds its tool. The first is set to `path`, unless any names another.
  Strings variables{};
  bool is_reserved = false;  // only a plugin asked for it, so a subscription must name it to see it
};

struct Plan {
  Path run_directory;
  int64_t finishing_pid = 0;  // the process whose exit ends the run, if no launcher does
  Json general;
  std::vector<PlannedPlugin> plugins;
  std::vector<PlannedAdapter> adapters;
  FileIdentity standard_error;  // of the first process
  std::string job_rank{};       // empty unless each rank of a job has made a plan; see job.hpp

  Json json() const;
  static Plan from_json(Json document);

  // Throws an Error if it is too long for the environment.
  std::string environment_value() const;
};

}  // namespace shim
