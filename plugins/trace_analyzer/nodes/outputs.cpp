#include "nodes/outputs.hpp"

#include <fmt/format.h>

#include <shim/support/files.hpp>

#include "nodes/report.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kMostFilesNamed = 4;
constexpr const char* kNoNodes = "no graph node ran on a traced device";

// A device's own clock is kept. A date is too long for a spreadsheet's numbers to hold its
// nanoseconds, so such times count from the start of the run, as the timeline's do.
int64_t origin_of(const shim_run& run) {
  constexpr int64_t kEarliestDateNs = 1'000'000'000'000'000'000;  // in 2001
  return run.start_unix_ns < kEarliestDateNs ? run.start_unix_ns : 0;
}

void make_folder_of(const std::filesystem::path& path) {
  std::error_code failure;
  if (path.has_parent_path() && !create_directories(path.parent_path(), failure) && failure) {
    throw std::system_error(failure);
  }
}

}  // namespace

#if !SHIM_WITH_XLSXWRITER
void write_nodes_xlsx(const std::string& /*path*/, std::span<const NodeRow> /*rows*/,
                      int64_t /*origin_ns*/) {
  throw std::runtime_error("Shim was built without libxlsxwriter, which this format needs");
}
#endif

NodeOutputs::NodeOutputs(const shim::Host& host)
    : host_(host),
      prints_(host.setting<bool>("nodes.text")),
      adds_json_(host.setting<bool>("nodes.json")) {
  for (const Target& format : {Target{write_nodes_csv, "csv"}, Target{write_nodes_xlsx, "xlsx"}}) {
    const std::string field = "nodes." + format.name;
    if (host.setting<bool>(field.c_str())) {
      trace_formats_.push_back({format.write, "_analyzed_nodes." + format.name});
    }
    if (const auto path = host.setting<std::string>((field + "_file").c_str()); !path.empty()) {
      run_files_.push_back({format.write, path});
    }
  }
}

bool NodeOutputs::is_wanted() const {
  return prints_ || adds_json_ || !trace_formats_.empty() || !run_files_.empty();
}

void NodeOutputs::add(const shim_event& event) {
  has_node_spans_ |= adds_json_ && std::string_view(event.track->name).starts_with(kNodeLanePrefix);
  if (!trace_formats_.empty()) {
    traces_.add(event);
  }
}

void NodeOutputs::merge(NodeOutputs&& other) {
  has_node_spans_ |= other.has_node_spans_;
  traces_.merge(std::move(other.traces_));
}

std::vector<NodeOutputs::File> NodeOutputs::trace_files(const shim::Run& run,
                                                        const NodeTable& table) const {
  if (trace_formats_.empty()) {
    return {};
  }
  const shim::Report& report = run.report();
  if (run.info().occasion == SHIM_OCCASION_STORED) {
    if (run_files_.empty()) {
      report.line("");
      report.line(
          "Each trace's node table is written only by the run itself; --trace-analyzer-csv FILE "
          "or --trace-analyzer-xlsx FILE writes one now");
    }
    return {};
  }
  std::vector<File> files;
  size_t empty_traces = 0;
  for (const gaudi::Trace& trace : traces_.due(host_, run)) {
    const auto window = table.rows_by_window().find({trace.process, trace.window});
    if (trace.is_raw || window == table.rows_by_window().end()) {
      ++empty_traces;
      continue;
    }
    for (const Target& format : trace_formats_) {
      files.push_back({{format.write, trace.stem + format.name}, window->second});
    }
  }
  if (empty_traces != 0 || files.empty()) {
    report.line("");
    report.line(empty_traces == 0
                    ? "No node table was written: no trace has files of its own"
                    : fmt::format("No node table for {} raw or without a graph node",
                                  count_of(empty_traces, "trace that is", "traces that are")));
  }
  return files;
}

void NodeOutputs::write(const shim::Report& report, std::span<const File> files,
                        int64_t origin_ns) {
  std::vector<std::string> written;
  std::string first_failure;
  for (const File& file : files) {
    try {
      shim::write_whole_file(file.target.name, [&](const std::filesystem::path& draft) {
        make_folder_of(draft);
        file.target.write(draft, file.rows, origin_ns);
      });
      written.push_back(file.target.name);
    } catch (const std::runtime_error& error) {
      first_failure = first_failure.empty() ? error.what() : first_failure;
    }
  }
  for (size_t index = 0; index < std::min(written.size(), kMostFilesNamed); ++index) {
    if (index == 0) {
      report.line("");
    }
    report.line(
        fmt::format("{:<10}{}", index == 0 ? "Nodes:" : "", shim::short_path(written[index])));
  }
  if (written.size() > kMostFilesNamed) {
    report.line(fmt::format("{:<10}and {}", "",
                            count_of(written.size() - kMostFilesNamed, "more file", "more files")));
  }
  add_list(report, "node_files", written);
  if (const size_t failures = files.size() - written.size(); failures != 0) {
    throw std::runtime_error(
        first_failure +
        (failures > 1 ? "; nor " + count_of(failures - 1, "more file", "more files") : ""));
  }
}

void NodeOutputs::report(const shim::Run& run, const DeviceWork& work) const {
  const NodeTable table(work);
  const int64_t origin_ns = origin_of(run.info());
  if (adds_json_ || prints_) {
    report_nodes(run.report(), table, origin_ns, prints_);
  }
  if (adds_json_ && !has_node_spans_) {
    add_nodes_to_timeline(run, table, origin_ns);
  }
  if (table.rows().empty()) {
    if (!run_files_.empty()) {
      throw std::runtime_error(fmt::format("{} was not written: {}", run_files_[0].name, kNoNodes));
    }
    if (prints_ || !trace_formats_.empty()) {
      run.report().line("");
      run.report().line(fmt::format("No node table: {}", kNoNodes));
    }
    return;
  }
  std::vector<File> files = trace_files(run, table);
  for (const Target& target : run_files_) {
    files.push_back({target, table.rows()});
  }
  if (!files.empty()) {
    write(run.report(), files, origin_ns);
  }
}

}  // namespace trace_analyzer
