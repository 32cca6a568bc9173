// The commands that show or change what a run would use.
#pragma once

#include "loader/planner.hpp"

namespace shim::ctl {

struct ListOptions {
  bool json = false;
};

struct SchemeOptions {
  std::string plugin;
  std::string field;
  std::string search;
  bool json = false;
  bool json_schema = false;
  bool config_schema = false;
};

struct ChainOptions {
  Request request;
  bool json = false;
};

struct ValidateOptions : ChainOptions {
  bool strict = false;
};

struct DoctorOptions : ChainOptions {
  Path program;
};

struct ConfigOptions : ChainOptions {
  Strings targets;  // of an action that takes several
  std::string target;
  std::string new_name;
  std::string before;
  std::string after;
  bool first = false;
  bool last = false;
};

int list_plugins(const ListOptions& options);
int list_templates(const ListOptions& options);
int show_scheme(const SchemeOptions& options);
int show_chain(const ChainOptions& options);
int validate(const ValidateOptions& options);
int doctor(const DoctorOptions& options);
int config_enable(const ConfigOptions& options);
int config_disable(const ConfigOptions& options);
int config_remove(const ConfigOptions& options);
int config_rename(const ConfigOptions& options);
int config_move(const ConfigOptions& options);
int config_get(const ConfigOptions& options);
int config_set(const ConfigOptions& options);
int config_add(const ConfigOptions& options);
int config_drop(const ConfigOptions& options);
int config_reset(const ConfigOptions& options);

}  // namespace shim::ctl
