// The Gaudi profiler's files, its calls for programs, and recipe dumps.
#include "support/gaudi.hpp"

namespace shim::test {
namespace {

constexpr const char* kSession = "GeneralSettings.session=s";

size_t count_of(const Path& timeline, const std::string& key, const std::string& value) {
  const Json document = read_json(timeline);
  return static_cast<size_t>(std::ranges::count(document["traceEvents"].items(), Json(value),
                                                [&key](const Json& event) { return event[key]; }));
}

}  // namespace

TEST_CASE_FIXTURE(Gaudi, "merged and per-trace files hold what their settings say") {
  const std::string each = "parseOptions.outputPerInvocation.";
  trace({kSession, "HostProfiler.output.json=on", "HostProfiler.output.csv=on", each + "json=on",
         each + "hltv=on"},
        "run:a run:b");
  CHECK(files() == Strings{"s.csv", "s.json", "s_PID.hltv", "s_accel0_1.hltv", "s_accel0_1.json",
                           "s_accel0_2.hltv", "s_accel0_2.json"});
  CHECK(count_of(*this / "out/s.json", "name", "synLaunch") == 2);
  CHECK(count_of(*this / "out/s.json", "name", "b_product") == 2);  // its begin and its end
  CHECK(count_of(*this / "out/s_accel0_1.json", "name", "a_product") == 2);
  CHECK(count_of(*this / "out/s_accel0_1.json", "name", "b_product") == 0);
  CHECK(count_of(*this / "out/s_accel0_1.json", "cat", "Host API") == 0);
  CHECK(ctl({"report", "out/s_accel0_1.hltv", "--json"}).json()["trust"]["calls"] == Json(0));
  CHECK(ctl({"report", "out/s.csv", "--json"}).json()["device"]["events"] ==
        report()["device"]["events"]);

  trace({kSession, each + "hltvWithHost=on"}, "run:a");
  CHECK_HAS(ctl({"report", "out/s_accel0_1.hltv", "--all"}).out, "synLaunch");

  trace({kSession, "HostProfiler.output.json=on", "parseOptions.mergeWithHost=off"}, "run:a");
  CHECK(files() == Strings{"s.json", "s_PID.hltv", "s_accel0_1.json"});
  CHECK(count_of(*this / "out/s.json", "name", "a_product") == 0);

  trace({kSession}, "run:a", {"-p", "HwTrace"});
  CHECK(files() == Strings{"s_accel0_1.json"});

  trace({"GeneralSettings.session=s#"}, "run:a");
  CHECK(files().at(0) == run_directory().filename().string().substr(0, 19) + "_PID.hltv");
}

TEST_CASE_FIXTURE(Gaudi, "other programs get a merged file only when they ask for one") {
  succeed({}, {fixture("files")});
  CHECK(files().empty());
  succeed(flags_for({"HostProfiler.output.json=on"}), {fixture("files")});
  CHECK(files() == Strings{"default_profiling.json"});
}

TEST_CASE_FIXTURE(Gaudi, "two processes never write to one name") {
  succeed({"-p", "HwTrace"}, {"sh", "-c", "$0 run:a; $0 run:a", fixture("gaudi_steps")});
  CHECK(files().size() == 2);
}

TEST_CASE_FIXTURE(Gaudi, "skipParse keeps archives that are parsed later") {
  trace({kSession, "parseOptions.skipParse=on", "parseOptions.outputPerInvocation.json=on"},
        "run:a");
  CHECK(files() == Strings{"s_PID.hltv", "s_accel0_1.hltv"});
  CHECK_LACKS(shell("python3 -m zipfile -l out/s_accel0_1.hltv").out, "timeline");
  REQUIRE(ctl({"export", "out/s_accel0_1.hltv", "--format", "gaudi-json", "-o", "later.json"})
              .exit_code() == 0);
  CHECK(count_of(*this / "later.json", "name", "a_product") == 2);
}

TEST_CASE_FIXTURE(Gaudi, "graph data goes into the archives, and is cleaned up on request") {
  trace({}, "run:a run:b run:untraced");
  const std::vector<Path> graphs = list_directory(run_directory() / "graph_data", ".json");
  REQUIRE(graphs.size() == 2);
  CHECK(read_json(graphs[1])["name"] == Json("b"));

  trace({"generalOptions.graphDataCleanup=on"}, "run:a");
  CHECK_FALSE(is_present(run_directory() / "graph_data"));
  CHECK(lines_with(shell("python3 -m zipfile -l out/*.hltv").out, "graph_data/").size() == 1);
}

TEST_CASE_FIXTURE(Gaudi, "api_group leaves an API untimed") {
  trace({"HostProfiler.api_group.SYNAPSE=off"}, "run:a start:host");
  CHECK(events("synLaunch").empty());
  CHECK_FALSE(events("printf").empty());
  CHECK_FALSE(work().empty());
}

TEST_CASE_FIXTURE(Gaudi, "the manual's instrumentation writes a trace of one launch") {
  const Outcome outcome = run({built("examples/instrumented")}, {"HABANA_PROFILE=profile_api"});
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
  CHECK(count_of(*this / "default_profiling_accel0_1.json", "name", "square") ==
        3);  // the launch, and its node's begin and end
  CHECK(lines_with(outcome.out, "MME").size() == 1);
  CHECK(lines_with(outcome.err, "recorded in").size() == 1);
  CHECK_HAS(run({built("examples/instrumented")}).out, "synProfilerStart gave the status 18");
  CHECK_HAS(run({built("examples/instrumented")}, {"HABANA_PROFILE=1"}).out, "gave the status 26");
}

TEST_CASE_FIXTURE(Gaudi, "a program fetches its latest trace of the host, the device or both") {
  const auto fetch = [this](const std::string& type) {
    return trace({},
                 format("run:a start:{0} run:a stop:{0} start:{0} run:b stop:{0} run:a fetch:{0}",
                        type),
                 {"-t", "profile_api"})
        .out;
  };
  const std::string device = fetch("device");
  CHECK(lines_with(device, "_product") ==
        Strings{"B SP 1: b_product: gemm", "E SP 1: b_product: gemm"});
  CHECK_HAS(device, "M __metadata: process_name: MME (simulated Gaudi2)\n");
  CHECK_LACKS(device, "Host API");
  CHECK(device.ends_with("fetch 0\n"));
  CHECK(files().empty());

  const std::string host = fetch("host");
  CHECK(lines_with(host, "synLaunch").size() == 1);
  CHECK_LACKS(host, "SP 1");
  CHECK(calls("synLaunch") == 2);

  const std::string both = fetch("all");
  CHECK(both.find("X Host API: synLaunch") < both.find("B SP 1: b_product"));
  CHECK(lines_with(both, "_product").size() == 2);
}

TEST_CASE_FIXTURE(Gaudi, "a program's traces reach files when it asks, before the call returns") {
  const Strings flags = Strings{"-t", "profile_api"} + flags_for({kSession});
  const Strings program{
      fixture("gaudi_steps"), "start:all", "run:a", "stop:all", "start:all", "run:b", "stop:all"};
  write("config.json", R"({"GeneralSettings": {"values": {"outdir": "out", "session": "s"}}})");
  run(program + Strings{"write:all", "kill"},
      {"HABANA_PROFILE=profile_api", "HABANA_PROF_CONFIG=config.json"});
  CHECK(files() == Strings{"s_PID.hltv", "s_accel0_2.json"});

  std::filesystem::remove_all(*this / "out");
  succeed(flags, program + Strings{"fetch:device"}, {"HABANA_PROFILE_WRITE_HLTV=1"});
  CHECK(contains(files(), "s_accel0_2.hltv"));
}

TEST_CASE_FIXTURE(Gaudi, "profiler calls out of turn fail, with either plugin or both") {
  const auto statuses = [this](const char* chain, const std::string& steps) {
    return join(split(trace({}, steps, {"-t", "profile_api", "-p", chain}).out, '\n'), ", ");
  };
  for (const char* chain : {"HwTrace,HostProfiler", "HostProfiler,HwTrace"}) {
    CHECK(statuses(
              chain,
              "write:all stop:all start:all start:all run:a stop:all fetch-short:all write:all") ==
          "write 26, stop 26, start 0, start 26, stop 0, fetch-short 1, write 0");
  }
  CHECK(statuses("HostProfiler", "start:device start:host start:host stop:host write:host") ==
        "start 18, start 0, start 26, stop 0, write 0");
  CHECK(statuses("HwTrace", "start:host start:all stop:all write:all") ==
        "start 18, start 0, stop 0, write 0");
}

TEST_CASE_FIXTURE(Gaudi, "profile_api_light writes and says nothing until it is started") {
  const Outcome outcome = run({built("examples/network")}, {"HABANA_PROFILE=profile_api_light"});
  CHECK(outcome.wait_status == 0);
  CHECK(outcome.err.empty());
  CHECK(list_directory(*this / "", "").empty());
}

TEST_CASE_FIXTURE(Gaudi, "a recipe's dump shows the schedule that the trace plays") {
  for (const char* arch : {"auto", "gaudi", "gaudi3"}) {
    succeed(flags_for({"parseOptions.recipeDumpFormat=json", format("generalOptions.arch={}", arch),
                       "generalOptions.invocationsRange=2"}),
            {built("examples/network")});
    const std::vector<Path> dumps = list_directory(run_directory() / "recipes", ".json");
    REQUIRE(dumps.size() == 2);
    const Json recipe = read_json(dumps[1]);
    Names dumped;
    for (const Json& buffer : recipe["command_buffers"].items()) {
      for (const Json& command : buffer["commands"].items()) {
        if (command["command"] == Json("execute")) {
          dumped.insert(format("{} {} {} {}", buffer["engine"].string(), command["node"].integer(),
                               command["start_ns"].integer(), command["end_ns"].integer()));
        }
      }
    }
    const int64_t origin_ns = events(recipe["name"].string()).at(0).start_ns;
    Names played;
    for (const Event& event : work()) {
      played.insert(format("{} {} {} {}", event.track, event.attributes["node id"].integer(),
                           event.start_ns - origin_ns,
                           event.start_ns + event.duration_ns - origin_ns));
    }
    CHECK(dumped.size() > 50);
    CHECK((dumped == played));
  }
}

TEST_CASE_FIXTURE(Gaudi, "a recipe's name stays text in every dump, and in its folder") {
  const auto dump = [this](const char* form) {
    succeed({"-p", "RecipeDumper", "--set", format("RecipeDumper.format={}", form)},
            {fixture("gaudi_steps"), "run:../<b>\"\n\xFF", "run:../<b>\"\n\xFF"});
    const std::vector<Path> dumps = list_directory(run_directory() / "recipes", "");
    REQUIRE(dumps.size() == 1);
    CHECK(dumps[0].filename().string().starts_with("_.__b____"));
    return read_text(dumps[0]);
  };
  CHECK(parse_json(dump("json"), "")["name"] == Json("../<b>\"\n\uFFFD"));
  const std::string html = dump("html");
  CHECK_LACKS(html, "<b>");
  CHECK_HAS(html, "<h1>../&#60;b&#62;&#34;\\x0a\uFFFD</h1>");
  CHECK(lines_with(html, "<a class=box").size() == 7);
  const std::string text = dump("text");
  CHECK_HAS(text, "simulated for Gaudi2: 5 nodes from the graph's 6");
  CHECK(lines_with(text, "sync 0 >= 1").size() == 4);
}

TEST_CASE_FIXTURE(Gaudi,
                  "children that are forked while a thread builds graphs compile their own") {
  succeed({"-p", "HwTrace,RecipeDumper"}, {fixture("gaudi_steps"), "fork:20"});
  CHECK(list_directory(run_directory() / "recipes", "").size() == 20);
  CHECK(warnings().empty());
}

}  // namespace shim::test
