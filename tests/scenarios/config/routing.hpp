// A sandbox with Router, a plugin whose scheme has every kind of field.
#pragma once

#include "support/profile.hpp"

namespace shim::test {

struct Routing : Sandbox {
  Routing() { install("librouter.so"); }

  void install(const std::string& build) const {
    make_directories(*this / ".habana/plugins");
    std::filesystem::copy_file(fixture(build), *this / ".habana/plugins/librouter.so",
                               std::filesystem::copy_options::overwrite_existing);
  }

  // The values begin on line 2.
  std::string configure(const std::string& values, const std::string& file = "c.json",
                        bool is_enabled = true) const {
    return write(file, format("{{\"Plugins\": [{{\"name\": \"Router\", \"enable\": {},\n"
                              "\"values\": {{{}}}}}]}}",
                              is_enabled, values));
  }

  std::string problems(const std::string& values) const {
    configure(values);
    return ctl({"validate", "c.json"}).err;
  }

  Outcome launch(const Strings& flags = {}, const Strings& variables = {}) const {
    return ctl(Strings{"run", "-c", "c.json", "-o", "out"} + flags +
                   Strings{"--", "sh", "-c", "echo started"},
               variables);
  }

  Outcome config(const Strings& words) const {
    return ctl(Strings{"config", "-c", "c.json"} + words);
  }

  void change(const Strings& words) const {
    const Outcome outcome = config(words);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
  }

  std::string get(const std::string& field) const { return config({"get", "Router." + field}).out; }
  std::string written() const {
    return to_json(read_json(*this / "c.json")["Plugins"].items()[0]["values"]);
  }

  std::string scheme_errors(const std::string& fields) const {
    write("s.json", R"({"scheme": 1, "name": "S", "version": "1", "description": "", "fields": [)" +
                        fields + "]}");
    return ctl({"embed-scheme", "s.json", "-o", "s.c"}).err;
  }

  Json ask(const std::string& operation, Json::Object request) const {
    write("request", to_json(Json(std::move(request))));
    return shell(format("shim_ctl gui-request {} <request", operation)).json();
  }

  // A run of the build that works afterwards, with these stored settings in place of its own.
  void store_run(const std::string& settings) const {
    install("librouter_later.so");
    configure("");
    REQUIRE(launch({"-p", "Router,HostProfiler"}).exit_code() == 0);
    const Path file = list_directory(*this / "out", "").at(0) / "run.json";
    Json manifest = read_json(file);
    manifest.member("plan").member("plugins").edit_items()[0].member("settings") =
        parse_json(settings, "settings");
    replace_file(file, to_json(manifest));
  }

  std::string marks() const {
    std::string text = is_present(*this / "marks") ? read_text(*this / "marks") : "";
    std::filesystem::remove(*this / "marks");
    return text;
  }

  const Strings marking{"ROUTER_MARKS=" + (*this / "marks").string()};
};

constexpr const char* kRepeatedRule = "\"rules\": [{\"from\": \"/a\"},\n{\"from\": \"/a\"}]";

}  // namespace shim::test
