#include "formats/chrome/forms.hpp"

namespace shim::chrome {
namespace {

bool is_stretched(const shim_event& event) {
  return event.type == SHIM_EVENT_SPAN && event.duration_ns == 0 && event.flow_count != 0;
}

}  // namespace

FormWriter::Number FormWriter::number_of(const shim_event& event) {
  const auto [entry, is_new] = numbers_.try_emplace(
      {event.track->index, event.name->api, event.type, event.kind, event.flow_count != 0,
       is_stretched(event), declared_traits(*event.name)},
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
                      {"traits", declared_traits(*event.name)},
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

}  // namespace shim::chrome
