// The commands that read a stored run.
#pragma once

#include "capture/reader/event_filter.hpp"
#include "loader/planner.hpp"

namespace shim::ctl {

// Which events of a run to read, and with which plugins.
struct ReadingOptions {
  Request request;
  EventFilter filter;
};

struct AnalysisOptions : ReadingOptions {
  std::string warm_up;
  bool all = false;
};

struct NodeOptions {
  bool table = false;
  Path csv;
  Path xlsx;
};

struct ReportOptions : AnalysisOptions {
  Path input;
  bool json = false;
  Strings sections;
  Path html;
  NodeOptions nodes;
};

struct ExportOptions : ReadingOptions {
  Path input;
  bool json = false;
  Path output;
  std::string format;
};

struct FinishOptions {
  Path input;
  std::string occasion;  // ended, requested, quiet or tested
};

int report(const ReportOptions& options);
int export_events(const ExportOptions& options);
int finish(const FinishOptions& options);

}  // namespace shim::ctl
