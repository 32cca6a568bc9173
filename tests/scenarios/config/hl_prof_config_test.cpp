// hl-prof-config, judged by the files that it writes and the chains that they give.
#include <algorithm>
#include <set>

#include "support/profile.hpp"

namespace shim::test {
namespace {

constexpr const char* kFile = ".habana/prof_config.json";

struct ProfConfig : Sandbox {
  Outcome tool(const std::string& words, const Strings& variables = {}) const {
    return shell("hl-prof-config " + words, variables);
  }

  Outcome succeed(const std::string& words) const {
    Outcome outcome = tool(words);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    return outcome;
  }

  // The settings of GeneralSettings and of each enabled plugin.
  Json in_force(const Strings& variables = {"HABANA_PROFILE=1"}) const {
    const Outcome outcome = ctl({"chain", "--json"}, variables);
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.out);
    const Json document = outcome.json();
    Json settings = Json::Object{{"GeneralSettings", document["general"]}};
    for (const Json& entry : document["chain"].items()) {
      settings.member(entry["name"].string()) = entry["settings"];
    }
    return settings;
  }

  // As "chip.GROUP.UNIT".
  Strings traced() const {
    const Json settings = in_force()["HwTrace"];
    Strings units;
    for (const Json::Member& setting : settings.members()) {
      const Strings path = split(setting.key, '.');
      if (path.size() == 5 && setting.value.boolean() &&
          settings[format("archProfileUnits.{}.{}.enable", path[1], path[2])].boolean()) {
        units.push_back(join({path[1], path[2], path[3]}, "."));
      }
    }
    return units;
  }

  // The units that the words add with '+', and then those that they take away with '-'.
  Strings change_in_units(const std::string& words) const {
    const Strings before = traced();
    succeed(words);
    const Strings after = traced();
    Strings changes;
    for (const std::string& unit : after) {
      if (!contains(before, unit)) {
        changes.push_back("+" + unit);
      }
    }
    for (const std::string& unit : before) {
      if (!contains(after, unit)) {
        changes.push_back("-" + unit);
      }
    }
    return changes;
  }

