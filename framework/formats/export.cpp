#include "formats/export.hpp"

#include <algorithm>
#include <array>

#include "formats/sink.hpp"
#include "formats/whole_folder.hpp"

namespace shim {
namespace {

// A file has `open`, and a folder the other two.
struct Format {
  const char* name;
  std::unique_ptr<EventSink> (*open)(const SinkContext& context) = nullptr;
  std::unique_ptr<EventSink> (*open_folder)(const RunReader& run, const Path& folder) = nullptr;
  FindEarlierExport find_earlier = nullptr;
};

constexpr std::array<Format, 10> kFormats{{
    {"json", open_json_sink},
    {"perfetto", open_perfetto_sink},
    {"csv", open_csv_sink},
    {"sqlite", open_sqlite_sink},
    {"folded", open_folded_sink},
    {"tau", nullptr, open_tau_sink, find_tau_export},
#ifdef SHIM_HAS_OTF2
    {"otf2", nullptr, open_otf2_sink, find_otf2_export},
#else
    {"otf2"},
#endif
    {"gaudi-json", open_gaudi_json_sink},
    {"gaudi-csv", open_gaudi_csv_sink},
    {"hltv", open_hltv_sink},
}};

}  // namespace

std::vector<std::pair<const char*, std::string>> describe_run(const RunReader& run,
                                                              bool is_simulated) {
  std::vector<std::pair<const char*, std::string>> facts{
      {run.is_dated() ? "start_unix_ns" : "start_ns", std::to_string(run.start_unix_ns())},
      {"simulated", is_simulated ? "true" : "false"},
      {"lost_events", std::to_string(run.lost_events())},
      {"filter", run.filter_text()},
      {"warnings", join(run.warnings(), "\n")}};
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  return facts;
}

bool is_format_built(std::string_view name) {
  const auto* known = std::ranges::find(kFormats, name, &Format::name);
  return known != kFormats.end() && (known->open != nullptr || known->open_folder != nullptr);
}

Strings export_formats() {
  Strings names;
  for (const Format& known : kFormats) {
    names.emplace_back(known.name);
  }
  return names;
}

Exported export_selection(const RunReader& run, const ExportRequest& request,
                          const std::function<void(const TakeEvent&)>& feed) {
  const auto* known = std::ranges::find(kFormats, request.format, &Format::name);
  if (known == kFormats.end()) {
    throw Error("cannot write {}: there is no format '{}'; there are {}", request.path.string(),
                request.format, join(export_formats(), ", "));
  }
  if (!is_format_built(request.format)) {
    throw Error("cannot write {}: Shim was built without libotf2 3, which the format {} needs",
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

Exported export_run(RunReader& run, const std::string& format_name, const Path& path) {
  return export_selection(run, {format_name, path}, [&run](const TakeEvent& take) {
    run.for_each([&take](const shim_event& event) {
      take(event);
      return true;
    });
  });
}

}  // namespace shim
