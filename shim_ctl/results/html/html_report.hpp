// shim_ctl report --html: the report as one page that needs no other file.
#pragma once

#include "process/process_stage.hpp"
#include "results/commands.hpp"

namespace shim::ctl {

// Throws an Error if the page could not be written, or would replace a part of the input.
void check_html_path(const ReportOptions& options, const RunFolder& folder);

// `report` is what `plan` gave for the terminal.
void write_html_report(const ReportOptions& options, RunReader& run, const Plan& plan,
                       const Report& report);

}  // namespace shim::ctl
