// Many selections of one run, in time that grows with the events plus the files.
#pragma once

#include "formats/export.hpp"

namespace shim {

struct ExportOutcome {
  Path path;
  std::string failure;  // names the path; empty if the file was written
  bool is_simulated = false;
};

// Makes missing folders. One outcome for each request.
std::vector<ExportOutcome> export_many(RunReader& run, const std::vector<ExportRequest>& requests);

}  // namespace shim
