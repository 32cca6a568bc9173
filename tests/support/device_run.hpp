// Runs of the DeviceProbe plugin, and events as lines that can be compared.
#pragma once

#include <algorithm>

#include "formats/input.hpp"
#include "support/profile.hpp"

namespace shim::test {

class DeviceRun : public Profile {
 public:
  // Each sample_add of the program is a window of these many events.
  static constexpr size_t kDeviceEvents = 9;

  Outcome record(const Strings& settings, const Strings& program, const Strings& more = {}) {
    Strings flags = Strings{"-p", "DeviceProbe", "-p", "HostProfiler"} + more;
    for (const std::string& setting : settings) {
      flags = flags + Strings{"--set", "DeviceProbe." + setting};
    }
    return succeed(flags, program, with_probe());
  }

  static Strings adds(int count) { return {fixture("calls"), "add", std::to_string(count)}; }
  static Strings with_probe() { return {"HABANA_PLUGINS_LIB_PATH=" + fixture("")}; }

  Strings members(const Path& archive) const {
    return split(python("print(*sorted(zipfile.ZipFile(sys.argv[1]).namelist()))", archive), ' ');
  }

  std::string python(const std::string& script, const Path& file = "") const {
    const Outcome outcome =
        run({"/usr/bin/python3", "-c", "import csv, json, sys, zipfile\n" + script, file});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.out.substr(0, outcome.out.find_last_not_of('\n') + 1);
  }
};

// All that every readable format keeps, sorted. Times are on the run's clock.
inline Strings describe_events(const Path& input, bool with_flows = false) {
  Strings lines;
  RunReader run = open_input(input);
  run.for_each([&](const shim_event& event) {
    const shim_track& track = *event.track;
    Strings extras;
    for (const shim_attribute& attribute : std::span(event.attributes, event.attribute_count)) {
      if (!std::string_view(attribute.key).starts_with("hw ")) {
        extras.push_back(
            format("{}={}", attribute.key,
                   attribute.text != nullptr ? attribute.text : std::to_string(attribute.number)));
      }
    }
    for (const shim_flow& flow : std::span(event.flows, with_flows ? event.flow_count : 0)) {
      extras.push_back(format("flow {} {}", flow.name != nullptr ? flow.name : "start", flow.id));
    }
    std::ranges::sort(extras);
    lines.push_back(format(
        "{} {} {} [{}|{}|{}|{}] at {} for {} self {} depth {} flags {} value {} {{{}}}",
        name_of_type(event.type), name_of_kind(event.kind), event.name->name, track.device,
        track.model, track.unit,
        (track.flags & SHIM_TRACK_DEVICE) != 0 ? format("{}|{}", track.name, track.flags) : "host",
        event.start_ns + (run.is_dated() ? 0 : run.start_unix_ns()), event.duration_ns,
        event.self_ns, event.depth, event.flags, event.type == SHIM_EVENT_COUNTER ? event.value : 0,
        join(extras, ", ")));
    return true;
  });
  std::ranges::sort(lines);
  return lines;
}

}  // namespace shim::test
