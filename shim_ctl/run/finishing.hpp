// The end of a run: the process hooks, the summary and the timeline.
#pragma once

#include "process/process_stage.hpp"

namespace shim::ctl {

constexpr const char* kSummaryName = "summary.txt";

// Names the files that plugins asked for.
void tell_files(const Report& report);

// Writes the summary and the timeline into the run's folder, and tells where they are.
void store_results(RunReader& run, const Report& report, const Json& general);

// Processes the plan's run, stores the results, and tells them on standard error. At the run's end
// it then throws an Error if a required plugin has failed.
void finish_run(const Plan& plan, const std::string& heading, shim_occasion occasion,
                std::string early_parts = "");

// Delivers it first, and does the rest in a child process, so that no plugin can take the program's
// exit status with it. False if a required plugin has not done its work there.
// `program_pid` is as for note_survivors.
bool finish_run_apart(Plan plan, const std::string& heading, std::string early_parts = "",
                      int64_t program_pid = 0);

}  // namespace shim::ctl
