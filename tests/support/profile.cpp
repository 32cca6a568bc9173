#include "support/profile.hpp"

#include "formats/input.hpp"

namespace shim::test {

std::vector<Event> read_events(const Path& input, const std::string& name) {
  std::vector<Event> events;
  open_input(input).for_each([&](const shim_event& event) {
    if (name.empty() || name == event.name->name) {
      const shim_process& process = *event.track->process;
      events.push_back({name_of_type(event.type),
                        event.name->name,
                        event.track->name,
                        process.index,
                        process.pid,
                        process.parent_pid,
                        event.track->thread_id,
                        event.depth,
                        (event.flags & SHIM_EVENT_UNFINISHED) != 0,
                        event.start_ns,
                        event.duration_ns,
                        event.self_ns,
                        event.value,
                        {}});
      for (const shim_attribute& each : std::span(event.attributes, event.attribute_count)) {
        events.back().attributes.member(each.key) =
            each.text != nullptr ? Json(each.text) : each.number;
      }
    }
    return true;
  });
  return events;
}

Outcome Profile::profile(const Strings& flags, const Strings& program, const Strings& variables) {
  return ctl(Strings{"run", "-o", "out", "--adapter", fixture("libshim_sample.so")} + flags +
                 Strings{"--"} + program,
             variables);
}

Outcome Profile::succeed(const Strings& flags, const Strings& program, const Strings& variables) {
  Outcome outcome = profile(flags, program, variables);
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  return outcome;
}

Json Profile::report() const {
  const Outcome outcome = ctl({"report", "out", "--json"});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  return outcome.json();
}

Json Profile::function(const std::string& name) const {
  const Json document = report();
  for (const Json& row : document["functions"].items()) {
    if (row["name"].string() == name) {
      return row;
    }
  }
  return {};
}

std::vector<Event> Profile::events(const std::string& name) const {
  return read_events(*this / "out", name);
}

Path Profile::run_directory() const { return RunFolder::locate(*this / "out").directory; }
std::vector<Path> Profile::captures() const { return RunFolder::locate(*this / "out").captures; }

std::vector<int> Profile::calls_by_process(const std::string& name) const {
  std::vector<int> counts(captures().size());
  for (const Event& event : events(name)) {
    ++counts.at(event.process);
  }
  return counts;
}

Strings chain_of_probes(const Strings& acts, const Strings& last) {
  Strings chain;
  Strings flags;
  for (const std::string& act : acts) {
    const char name = static_cast<char>('A' + chain.size());
    chain.push_back(format("{}={}", name, fixture("libprobe.so")));
    flags = flags + Strings{"--set", format("{}.act={}", name, act)};
  }
  return Strings{"-p", join(chain + last, ",")} + flags;
}

Strings lines_with(const std::string& text, const std::string& part) {
  Strings lines = split(text, '\n');
  std::erase_if(lines,
                [&](const std::string& line) { return line.find(part) == std::string::npos; });
  return lines;
}

Path shared_file(const Path& relative) {
  Path path = source("../shared") / relative;
  if (!is_present(path)) {
    skip(is_present(source("../shared")) ? "../shared lacks " + relative.string()
                                         : "there is no folder ../shared");
    return {};
  }
  return path;
}

Path perfetto_query(const Sandbox& sandbox) {
  if (sandbox.shell("command -v node && command -v micromamba").wait_status != 0) {
    skip("there is no node or no micromamba to run Perfetto's trace processor");
    return {};
  }
  return shared_file("tools/perfetto-query");
}

}  // namespace shim::test
