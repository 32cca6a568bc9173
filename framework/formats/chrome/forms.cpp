#include "formats/chrome/forms.hpp"

#include "formats/chrome/record.hpp"

namespace shim::chrome {
namespace {

bool is_stretched(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && event.duration_ns == 0 && event.flow_count != 0;
}

}  // namespace

FormWriter::Number FormWriter::number_of(const shim_event& event) {
  const auto [entry, is_new] =
      numbers_.try_emplace({event.track->index, event.name->api, event.type, event.kind,
                            event.flow_count != 0, is_stretched(event)},
                           numbers_.size());
  return {entry->second, is_new};
}

Json FormWriter::define(const shim_event& event, int64_t number) {
  const shim_track& track = *event.track;
  const shim_process& process = *track.process;
  return Json::Object{{"form", number},
                      {"type", name_of_type(event.type)},
                      {"api", event.name->api},
                      {"kind", event.kind},
                      {"flows", event.flow_count != 0},
                      {"empty", is_stretched(event)},
                      {"process", process.index},
                      {"pid", process.pid},
                      {"parent pid", process.parent_pid},
                      {"host", process.host_name},
                      {"command", process.command},
                      {"rank", process.rank},
                      {"ranks", process.rank_count},
                      {"track", track.index},
                      {"track name", track.name},
                      {"track flags", track.flags},
                      {"recorder", track.recorder},
                      {"tid", track.thread_id},
                      {"device", track.device},
                      {"model", track.model},
                      {"unit", track.unit}};
}

Form::Form(const Record& definition, EventTables& tables) {
  const auto text = [&](const char* key) { return tables.intern(definition.argument(key).text); };
  const auto number = [&](const char* key) {
    return static_cast<uint32_t>(definition.argument(key).number.value_or(0));
  };
  api = text("api");
  kind = static_cast<uint16_t>(number("kind") <= SHIM_KIND_IO ? number("kind") : 0);
  is_call = definition.argument("type").text == name_of_type(SHIM_EVENT_CALL);
  has_flows = definition.argument("flows").text == "true";
  is_empty = definition.argument("empty").text == "true";
  process.index = number("process");
  process.pid = number("pid");
  process.parent_pid = number("parent pid");
  process.host_name = text("host");
  process.command = text("command");
  process.rank = static_cast<int32_t>(number("rank"));
  process.rank_count = number("ranks");
  track.index = number("track");
  track.name = text("track name");
  track.flags =
      number("track flags") & (SHIM_TRACK_DEVICE | SHIM_TRACK_WORK | SHIM_TRACK_SIMULATED);
  track.recorder = text("recorder");
  track.thread_id = number("tid");
  track.device = text("device");
  track.model = text("model");
  track.unit = text("unit");
}

}  // namespace shim::chrome
