// shim_ctl scheme --config-schema, held against Python's jsonschema.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct WholeSchema : Sandbox {
  // A digit for each file: 1 if the schema accepts it.
  std::string verdicts(const Strings& files, const Strings& variables = {}) const {
    write("schema.json", ctl({"scheme", "--config-schema"}, variables).out);
    const Outcome outcome = run(Strings{"/usr/bin/python3", "-c", R"(
import json, jsonschema, sys
schema = json.load(open("schema.json"))
jsonschema.Draft7Validator.check_schema(schema)
for file in sys.argv[1:]:
    print(int(jsonschema.Draft7Validator(schema).is_valid(json.load(open(file)))), end=""))"} +
                                files);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.out;
  }

  // Returns the verdicts, which must be those of validate.
  std::string agreed_verdicts(const Strings& files) const {
    std::string ours;
    for (const std::string& file : files) {
      ours += ctl({"validate", file}).exit_code() == 0 ? '1' : '0';
    }
    CHECK(verdicts(files) == ours);
    return ours;
  }

  static Strings files_in(const Path& folder) {
    const std::vector<Path> files = list_directory(folder, ".json");
    return {files.begin(), files.end()};
  }

  Strings files_with(const Strings& entries) const {
    Strings files;
    for (const std::string& entry : entries) {
      files.push_back(write(format("{}.json", files.size()), R"({"Plugins": [{)" + entry + "}]}"));
    }
    return files;
  }
};

}  // namespace

TEST_CASE_FIXTURE(WholeSchema, "the config schema accepts the templates") {
  const Strings files = files_in(source("templates"));
  REQUIRE_FALSE(files.empty());
  CHECK(verdicts(files) == std::string(files.size(), '1'));
}

TEST_CASE_FIXTURE(WholeSchema, "the config schema judges a vendor's configs as validate does") {
  agreed_verdicts(files_in(shared_file("data/configs")));
}

TEST_CASE_FIXTURE(WholeSchema, "the config schema accepts what validate does") {
  const Strings files = files_with(
      {R"("name": "FaultInjector", "values": {"seed": 9223372036854775807, "delay_us": 5.0})",
       R"("name": "FaultInjector", "values": {"errno": {"value": "EIO", "why": 1}, "other": 1})",
       R"("name": "FaultInjector", "lib": "libcall_logger.so", "values": {"seed": "x"})",
       R"("name": "Mine", "lib": "CallLogger", "enable": true)",
       R"("name": "Absent", "enable": false, "values": {"seed": "x"})",
       R"("name": "P", "enable": true, "lib": ")" + fixture("libprobe.so") + "\"",
       R"("name": "HwTrace", "values": {"generalOptions": {"invocationsRange": "0-3, 4 ,10-",
           "traceBufferSize": "0x0A0"}})"});
  CHECK(agreed_verdicts(files) == std::string(files.size(), '1'));
}

TEST_CASE_FIXTURE(WholeSchema, "the config schema refuses what validate does") {
  Strings files = files_with(
      {R"("name": "FaultInjector", "values": {"seed": 9223372036854775808})",
       R"("name": "FaultInjector", "values": {"seed": {"value": "x"}})",
       R"("name": "FaultInjector", "values": {"seed": {}})",
       R"("name": "FaultInjector", "values": {"errno": "ENOPE"})",
       R"("name": "FaultInjector", "values": {"functions": ["read", 1]})",
       R"("name": "Mine", "lib": "libcall_logger.so", "values": {"max_string": 1025})",
       R"("name": "Mine", "lib": "CallLogger", "values": {"entries": "on"})",
       R"("name": "Absent", "enable": true)",
       R"("name": "CallLogger", "lib": "libabsent.so", "enable": true)",
       R"("name": "CallLogger", "enable": 1)", R"("lib": "libcall_logger.so")",
       R"("name": "HwTrace", "values": {"generalOptions": true})",
       R"("name": "HwTrace", "values": {"generalOptions": {"invocationsRange": "1,,2"}})",
       R"("name": "HwTrace", "values": {"generalOptions": {"traceBufferSize": "0x0"}})"});
  files.push_back(write("g.json", R"({"GeneralSettings": {"values": {"addPid": "yes"}}})"));
  files.push_back(write("s.json", R"({"$schema": 1})"));
  CHECK(agreed_verdicts(files) == std::string(files.size(), '0'));
}

TEST_CASE_FIXTURE(WholeSchema, "the config schema covers the user's own plugins") {
  std::filesystem::create_directory(*this / "mine");
  std::filesystem::copy(fixture("libprobe.so"), *this / "mine");
  const Strings files = files_with({R"("name": "Probe", "values": {"extras": {"level": 10}})",
                                    R"("name": "Probe", "enable": true)"});
  CHECK(verdicts(files) == "10");
  CHECK(verdicts(files, {"HABANA_PLUGINS_LIB_PATH=mine"}) == "01");
  CHECK(ctl({"scheme"}).exit_code() == 2);
  CHECK(ctl({"scheme", "CallLogger", "--config-schema"}).exit_code() == 2);
}

TEST_CASE_FIXTURE(Sandbox, "$schema is a known key, and every edit keeps it") {
  write("a.json", R"({"$schema": "shim.schema.json"})");
  for (const char* command : {"shim_ctl config -c a.json enable CallLogger",
                              "shim_ctl config -c a.json remove CallLogger",
                              "hl-prof-config --config-filename a.json -e on -s one",
                              "hl-prof-config --config-filename a.json -e off -s two",
                              "shim_ctl validate --strict a.json"}) {
    const Outcome outcome = shell(command);
    CHECK_MESSAGE(outcome.wait_status == 0, outcome.err);
    CHECK_LACKS(outcome.err, "$schema");
    CHECK(read_json(*this / "a.json")["$schema"] == Json("shim.schema.json"));
  }
}

TEST_CASE_FIXTURE(Sandbox, "saved in another folder, $schema still names the same schema") {
  std::filesystem::create_directory(*this / "sub");
  for (const std::string given : {"s.json", "https://example.invalid/s.json"}) {
    const std::string text = to_json(Json::Object{{"$schema", given}});
    write("request", to_json(Json::Object{{"file", write("a.json", text)},
                                          {"target", *this / "sub/b.json"},
                                          {"text", text},
                                          {"overwrite", true}}));
    shell("shim_ctl gui-request save <request");
    CHECK(read_json(*this / "sub/b.json")["$schema"] ==
          Json(given == "s.json" ? (*this / given).string() : given));
  }
}

}  // namespace shim::test
