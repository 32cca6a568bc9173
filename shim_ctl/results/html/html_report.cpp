#include "results/html/html_report.hpp"

#include <algorithm>

#include "capture/reader/journal.hpp"
#include "console/output.hpp"
#include "formats/timeline/sample_stretches.hpp"
#include "results/html/page.hpp"
#include "results/html/rank_blocks.hpp"
#include "results/html/timeline_data.hpp"
#include "results/html/trimming.hpp"
#include "results/stored_run.hpp"

namespace shim::ctl {
namespace {

// The terminal has had only the summary's sections. The analyzer alone runs again for the others,
// without the settings that would write its files or add its events twice.
Json with_all_sections(RunReader& run, Plan plan, Json json) {
  std::erase_if(plan.plugins, [](const PlannedPlugin& plugin) { return plugin.name != kAnalyzer; });
  for (PlannedPlugin& analyzer : plan.plugins) {
    analyzer.settings.member("show") = Strings{"all"};
    for (auto& [key, value] : analyzer.settings.edit_members()) {
      if (key.starts_with("nodes.")) {
        value = value.is_string() ? Json("") : Json(false);
      }
    }
  }
  Report whole = process_run(run, plan, SHIM_OCCASION_STORED);
  for (auto& [key, value] : whole.json.edit_members()) {
    json.member(key) = std::move(value);
  }
  return json;
}

void add_events(RunReader& run, Json& data) {
  struct Readers {
    EventSample sample;
    RankBlocks blocks;
    SampleStretches stretches{[this](const shim_event& span) { sample.add(span); }};
  } readers;
  const auto visit = [](void* to, const shim_event* event) {
    Readers& all = *static_cast<Readers*>(to);
    if (!all.stretches.add(*event)) {
      all.sample.add(*event);
      all.blocks.add(*event);
    }
    return true;
  };
  run.read({.visit = visit, .data = &readers, .takes_repeats = true});
  readers.stretches.finish();
  data.member("timeline") = timeline_data(std::move(readers.sample));
  if (data["report"]["mpi"]["jobs"].items().size() == 1) {
    data.member("rank_blocks") = readers.blocks.json();
  }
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

void write_html_report(const ReportOptions& options, RunReader& run, const Plan& plan,
                       const Report& report) {
  const bool has_chosen_sections = options.json || !options.sections.empty();
  Json data = trimmed(Json::Object{{"input", name_of(options.input, run.folder())},
                                   {"is_folder", std::filesystem::is_directory(options.input)},
                                   {"version", SHIM_VERSION},
                                   {"lines", report.lines}});
  data.member("report") = has_chosen_sections ? trimmed(report.json)
                                              : trimmed(with_all_sections(run, plan, report.json));
  add_events(run, data);
  // For a report that is made without the analyzer.
  data.member("run") =
      trimmed(Json::Object{{"lost_events", run.lost_events()},
                           {"exit", Json::Object{{"status", std::max(status_in(run.ending()), 0)},
                                                 {"signal", signal_in(run.ending())}}},
                           {"unseen", json_of(run.unseen())},
                           {"warnings", run.warnings()},
                           {"filter", run.filter_text()}});
  if (run.is_dated()) {
    data.member("start_unix_ms") = run.start_unix_ns() / 1'000'000;
  }
  write_whole_file(options.html, [&](const File& file) { file.write(make_page(data)); });
  tell(format("HTML:     {}\n", printable(options.html.string())));
}

}  // namespace shim::ctl
