// What the editor's back end reads and writes.
#include "support/profile.hpp"

namespace shim::test {
namespace {

constexpr const char* kDefaultFile = ".habana/prof_config.json";

struct Drafting : Sandbox {
  Json ask(const std::string& operation, Json::Object request) const {
    write("request", to_json(Json(std::move(request))));
    return shell(format("shim_ctl gui-request {} <request", operation)).json();
  }

  Json open(const std::string& file) const { return ask("open", {{"file", file}}); }

  Json edited(Json draft, const std::string& edits) const {
    const Json state = ask(
        "edit",
        {{"file", draft["file"]}, {"text", draft["text"]}, {"edits", parse_json(edits, "edits")}});
    REQUIRE_MESSAGE(!state.has("error"), state["error"].string());
    for (const auto& [key, value] : state.members()) {
      draft.member(key) = value;
    }
    return draft;
  }

  Json save(const Json& draft, const std::string& target, bool overwrite = false) const {
    return ask("save", {{"file", draft["file"]},
                        {"revision", draft["revision"]},
                        {"text", draft["text"]},
                        {"target", target},
                        {"overwrite", overwrite}});
  }

  // What a run would use, wherever it comes from.
  std::string chain(const Strings& flags) const {
    const Outcome outcome = ctl(Strings{"chain", "--json"} + flags);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.out);
    Json plan = outcome.json();
    plan.erase("files");
    plan.erase("problems");
    return to_json(plan);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Drafting, "the editor writes over no file but a config") {
  const Json draft = ask("open", {{"template", "log"}});
  for (const auto& [file, text] : {std::pair(".bashrc", "alias l=ls\n"),
                                   {"package.json", R"({"name": "mine"})"},
                                   {"empty.sh", ""}}) {
    write(file, text);
    CHECK_HAS(save(draft, file, true)["error"].string(), file);
    CHECK(read_text(*this / file) == text);
  }
  std::filesystem::create_symlink(".bashrc", *this / "link.json");
  std::filesystem::create_symlink(".profile", *this / "dangling.json");
  std::filesystem::create_directory(*this / "folder.json");
  shell("mkfifo pipe.json");
  for (const std::string& target :
       Strings{"link.json", "dangling.json", "new.sh", "folder.json", "pipe.json", "no/new.json"}) {
    CHECK_MESSAGE(save(draft, target, true).has("error"), target);
  }
  CHECK(read_text(*this / ".bashrc") == "alias l=ls\n");
  CHECK_FALSE(is_present(*this / ".profile"));
  CHECK_FALSE(is_present(*this / "new.sh"));

  Json other = draft;
  other.member("text") = R"({"scripts": {}})";
  CHECK_HAS(save(other, "new.json")["error"].string(), "not a config");
  CHECK_HAS(open("package.json")["error"].string(), "not a config");
}

TEST_CASE_FIXTURE(Drafting, "a save asks before it replaces others' work, and keeps a copy") {
  const Json first = save(ask("open", {{"template", "log"}}), "mine.json");
  CHECK(save(ask("open", {{"template", "io"}}), "mine.json")["conflict"] == Json("exists"));

  REQUIRE(ctl({"config", "-c", "mine.json", "enable", "FaultInjector"}).exit_code() == 0);
  const std::string theirs = read_text(*this / "mine.json");
  CHECK(ask("revision", {{"file", first["file"]}})["revision"] != first["revision"]);
  CHECK(save(first, "mine.json")["conflict"] == Json("changed"));
  CHECK(read_text(*this / "mine.json") == theirs);

  CHECK_HAS(save(first, "mine.json", true)["notes"].strings().at(0), "mine.json.bak");
  CHECK(read_text(*this / "mine.json") == first["text"].string());
  CHECK(read_text(*this / "mine.json.bak") == theirs);
  CHECK(ask("overview", {})["recent"].items().at(0)["path"] == first["file"]);
}

TEST_CASE_FIXTURE(Drafting, "the editor keeps a copy of a file whose comments it drops") {
  const std::string text = "// mine\r\n{\"Plugins\": []}";
  write("mine.json", text);
  const Json draft = open("mine.json");
  CHECK_HAS(draft["notes"].strings().at(0), "Comments cannot be kept");
  REQUIRE_FALSE(save(draft, "mine.json").has("error"));
  CHECK(read_text(*this / "mine.json.bak") == text);
}

TEST_CASE_FIXTURE(Drafting, "a wrong value is placed at its field, and is not saved") {
  const Json draft =
      edited(ask("open", {{"template", "default"}}),
             R"([{"op": "set", "owner": "GeneralSettings", "values": {"capture.max_mib": "-4"}}])");
  const Json& problem = draft["problems"].items().at(0);
  CHECK(problem["severity"] == Json("error"));
  CHECK(problem["owner"] == Json("GeneralSettings"));
  CHECK(problem["field"] == Json("capture.max_mib"));
  CHECK_HAS(save(draft, "new.json")["error"].string(), "max_mib");
  CHECK_FALSE(is_present(*this / "new.json"));
}

TEST_CASE_FIXTURE(Drafting, "a template saved anywhere runs the template's chain") {
  for (const Json overview = ask("overview", {});
       const Json& each : overview["templates"].items()) {
    const std::string name = each["name"].string();
    INFO(name);
    std::filesystem::remove_all(*this / ".habana");
    const std::string expected = chain({"-t", name});
    const Json draft = ask("open", {{"template", name}});
    REQUIRE_FALSE(save(draft, name + ".json").has("error"));
    CHECK(chain({"-c", name + ".json"}) == expected);
    REQUIRE_FALSE(save(draft, kDefaultFile).has("error"));
    CHECK(chain({}) == expected);
  }
}

TEST_CASE_FIXTURE(Drafting, "a config saved elsewhere keeps its chain and its plugins' files") {
  write(kDefaultFile, R"({"Plugins": [{"name": "Mine", "lib": "./libprobe.so", "enable": true}]})");
  std::filesystem::copy_file(fixture("libprobe.so"), *this / ".habana/libprobe.so");
  const std::string expected = chain({});
  CHECK_HAS(expected, "HostProfiler");
  CHECK_HAS(save(open(kDefaultFile), "moved.json")["notes"].strings().at(0), "spelt out");
  CHECK(chain({"-c", "moved.json"}) == expected);
}

}  // namespace shim::test
