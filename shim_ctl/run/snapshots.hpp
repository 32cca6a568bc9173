// shim_ctl snapshot, and the snapshots that lie in a run.
#pragma once

#include <string>

#include "base/files.hpp"

namespace shim::ctl {

struct SnapshotOptions {
  std::string target;
  Path output;
};

int snapshot(const SnapshotOptions& options);

// Names those that plugins have saved, with their causes.
void tell_snapshots(const Path& run_directory);

}  // namespace shim::ctl
