// Small Chrome traces, and their events as short lines.
#pragma once

#include <shim/event.hpp>

#include "support/device_run.hpp"

namespace shim::test {

// "track: type callers>name start+duration", with the flags and attributes, as the events come.
inline Strings outline(const Path& input) {
  Strings lines;
  open_input(input).for_each([&](const shim_event& event) {
    std::string line = format("{}: {} ", event.track->name, name_of_type(event.type));
    for (const shim_caller& caller : callers_of(event)) {
      line += format("{}@{}>", caller.name->name, caller.start_ns);
    }
    line += format("{} {}+{}", event.name->name, event.start_ns, event.duration_ns);
    line += event.type == SHIM_EVENT_COUNTER ? format(" ={}", event.value) : "";
    line += (event.flags & SHIM_EVENT_UNFINISHED) != 0 ? " unfinished" : "";
    line += (event.flags & SHIM_EVENT_RECURSIVE) != 0 ? " recursive" : "";
    for (const auto& [key, text, number] : attributes_of(event)) {
      line += text != nullptr ? format(" {}='{}'", key, text) : format(" {}={}", key, number);
    }
    lines.push_back(line);
    return true;
  });
  return lines;
}

// "from -name-> to", sorted.
inline Strings arrows(const Path& input) {
  std::map<uint64_t, std::string> starts;
  std::vector<std::pair<uint64_t, std::string>> ends;
  open_input(input).for_each([&](const shim_event& event) {
    for (const shim_flow& flow : flows_of(event)) {
      if (flow.name == nullptr) {
        starts[flow.id] = event.name->name;
      } else {
        ends.emplace_back(flow.id, format(" -{}-> {}", flow.name, event.name->name));
      }
    }
    return true;
  });
  Strings lines;
  for (const auto& [id, end] : ends) {
    lines.push_back(starts[id] + end);
  }
  std::ranges::sort(lines);
  return lines;
}

class ChromeTrace : public DeviceRun {
 public:
  // Each event is its members, with ' for ".
  static std::string array_of(const Strings& events) {
    std::string text = "[{" + join(events, "},\n{") + "}]";
    std::ranges::replace(text, '\'', '"');
    return text;
  }

  Path file(const std::string& text) const { return write("a.json", text); }
  Strings imported(const Strings& events) const { return outline(file(array_of(events))); }
  std::string trace_warnings() const { return join(open_input(*this / "a.json").warnings(), "\n"); }

  std::string refusal(const Path& input) const {
    const Outcome outcome = ctl({"report", input.filename()});
    CHECK(outcome.exit_code() > 0);
    CHECK(outcome.out.empty());
    return outcome.err;
  }

  Json report_of(const Path& input) const {
    const Outcome outcome = ctl({"report", input, "--json"});
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome.json();
  }

  Path exported(const Path& input, const std::string& format, const Strings& flags = {}) const {
    const Outcome outcome =
        ctl(Strings{"export", input, "--format", format, "-o", "copy." + format} + flags);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return *this / ("copy." + format);
  }
};

}  // namespace shim::test