  // Each expectation is "OWNER.field.path=JSON".
  void check_values(const Strings& expectations, const std::string& file = kFile) const {
    const Json settings = in_force({"HABANA_PROF_CONFIG=" + file});
    for (const std::string& each : expectations) {
      const size_t dot = each.find('.');
      const size_t equals = each.find('=');
      const Json& value = settings[each.substr(0, dot)][each.substr(dot + 1, equals - dot - 1)];
      CHECK(each.substr(0, equals + 1) + to_json(value) == each);
    }
  }
};

std::string general(const char* rest) { return format("HwTrace.generalOptions.{}", rest); }
std::string parse(const char* rest) { return format("HwTrace.parseOptions.{}", rest); }

}  // namespace

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config ends public command lines as expected") {
  const Path table = shared_file("data/hl-prof-config-commands.tsv");
  if (table.empty()) {
    return;
  }
  // By a part of the command.
  const std::map<std::string, Strings> values{
      {"-s my_profiling_session",
       {general(R"(profilePhase="multi-enq")"), general(R"(invocationsRange="1-20")"),
        R"(GeneralSettings.session="my_profiling_session")"}},
      {"--skipParse On",
       {general(R"(profilePhase="device-acq")"), general(R"(traceBufferSize="0x10000000")"),
        parse("skipParse=true"), "HostProfiler.output.raw=true"}},
      {"-gaudi -e off -g", {general(R"(arch="gaudi")"), general(R"(invocationsRange="1-100")")}},
      {"--add-pci true", {general("addPci=true")}},
      {"--hw-trace off", {"HostProfiler.start_disabled=true", general("arch=null")}},
      {"-invoc csv,hltv",
       {parse("outputPerInvocation.csv=true"), parse("outputPerInvocation.json=false"),
        parse("addFuserMetadata=true"), "HostProfiler.output.csv=true",
        "TraceAnalyzer.nodes.xlsx=true", "TraceAnalyzer.nodes.json=true"}},
      {"-s profiling_session_hccl_demo",
       {"HwTrace.archProfileUnits.gaudi2.NIC.enable=true", general(R"(profilePhase="multi-enq")"),
        "HostProfiler.start_disabled=false"}},
      {"-i -host=off", {general(R"(profilePhase="profileApi")"), "HostProfiler.mode=null"}},
      {"-g 12-12",
       {R"(GeneralSettings.outdir="./trace")", general(R"(traceBufferSize="0x4000000")"),
        "HostProfiler.output.json=true", "TraceAnalyzer.nodes.csv=true"}},
      {"--hmmu_bmon on",
       {"HwTrace.archProfileUnits.gaudi2.HMMU.enable=true",
        "HwTrace.archProfileUnits.gaudi2.HMMU.DCORE3_HMMU0_CS.enable=true",
        "HwTrace.archProfileUnits.gaudi2.HMMU.DCORE3_HMMU0_CS.bmonParams.b11.enable=true",
        "HwTrace.archProfileUnits.gaudi2.HMMU.DCORE0_HMMU0_CS.bmonParams.b10.bmon_Bandwidth=true"}},
      {"profile_api -c gaudi2",
       {general(R"(arch="gaudi2")"), general(R"(traceBufferSize="0x8000000")")}},
      {"--memory-reuse on", {parse("addMemoryReuse=true")}}};
  std::set<std::string> met;
  const Strings lines = split(read_text(table), '\n');
  for (size_t index = 1; index < lines.size(); ++index) {
    const Strings columns = split(lines[index], '\t');
    const std::string& command = columns.at(0);
    CAPTURE(command);
    CHECK(shell(command).exit_code() == (columns.at(2) == "ok" ? 0 : 2));
    const Strings words = split(command, ' ');
    const auto named = std::ranges::find(words, "--config-filename");
    for (const auto& [part, expectations] : values) {
      if (command.find(part) != std::string::npos) {
        check_values(expectations, named == words.end() ? kFile : named[1]);
        met.insert(part);
      }
    }
  }
  CHECK(met.size() == values.size());
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config reproduces a file that the vendor's tool wrote") {
  const Path theirs = shared_file("data/configs/01-tool-written-nics-gaudi3.json");
  if (theirs.empty()) {
    return;
  }
  CHECK(succeed("--use-template profile_api_with_nics --fuser on --trace-analyzer on "
                "--trace-analyzer-xlsx on -o ./trace_results")
            .err == "");
  // These two groups have no effect here, so the template leaves them out.
  succeed("-e on --rot on --vdec on");
  succeed("-e on --gaudi3");
  const Json expected = in_force({"HABANA_PROF_CONFIG=" + theirs.string()});
  const Json ours = in_force();
  CHECK(ours.keys().size() == expected.keys().size());
  for (const std::string& owner : expected.keys()) {
    CHECK(ours[owner] == expected[owner]);
  }

  write("copy.json", read_text(theirs));
  succeed("-e on --config-filename copy.json --gaudi3");
  CHECK(split(read_text(*this / "copy.json"), '\n') == split(read_text(theirs), '\n'));
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config writes the vendor's form, however flags are spelt") {
  for (const char* words : {"-b 32768 --fuser on", "-b=32768 -fuser=On", "-b32768 -fuser true",
                            "--fuser off --buffer-size=32768 --fuser=1"}) {
    CHECK(succeed(words).err == "");
    CHECK(read_text(*this / kFile) == to_pretty_json(parse_json(R"({"Plugins": [
      {"enable": true, "lib": "libhw_trace.so", "name": "HwTrace", "values": {
        "generalOptions": {"traceBufferSize": {"value": "0x800000000"}},
        "parseOptions": {"addFuserMetadata": {"value": true}}}},
      {"enable": false, "lib": "libdevice_trace.so", "name": "DeviceTrace"},
      {"enable": true, "lib": "libhost_profiler.so", "name": "HostProfiler"}]})",
                                                                ""),
                                                     4));
  }
}

