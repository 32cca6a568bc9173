// The targets for what `report` and `export` read: captures, archives and other tools' traces.
#include <cstring>
#include <optional>
#include <shim/event.hpp>

#include "base/environment.hpp"
#include "capture/format/capture_image.hpp"
#include "capture/format/format.hpp"
#include "capture/live/live_capture.hpp"
#include "capture/symbols/symbol_file.hpp"
#include "formats/export.hpp"
#include "formats/input.hpp"
#include "loader/catalog.hpp"
#include "process/process_stage.hpp"
#include "targets.hpp"

namespace shim::fuzz {
namespace {

constexpr std::string_view kSeparator = "<<>>";
constexpr std::string_view kJournalMark = "JOURNAL";

// Returns the length of its strings, so that each is read.
size_t check_event(const shim_event& event) {
  require(event.duration_ns >= 0, "no duration is negative");
  size_t length = std::strlen(event.name->name) + std::strlen(event.name->api) +
                  std::strlen(event.track->name) + std::strlen(event.track->process->command);
  for (const shim_attribute& attribute : attributes_of(event)) {
    length +=
        std::strlen(attribute.key) + (attribute.text != nullptr ? std::strlen(attribute.text) : 0);
  }
  for (const shim_caller& caller : callers_of(event)) {
    length += std::strlen(caller.name->name);
  }
  for (const shim_frame* frame = event.stack; frame != nullptr; frame = frame->caller) {
    length += std::strlen(frame->function) + std::strlen(frame->file);
  }
  return length;
}

size_t read_through(RunReader& run) {
  size_t sum = 0;
  run.for_each([&sum](const shim_event& event) {
    sum += 1 + check_event(event);
    return true;
  });
  return sum;
}

void follow(const Path& path) {
  EventTables tables;
  StackTable stacks(tables, nullptr);
  try {
    live::LiveCapture capture(path, tables, stacks);
    for (const uint64_t most_bytes : {uint64_t{16} << 10, UINT64_MAX}) {
      std::vector<uint64_t> backlogs;
      capture.look(live::this_moment(), backlogs);
      capture.read(most_bytes);
      capture.take();
    }
  } catch (const Error&) {
    // It is no capture.
  }
}

Plan plan_of_analyzer() {
  Json settings = inspect_plugin(SHIM_ANALYZER).scheme.defaults();
  settings.member("show") = Strings{"all"};
  settings.member("nodes.text") = true;
  Plan plan;
  plan.general = Scheme::general_settings().defaults();
  plan.plugins.push_back({"TraceAnalyzer", SHIM_ANALYZER, SHIM_STAGE_PROCESS, settings});
  return plan;
}

void analyze(RunReader& run) {
  static const Plan plan = plan_of_analyzer();
  const Report report = process_run(run, plan, SHIM_OCCASION_STORED);
  require(report.failures.empty(), ("the analyzer copes: " + join(report.failures, "; ")).c_str());
  require(!report.lines.empty(), "there is a report");
}

void report_and_export(const Input& input, const Path& path) {
  RunReader run = open_input(path);
  const size_t first_sum = read_through(run);
  require(read_through(run) == first_sum, "each read gives the same events");
  const Strings formats = export_formats();
  const size_t choice = std::hash<std::string_view>()(input.bytes) % formats.size();
  for (const std::string& name : input.tries_every_export ? formats : Strings{formats[choice]}) {
    try {
      export_run(run, name, input.folder / ("copy." + name));
    } catch (const Error&) {
      // Not every run fits every format.
    }
  }
  analyze(run);
}

}  // namespace

// A capture is mostly zeros in whole pages, and a mutation that moved them would spoil every later
// chunk. So the input is pieces between separators, which are padded here: a capture's header, a
// chunk, a journal after its mark, or one of the run's two JSON files. A piece at the very end is
// left cut short.
void try_capture(const Input& input) {
  const Path run = input.folder / "run";
  make_directories(run);
  std::optional<File> file;
  for (size_t begin = 0; begin < input.bytes.size();) {
    const size_t end = std::min(input.bytes.find(kSeparator, begin), input.bytes.size());
    std::string piece(input.bytes.substr(begin, end - begin));
    if (piece.starts_with('{')) {
      const bool is_symbols = piece.starts_with(R"({"modules")");
      File::create(run / (is_symbols ? symbols::kSymbolFileName : capture::kManifestName))
          .write(piece);
    } else if (piece.starts_with(kJournalMark)) {
      File::create(run / (host_name() + capture::kJournalExtension))
          .write(piece.substr(kJournalMark.size()));
    } else {
      if (!file || piece.starts_with("SHIMCAP")) {
        file.emplace(File::create(run / format("{:06}{}", begin, capture::kExtension)));
      }
      piece.append(end == input.bytes.size() ? 0 : -piece.size() % capture::kBlockBytes, '\0');
      file->write(piece);
    }
    begin = end + kSeparator.size();
  }
  for (const Path& path : list_directory(run, capture::kExtension)) {
    capture::CaptureImage(path.c_str()).write_to(File::create(input.folder / "image").descriptor());
    follow(path);
  }
  report_and_export(input, run);
}

void try_chrome(const Input& input) { report_and_export(input, input.save_as("trace.json")); }
void try_csv(const Input& input) { report_and_export(input, input.save_as("events.csv")); }
void try_hltv(const Input& input) { report_and_export(input, input.save_as("run.hltv")); }

}  // namespace shim::fuzz
