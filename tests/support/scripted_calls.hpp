// A Chrome trace whose every call a test gives, so that the report's figures are exact.
#pragma once

#include "support/profile.hpp"

namespace shim::test {

class ScriptedCalls : public Sandbox {
 public:
  // A name that begins with a capital is a range's. Times are in microseconds.
  void call(const std::string& name, int64_t start, int64_t end, int thread = 1) {
    events_.append(Json::Object{{"ph", "X"},
                                {"cat", std::isupper(name[0]) != 0 ? "user_annotation" : "api"},
                                {"name", name},
                                {"pid", 7},
                                {"tid", thread},
                                {"ts", start},
                                {"dur", end - start}});
  }

  Outcome ask(const Strings& command, const Strings& flags) const {
    return ctl(command + Strings{write("trace.json", to_json(events_))} + flags);
  }

  Json report(const Strings& flags = {}) const {
    const Outcome outcome = ask({"report"}, flags + Strings{"--json"});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.json();
  }

 private:
  Json events_ = Json::Array();
};

// A line for each row, with its values under the keys. Nanoseconds become microseconds.
inline Strings rows_of(const Json& list, const Strings& keys) {
  Strings lines;
  for (const Json& row : list.items()) {
    Strings cells;
    for (const std::string& key : keys) {
      const Json& value = row[key];
      cells.push_back(key.ends_with("_ns") ? format("{}", value.number() / 1000)
                      : value.is_string()  ? value.string()
                                           : to_json(value));
    }
    lines.push_back(join(cells, " "));
  }
  return lines;
}

}  // namespace shim::test