TEST_CASE_FIXTURE(ProfConfig, "each flag of hl-prof-config reaches its setting") {
  succeed(
      "-s 'a \"b' --add-pid on --graph-data-cl on -r on --data-flow on --enq-flow on "
      "--no-merge on --recipe-dump-format json -i --merged csv --invoc hltvwithhost");
  check_values({R"(GeneralSettings.session="a \"b")", "GeneralSettings.addPid=true",
                general("graphDataCleanup=true"), general("perRecipe=true"),
                parse("addDataFlow=true"), parse("addEnqueuesFlow=true"),
                parse("mergeWithHost=false"), "HostProfiler.output.with_device=false",
                R"(RecipeDumper.format="json")", "HostProfiler.start_disabled=true",
                "HostProfiler.output.hltv=false", "HostProfiler.output.csv=true",
                parse("outputPerInvocation.hltvWithHost=true")});
  succeed("-e on --host off --invoc none");
  CHECK_LACKS(succeed("-e on --host-api hccl,Synapse").err, "is absent");
  check_values({"HostProfiler.api_group.HCCL=true", "HostProfiler.api_group.SYNAPSE=true",
                "HostProfiler.api_group.SCAL=false",
                parse("outputPerInvocation.hltvWithHost=false")});
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config's file means the same alone and over the default") {
  const Strings commands{"-e off", "--host off", "--hw-trace off", "-i -gaudi3 --nic on"};
  for (const std::string& line : split(succeed("--list-templates").out, '\n')) {
    const std::string name = split(line, ' ').at(0);
    CAPTURE(name);
    std::filesystem::remove(*this / kFile);
    const Json from_template = in_force({"HABANA_PROFILE=" + name});
    const std::string notes = succeed("--use-template " + name).err;
    if (name == "cuda" && !is_present(built("lib/shim/adapters/libshim_cuda.so"))) {
      CHECK_HAS(notes, "built without a CUDA toolkit");
    } else {
      CHECK(notes == "");
    }
    CHECK(in_force() == from_template);
    CHECK(in_force({format("HABANA_PROF_CONFIG={}", kFile)}) == from_template);
  }
  for (const std::string& words : commands) {
    succeed(words);
    CHECK(in_force() == in_force({format("HABANA_PROF_CONFIG={}", kFile)}));
  }
}

TEST_CASE_FIXTURE(ProfConfig, "a unit's flag changes that unit alone, and a group's all of them") {
  CHECK(change_in_units("-gaudi --nic0_0 on") == Strings{"+gaudi.NIC.NIC0_0"});
  CHECK(change_in_units("-e on --nic on").size() == 9);
  CHECK(change_in_units("-e on --nic3_1 off") == Strings{"-gaudi.NIC.NIC3_1"});
  CHECK(change_in_units("-e on --nic default").size() == 9);
  CHECK(change_in_units("-e on --tpc3 on --tpc off").size() == 7);
  CHECK(change_in_units("-e on --tpc default").size() == 7);
  CHECK_LACKS(read_text(*this / kFile), "archProfileUnits");
  CHECK(change_in_units("-gaudi2 --port5 on") == Strings{"+gaudi2.NIC.PORT5"});
  succeed("-e off");
  CHECK(change_in_units("--pcie on") == Strings{"+gaudi.GENERAL_UNITS.PCIE",
                                                "+gaudi2.GENERAL_UNITS.PCIE",
                                                "+gaudi3.GENERAL_UNITS.PCIE"});

  succeed("-gaudi");
  const Outcome outcome = tool("-e on --dma on");
  CHECK(outcome.exit_code() == 2);
  CHECK_HAS(outcome.err, "gaudi has no --dma, which is for gaudi2 and gaudi3");
  CHECK_HAS(succeed("-h -gaudi").out, "--mme0_sbab");
  CHECK_LACKS(succeed("-h -c gaudi2").out, "--mme0_sbab");
}

