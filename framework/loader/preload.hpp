// What a program's environment must have for Shim to be loaded into it.
#pragma once

#include "base/files.hpp"

namespace shim {

constexpr const char* kPreloadVariable = "LD_PRELOAD";
constexpr const char* kLibraryName = "libshim.so";
constexpr const char* kPlanningName = "libshim_planning.so";

// One item of a variable whose items are parted by colons.
struct ListItem {
  std::string variable;
  std::string item;
};

Path library_path();
// Of the library that makes a plan for libshim.so, where no launcher has.
Path planning_path();
std::vector<ListItem> preload_items();

}  // namespace shim
