#include "formats/chrome/import/form.hpp"

namespace shim::chrome {

Form::Form(const Record& definition, EventTables& tables) {
  const auto text = [&](const char* key) { return tables.intern(definition.argument(key).text); };
  const auto number = [&](const char* key) {
    return static_cast<uint32_t>(definition.argument(key).number.value_or(0));
  };
  api = text("api");
  kind = static_cast<uint16_t>(number("kind") <= SHIM_KIND_IO ? number("kind") : 0);
  traits = static_cast<uint64_t>(definition.argument("traits").number.value_or(0));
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
