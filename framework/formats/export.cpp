#include "formats/export.hpp"

#include <algorithm>
#include <array>

#include "formats/files/whole_folder.hpp"
#include "formats/libraries.hpp"
#include "formats/sink.hpp"

namespace shim {
namespace {

// A file has `open`, and a folder the other two.
struct Format {
  const char* name;
  const FormatLibrary* library;  // null for those that are text
  std::unique_ptr<EventSink> (*open)(const SinkContext& context) = nullptr;
  std::unique_ptr<EventSink> (*open_folder)(const RunReader& run, const Path& folder) = nullptr;
  FindEarlierExport find_earlier = nullptr;
};

constexpr std::array<Format, 10> kFormats{{
    {"json", nullptr, open_json_sink},
    {"perfetto", &kProtozero, kProtozero.if_built(open_perfetto_sink)},
    {"csv", nullptr, open_csv_sink},
    {"sqlite", &kSqlite, kSqlite.if_built(open_sqlite_sink)},
    {"folded", nullptr, open_folded_sink},
    {"tau", nullptr, nullptr, open_tau_sink, find_tau_export},
    {"otf2", &kLibotf2, nullptr, kLibotf2.if_built(open_otf2_sink),
     kLibotf2.if_built(find_otf2_export)},
    {"gaudi-json", nullptr, open_gaudi_json_sink},
    {"gaudi-csv", nullptr, open_gaudi_csv_sink},
    {"hltv", &kLibarchive, kLibarchive.if_built(open_hltv_sink)},
}};

}  // namespace

std::vector<std::pair<const char*, std::string>> describe_run(const RunReader& run,
                                                              bool is_simulated) {
  Strings unseen;
  std::ranges::transform(run.unseen(), std::back_inserter(unseen), &Unseen::sentence);
  std::vector<std::pair<const char*, std::string>> facts{
      {run.is_dated() ? "start_unix_ns" : "start_ns", std::to_string(run.start_unix_ns())},
      {"simulated", is_simulated ? "true" : "false"},
      {"lost_events", std::to_string(run.lost_events())},
      {"filter", run.filter_text()},
      {"exit", run.ending()},
      {"unseen", join(unseen, "\n")},
      {"warnings", join(run.warnings(), "\n")}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

bool is_format_built(std::string_view name) {
  const auto* known = std::ranges::find(kFormats, name, &Format::name);
  return known != kFormats.end() && (known->library == nullptr || known->library->is_built);
}

Strings export_formats() {
  Strings names;
  for (const Format& known : kFormats) {
    names.emplace_back(known.name);
  }
  return names;
}

Exported export_selection(const RunReader& run, const ExportRequest& request,
                          const FeedEvents& feed) {
  if (request.by_plugin) {
    return request.by_plugin(run, request, feed);
  }
  const auto* known = std::ranges::find(kFormats, request.format, &Format::name);
  if (known == kFormats.end()) {
    throw Error("cannot write {}: there is no format '{}'; there are {}", request.path.string(),
                request.format, join(export_formats(), ", "));
  }
  if (!is_format_built(request.format)) {
    known->library->refuse("write", request.path);
  }
  if (known->library != nullptr && known->open != nullptr && request.path.extension() == ".gz") {
    throw Error(
        "cannot write {}: only the formats that are text are gzipped, and {} is not; choose a name "
        "without .gz",
        request.path.string(), request.format);
  }
  Exported exported;
  const auto fill = [&](const std::unique_ptr<EventSink>& sink) {
    feed([&](const shim_event& event) {
      if (sink->add(event)) {
        ++exported.events;
        exported.is_simulated = exported.is_simulated || is_simulated(*event.track);
      }
    });
    sink->finish();
  };
  if (known->open != nullptr) {
    write_whole_file(request.path, [&](const File& file) {
      fill(known->open({run, request, file}));
    });
  } else if (request.path == "/dev/stdout") {
    throw Error("the format {} is a folder, which cannot go to standard output", request.format);
  } else {
    write_whole_folder(request.path, known->find_earlier,
                       [&](const Path& folder) { fill(known->open_folder(run, folder)); });
  }
  return exported;
}

Exported export_run(RunReader& run, const std::string& format_name, const Path& path,
                    WriteExport by_plugin) {
  const ExportRequest request{
      .format = format_name, .path = path, .by_plugin = std::move(by_plugin)};
  return export_selection(run, request, [&run](const TakeEvent& take) {
    run.for_each([&take](const shim_event& event) {
      take(event);
      return true;
    });
  });
}

}  // namespace shim
