// shim_ctl report --html: the report as one page that needs no other file.
#pragma once

#include "process/process_stage.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

// Throws an Error if the page could not be written, or would replace a part of the input.
void check_html_path(const ReportOptions& options, const RunFolder& folder);

// `lines` are the report's text. `run` is null for a saved report, which has no timeline.
void write_html_report(const ReportOptions& options, RunReader* run, const Strings& lines,
                       Json report);

}  // namespace shim::ctl
