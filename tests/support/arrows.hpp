// The arrows that a run's flows draw between its events.
#pragma once

#include "formats/input.hpp"
#include "support/profile.hpp"

namespace shim::test {

struct Arrow {
  std::string from;
  std::string name;
  std::string to;
  int64_t delay_ns;  // from the start of one event to that of the other
};

inline std::vector<Arrow> arrows_in(const Path& input) {
  std::map<uint64_t, std::pair<std::string, int64_t>> starts;
  std::vector<std::pair<uint64_t, Arrow>> ends;
  open_input(input).for_each([&](const shim_event& event) {
    for (const shim_flow& flow : std::span(event.flows, event.flow_count)) {
      if (flow.name == nullptr) {
        starts[flow.id] = {event.name->name, event.start_ns};
      } else {
        ends.emplace_back(flow.id, Arrow{"", flow.name, event.name->name, event.start_ns});
      }
    }
    return true;
  });
  std::vector<Arrow> arrows;
  for (const auto& [id, end] : ends) {
    REQUIRE(starts.contains(id));
    arrows.push_back({starts[id].first, end.name, end.to, end.delay_ns - starts[id].second});
  }
  return arrows;
}

}  // namespace shim::test
