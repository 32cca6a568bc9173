// The process stage: runs the plugins' process hooks over a run, and gathers their report.
#pragma once

#include "capture/reader/run_reader.hpp"
#include "formats/export_many.hpp"
#include "loader/instance.hpp"
#include "report/demand.hpp"

namespace shim {

struct Report {
  Strings lines;
  Json json = Json::Object();
  Strings failures;  // one message for each plugin that failed, and for files that did
  std::vector<ExportOutcome> files;  // those that were written

  std::string text() const { return lines.empty() ? "" : join(lines, "\n") + "\n"; }
};

// Events that the plugins derive are added to `run`.
Report process_run(RunReader& run, const Plan& plan, shim_occasion occasion,
                   const report::Demand& demand = {});

class SavedParts;
class SharedPass;

// Creates the plugins as in <shim/early.h>, and leaves their analyses to `work`.
void open_early_stage(RunReader& run, const Plan& plan,
                      const std::function<void(SharedPass&, SavedParts&)>& work);

}  // namespace shim
