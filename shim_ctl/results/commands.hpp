// The commands that read a stored run.
#pragma once

#include "capture/reader/event_filter.hpp"
#include "loader/planner.hpp"

namespace shim::ctl {

// Which events of a run to read, and with which plugins.
struct ReadingOptions {
  Request request;
  EventFilter filter;
  std::string input_format;  // a plugin's importer
  Strings more_inputs;       // the traces of further ranks
};

struct AnalysisOptions : ReadingOptions {
  // Whether any could change a report's figures.
  bool are_given() const {
    return !filter.text.empty() || !request.chain.empty() || !request.assignments.empty() ||
           !request.config_file.empty() || !input_format.empty();
  }

  std::vector<std::pair<std::string, Path>> outputs;  // of plugins' flags, with the flag
  Strings show_fields;  // as NAME.field, for which --set does what --show does
  bool all = false;
};

struct ReportOptions : AnalysisOptions {
  Path input;
  bool json = false;
  Strings sections;
  Path html;
};

struct ExportOptions : ReadingOptions {
  Path input;
  bool json = false;
  Path output;
  std::string format;
};

struct FinishOptions {
  Path input;
  std::string occasion;  // ended, requested, quiet, tested or windows:PID
};

int report_run(const ReportOptions& options);
int export_events(const ExportOptions& options);
int finish(const FinishOptions& options);

}  // namespace shim::ctl