TEST_CASE_FIXTURE(ProfConfig,
                  "hl-prof-config says what overwriting drops, and keeps the old file") {
  succeed("-s first --fuser on --add-pid off --host off");
  const std::string first = read_text(*this / kFile);
  const Outcome outcome = succeed("-s second");
  CHECK(lines_with(outcome.err, ": - ") ==
        Strings{"hl-prof-config: - HostProfiler.enable=false",
                "hl-prof-config: - HwTrace.parseOptions.addFuserMetadata=true"});
  CHECK_HAS(outcome.err, "prof_config.json.bak");
  CHECK(read_text(*this / ".habana/prof_config.json.bak") == first);
  CHECK(succeed("-s third").err == "");

  write(kFile, "{\"Plugins\": [");
  CHECK(tool("-e on -s x").exit_code() == 1);
  CHECK_HAS(succeed("-s x").err, "prof_config.json.bak2");
  CHECK(read_text(*this / ".habana/prof_config.json.bak2") == "{\"Plugins\": [");
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config edits around what it does not know") {
  write(kFile,
        "\xEF\xBB\xBF{\"mine\": 1, // why\r\n"
        R"("Plugins": [{"name": "Theirs", "enable": true, "values": {"ranks": [0]}}]})");
  CHECK_HAS(succeed("-e on --use-template profile_api").err, "comments cannot be kept");
  const Json document = read_json(*this / kFile);
  CHECK(document["mine"] == Json(1));
  CHECK(to_json(document["Plugins"].items().at(0)["values"]) == R"({"ranks":[0]})");
  CHECK(document["Plugins"].items().at(3)["name"] == Json("HostProfiler"));
}

TEST_CASE_FIXTURE(ProfConfig,
                  "hl-prof-config writes the file that a run would read, and names it") {
  const Strings named{"HABANA_PROF_CONFIG=sub/mine.json"};
  CHECK_HAS(tool("-s a", named).out, "sub/mine.json (named by HABANA_PROF_CONFIG): HwTrace > Host");
  CHECK_HAS(tool("-s b --config-filename other.json", named).out, "other.json: ");
  check_values({R"(GeneralSettings.session="a")"}, "sub/mine.json");
  CHECK(!is_present(*this / kFile));
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config reports flags that do nothing") {
  const Outcome outcome =
      succeed("--tpc_spmu on --simulationMode on --legacy --hmmu_bmon on --host off --merged csv");
  for (const char* note :
       {"tpcSpmu: has no effect", "simulationMode: has no effect", "--legacy has no effect",
        "--hmmu_bmon has no effect until --hmmu on", "--merged has no effect until --host on"}) {
    CHECK_HAS(outcome.err, note);
  }
  check_values({general("tpcSpmu=true"), parse("simulationMode=true")});
}

TEST_CASE_FIXTURE(ProfConfig, "hl-prof-config refuses bad usage and input, and writes nothing") {
  const std::vector<std::tuple<std::string, int, std::string>> cases{
      {"--trace-analylzer on", 2, "did you mean '--trace-analyzer'?"},
      {"-session x", 2, "did you mean '--session-name'?"},
      {"-gaudi4", 2, "unknown option '-gaudi4'"},
      {"-s --fuser on", 2, "--session-name needs a value"},
      {"-p enq extra", 2, "unexpected argument 'extra'"},
      {"-gaudi -c gaudi2", 2, "choose one chip"},
      {"-i -p mem", 2, "cannot go with --phase"},
      {"--host off --host-api scal", 2, "cannot go with --host off"},
      {"-g 5-1", 1, "the range '5-1' is empty"},
      {"-b 0", 1, "expected a number of MiB"},
      {"-b 17592186044416", 1, "expected a number of MiB"},
      {"--fuser maybe", 1, "--fuser: expected on or off"},
      {"--tpc all", 1, "expected on, off or default"},
      {"--invoc json,xml", 1, "found 'xml'"},
      {"-p multienq", 1, "did you mean 'multi-enq'?"},
      {"-o caf\xe9", 1, "only UTF-8"},
      {"--use-template profil_api", 1, "did you mean 'profile_api'?"}};
  for (const auto& [words, status, message] : cases) {
    const Outcome outcome = tool(words);
    CHECK_MESSAGE(outcome.exit_code() == status, outcome.err);
    CHECK_HAS(outcome.err, message);
  }
  CHECK(!is_present(*this / kFile));
}

}  // namespace shim::test
