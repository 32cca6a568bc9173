#include "losses.hpp"

namespace shim::prof_config {
namespace {

using Leaves = std::map<std::string, Json>;

void flatten(const Json& node, const std::string& path, Leaves& leaves) {
  if (!node.is_object()) {
    leaves.emplace(path, node);
  }
  for (const Json::Member& member : node.members()) {
    const bool is_wrapper = member.key == "value" || member.key == "values";
    flatten(member.value, is_wrapper ? path : path + (path.empty() ? "" : ".") + member.key,
            leaves);
  }
}

Leaves leaves_of(Json document) {
  Leaves leaves;
  for (const Json& entry : document["Plugins"].items()) {
    flatten(entry, entry["name"].string(), leaves);
  }
  document.erase("Plugins");
  flatten(document, "", leaves);
  return leaves;
}

Leaves default_leaves(const Schemes& schemes) {
  Leaves leaves;
  for (const char* owner : {kGeneralSettings, kHost, kHardware}) {
    flatten(schemes.of(owner)->defaults(), owner, leaves);
  }
  return leaves;
}

}  // namespace

Strings dropped_settings(const Json& before, const Json& after, const Arguments& arguments,
                         const Schemes& schemes) {
  const Leaves kept = leaves_of(after);
  const Leaves defaults = default_leaves(schemes);
  const auto was_asked = [&arguments](const std::string& key) {
    if (key == format("{}.enable", kHost)) {
      return arguments.contains("host") || arguments.contains("host-api");
    }
    if (key == format("{}.enable", kHardware)) {
      return arguments.contains("hw-trace");
    }
    return !key.ends_with(".lib");
  };
  Strings dropped;
  for (const auto& [key, value] : leaves_of(before)) {
    const auto now = kept.find(key);
    const auto usual = defaults.find(key);
    const bool is_lost = now != kept.end() ? now->second != value && !was_asked(key)
                                           : usual == defaults.end() || usual->second != value;
    if (is_lost) {
      dropped.push_back(format("{}={}", key, to_json(value)));
    }
  }
  return dropped;
}

}  // namespace shim::prof_config
