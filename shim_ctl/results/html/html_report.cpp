#include "results/html/html_report.hpp"

#include <algorithm>

#include "capture/reader/journal.hpp"
#include "console/output.hpp"
#include "formats/timeline/sample_stretches.hpp"
#include "results/html/page.hpp"
#include "results/html/timeline_data.hpp"
#include "results/html/trimming.hpp"
#include "results/stored_run.hpp"

namespace shim::ctl {
namespace {

// The first names the page, and a job's program says more than its launcher.
Strings first_commands(const RunReader& run) {
  constexpr size_t kMostCommands = 10;
  Strings commands;
  for (const bool of_ranks : {true, false}) {
    for (const shim_process& process : run.tables().processes()) {
      if ((process.rank >= 0) == of_ranks && commands.size() < kMostCommands &&
          !contains(commands, process.command)) {
        commands.emplace_back(process.command);
      }
    }
  }
  return commands;
}

void add_events(RunReader& run, Json& data) {
  struct Readers {
    EventSample sample;
    SampleStretches stretches{[this](const shim_event& span) { sample.add(span); }};
  } readers;
  const auto visit = [](void* to, const shim_event* event) {
    Readers& all = *static_cast<Readers*>(to);
    if (!all.stretches.add(*event)) {
      all.sample.add(*event);
    }
    return true;
  };
  run.read({.visit = visit, .data = &readers, .takes_repeats = true});
  readers.stretches.finish();
  data.member("timeline") = timeline_data(std::move(readers.sample));
}

// Without its folders, which are the author's business.
std::string name_of(const Path& input, const RunFolder& folder) {
  return std::filesystem::is_directory(input)
             ? std::filesystem::canonical(folder.directory).filename()
             : input.filename();
}

}  // namespace

void check_html_path(const ReportOptions& options, const RunFolder& folder) {
  const Path& path = options.html;
  if (path == "-") {
    throw Error("--html needs a file's name, since standard output has the summary");
  }
  require_not_input("--html", path, options.input, folder);
  if (path.has_parent_path() && !is_present(path.parent_path())) {
    throw Error("--html: there is no folder {}", path.parent_path().string());
  }
}

void write_html_report(const ReportOptions& options, RunReader* run, const Strings& lines,
                       Json report) {
  Json data = trimmed(Json::Object{{"input", run != nullptr ? name_of(options.input, run->folder())
                                                            : options.input.filename().string()},
                                   {"is_folder", std::filesystem::is_directory(options.input)},
                                   {"version", SHIM_VERSION},
                                   {"lines", lines}});
  data.member("report") = trimmed(std::move(report));
  if (run != nullptr) {
    data.member("commands") = trimmed(first_commands(*run));
    add_events(*run, data);
  }
  if (run != nullptr && run->is_dated()) {
    data.member("start_unix_ms") = run->start_unix_ns() / 1'000'000;
  }
  write_whole_file(options.html, [&](const File& file) { file.write(make_page(data)); });
  tell(format("HTML:     {}\n", printable(options.html.string())));
}

}  // namespace shim::ctl
