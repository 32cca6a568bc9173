// The commands that make plugins and adapters.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim::ctl {

struct NewPluginOptions {
  std::string name;
  std::string language = "cpp";
  Path output;
};

struct TestPluginOptions {
  Path library;
  Strings assignments;
  Strings adapters;
  Strings program;
  int timeout_s = 20;
  bool json = false;
};

struct WrapOptions {
  Path header;
  Path output;
  bool json = false;
  std::string name;
  Strings libraries;
  Strings include_directories;
  Strings defines;
  Strings earlier_headers;
  Strings functions;
  Strings files;
  Strings variadics;
  Path overlay;
  std::string language;
  bool outermost = false;
};

struct InstallOptions {
  Strings inputs;
  std::string name;
};

int install(const InstallOptions& options);
int uninstall(const std::string& name);
int new_plugin(const NewPluginOptions& options);
int test_plugin(const TestPluginOptions& options);
int wrap(const WrapOptions& options);

}  // namespace shim::ctl
