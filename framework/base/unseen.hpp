// What a run did out of Shim's sight.
#pragma once

#include "base/json.hpp"

namespace shim {

// See shim_unseen.
struct Unseen {
  static Unseen from_json(const Json& json) {
    return {json["kind"].string(), json["what"].string(), json["why"].string(),
            json["remedy"].string()};
  }
  Json json() const {
    return Json::Object{{"kind", kind}, {"what", what}, {"why", why}, {"remedy", remedy}};
  }
  std::string sentence() const { return format("Shim cannot see {}: {}", what, why); }
  bool operator==(const Unseen&) const = default;

  std::string kind;
  std::string what;
  std::string why;
  std::string remedy;
};

inline Json json_of(const std::vector<Unseen>& all) {
  Json list = Json::Array();
  for (const Unseen& each : all) {
    list.append(each.json());
  }
  return list;
}

constexpr const char* kUnseenProcess = "process";

// The other kinds matter only to a run that records.
inline bool escapes_plugins(std::string_view kind) {
  return kind == kUnseenProcess || kind == "function";
}

}  // namespace shim
