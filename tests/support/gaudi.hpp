// Profiling the Synapse fixture, and looking at its device events and files.
#pragma once

#include <algorithm>
#include <csignal>
#include <set>
#include <utility>

#include "support/profile.hpp"

namespace shim::test {

using Names = std::set<std::string>;

class Gaudi : public Profile {
 public:
  // `settings` are "field.path=value", of HwTrace unless they begin with a capital.
  static Strings flags_for(const Strings& settings) {
    Strings flags;
    for (const std::string& setting : settings) {
      flags = flags + Strings{"--set", (std::isupper(setting[0]) != 0 ? "" : "HwTrace.") + setting};
    }
    return flags;
  }

  // See tests/fixtures/gaudi_steps.cpp. Earlier output is removed.
  Outcome trace(const Strings& settings, const std::string& steps, const Strings& flags = {}) {
    std::filesystem::remove_all(*this / "out");
    return succeed(flags + flags_for(settings),
                   Strings{fixture("gaudi_steps")} + split(steps, ' '));
  }

  // The spans of engines.
  std::vector<Event> work() const {
    std::vector<Event> all = events();
    std::erase_if(all, [](const Event& event) {
      return event.type != "span" || !event.attributes.has("op") ||
             event.track.find("stream") != std::string::npos;
    });
    return all;
  }

  Strings lanes(const std::string& type, const std::string& part) const {
    Names names;
    for (const Event& event : events()) {
      if (event.type == type && event.thread_id == 0 &&
          event.track.find(part) != std::string::npos) {
        names.insert(event.track);
      }
    }
    return {names.begin(), names.end()};
  }

  // Beside the run's folder, with process ids as "PID".
  Strings files(const Path& folder = "out") const {
    Names names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(*this / folder)) {
      const Path name = entry.path().lexically_relative(*this / folder);
      if (entry.is_regular_file() && !is_present(*this / folder / *name.begin() / "run.json")) {
        names.insert(with_pid_hidden(name));
      }
    }
    return {names.begin(), names.end()};
  }

 private:
  std::string with_pid_hidden(std::string name) const {
    const std::string pid = "_" + std::to_string(events().at(0).pid) + ".";
    const size_t place = name.find(pid);
    return place == std::string::npos ? name : name.replace(place, pid.size(), "_PID.");
  }
};

}  // namespace shim::test
