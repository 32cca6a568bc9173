// shim_ctl's commands. Each returns its exit status, or throws an Error for bad input.
#pragma once

#include "gui/start.hpp"
#include "loader/planner.hpp"
#include "trace/event_filter.hpp"

namespace shim::ctl {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;
constexpr int kRunFailed = 125;

struct ConfigOptions {
  Strings targets;
  std::string before;
  std::string after;
  bool first = false;
  bool last = false;
};

struct NodeOptions {
  bool table = false;
  Path csv;
  Path xlsx;
};

struct WrapOptions {
  std::string name;
  Strings libraries;
  Strings include_directories;
  Strings defines;
  Strings earlier_headers;
  Strings functions;
  Strings files;
  Strings variadics;
  Path overlay;
};

struct ReplayOptions {
  std::string platform;
  std::string device;
  std::string type;
  double tolerance = 0;
  double abs_tolerance = 0;
  int repeat = 1;
  bool binary = false;
  bool list = false;
};

struct CompareOptions {
  Path baseline;  // also the first input of `diff`
  Path rules;
  Path junit;
};

// Everything that the command line can say; each command reads its own part.
struct Options {
  Request request;
  bool json = false;
  bool strict = false;
  Strings program;

  std::string plugin;
  std::string field;
  std::string search;
  bool json_schema = false;

  Path input;
  Path output;
  std::string format;
  EventFilter filter;
  Strings sections;
  bool all = false;
  Path html;
  std::string warm_up;
  NodeOptions nodes;
  std::string occasion;  // of `finish`: ended, requested, quiet or tested

  std::string language = "cpp";
  int timeout_s = 20;
  ConfigOptions config;
  WrapOptions wrap;
  ReplayOptions replay;
  CompareOptions compare;
  gui::Start gui;
};

int run(const Options& options);
int finish(const Options& options);
int report(const Options& options);
int export_events(const Options& options);
int diff(const Options& options);
int check(const Options& options);
int list_plugins(const Options& options);
int list_templates(const Options& options);
int show_scheme(const Options& options);
int show_chain(const Options& options);
int validate(const Options& options);
int doctor(const Options& options);
int config_enable(const Options& options);
int config_disable(const Options& options);
int config_move(const Options& options);
int config_get(const Options& options);
int config_set(const Options& options);
int config_reset(const Options& options);
int new_plugin(const Options& options);
int test_plugin(const Options& options);
int embed_scheme(const Options& options);
int wrap(const Options& options);
int replay(const Options& options);

}  // namespace shim::ctl
