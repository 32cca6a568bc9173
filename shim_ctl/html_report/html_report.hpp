// shim_ctl report --html: the report as one page that needs no other file.
#pragma once

#include "commands.hpp"
#include "process/process_stage.hpp"

namespace shim::ctl {

// Throws an Error if the page could not be written, or would replace a part of the input.
void check_html_path(const Options& options, const RunFolder& folder);

// `report` is what `plan` gave for the terminal.
void write_html_report(const Options& options, RunReader& run, const Plan& plan,
                       const Report& report);

}  // namespace shim::ctl
