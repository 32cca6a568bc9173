#include "formats/export.hpp"

#include <algorithm>
#include <array>

#include "formats/sink.hpp"

namespace shim {
namespace {

struct Format {
  const char* name;
  std::unique_ptr<EventSink> (*open)(const SinkContext& context);
};

constexpr std::array<Format, 5> kFormats{{{"json", open_json_sink},
                                          {"csv", open_csv_sink},
                                          {"gaudi-json", open_gaudi_json_sink},
                                          {"gaudi-csv", open_gaudi_csv_sink},
                                          {"hltv", open_hltv_sink}}};

}  // namespace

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
  Exported exported;
  write_whole_file(request.path, [&](const File& file) {
    const std::unique_ptr<EventSink> sink = known->open({run, request, file});
    feed([&](const shim_event& event) {
      if (sink->add(event)) {
        ++exported.events;
        exported.is_simulated = exported.is_simulated || is_simulated(*event.track);
      }
    });
    sink->finish();
  });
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
