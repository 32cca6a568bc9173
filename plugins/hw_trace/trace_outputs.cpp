#include "trace_outputs.hpp"

#include <algorithm>

#include "profiler/merged_output.hpp"

namespace hw_trace {

TraceOutputs::~TraceOutputs() {
  std::error_code failure;
  if (!folder_to_remove_.empty() &&
      (std::filesystem::remove_all(folder_to_remove_, failure), failure)) {
    host_.log("cannot remove " + folder_to_remove_.string() + ": " + failure.message());
  }
}

bool TraceOutputs::is_chosen(const char* format) const {
  return host_.setting<bool>((std::string("parseOptions.outputPerInvocation.") + format).c_str());
}

void TraceOutputs::request(const shim::Run& run, const gaudi::Trace& trace,
                           bool is_in_merged_file) const {
  const auto write = [&](const char* format, const char* ending, uint32_t flags) {
    const std::string path = trace.stem + ending;
    shim_file file{0,
                   flags | SHIM_FILE_DEVICE,
                   format,
                   path.c_str(),
                   trace.process,
                   trace.window,
                   trace.from_ns,
                   trace.to_ns,
                   nullptr,
                   0};
    const gaudi::GraphData graphs(host_, trace.process->pid, trace.recipe_ids);
    graphs.attach_to(file);
    run.write_later(file);
  };
  const bool has_archive = is_chosen("hltv") || is_chosen("hltvWithHost") || trace.wants_archive;
  const bool has_text = is_chosen("json") || is_chosen("csv");
  // A trace that would be in no file gets the plainest one.
  const bool needs_a_file = !has_archive && !has_text && !is_in_merged_file;
  if (has_archive || (trace.is_raw && (has_text || needs_a_file))) {
    write("hltv", ".hltv",
          (is_chosen("hltvWithHost") ? uint32_t{SHIM_FILE_HOST} : 0) |
              (trace.is_raw ? uint32_t{SHIM_FILE_RAW} : 0));
  }
  if (!trace.is_raw && (is_chosen("json") || needs_a_file)) {
    write("gaudi-json", ".json", 0);
  }
  if (!trace.is_raw && is_chosen("csv")) {
    write("gaudi-csv", ".csv", 0);
  }
}

void TraceOutputs::request_files(const shim::Run& run) {
  const uint32_t occasion = run.info().occasion;
  if (occasion == SHIM_OCCASION_STORED ||
      std::ranges::none_of(run.processes(), gaudi::uses_synapse)) {
    return;
  }
  gaudi::TraceFiles files;
  run.for_each_event([&files](const shim_event& event) { files.add(event); });
  const auto* merged = host_.extension<gaudi::MergedOutput>(gaudi::kMergedOutputExtension);
  const bool is_merged = merged != nullptr && merged->holds_device_traces &&
                         host_.setting<std::string>("generalOptions.profilePhase") != "profileApi";
  for (const gaudi::Trace& trace : files.due(host_, run)) {
    request(run, trace, is_merged);
  }
  if (occasion == SHIM_OCCASION_RUN_ENDED &&
      host_.setting<bool>("generalOptions.graphDataCleanup")) {
    folder_to_remove_ = gaudi::graph_data_folder(host_);
  }
}

}  // namespace hw_trace
