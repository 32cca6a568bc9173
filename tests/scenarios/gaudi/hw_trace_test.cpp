// HwTrace on real Synapse programs: what is traced, and when.
#include "base/raw_bytes.hpp"
#include "support/gaudi.hpp"

namespace shim::test {
namespace {

constexpr const char* kWholeDevice = "generalOptions.profilePhase=device-acq";

// What each window holds, in the order submitted: recipes by name, and "in" and "out" for copies.
std::string windows_of(const std::vector<Event>& work) {
  std::map<int64_t, std::map<int64_t, std::string>> windows;
  for (const Event& event : work) {
    const char* copy = event.name == "copy to device" ? "in" : "out";
    windows[event.attributes["window"].integer()][event.attributes["launch"].integer()] =
        event.attributes.has("graph name") ? event.attributes["graph name"].string() : copy;
  }
  Strings shown;
  for (const auto& [window, launches] : windows) {
    Strings names;
    for (const auto& [launch, name] : launches) {
      names.push_back(name);
    }
    shown.push_back(join(names, " "));
  }
  return join(shown, "|");
}

int64_t end_of(const Event& event) { return event.start_ns + event.duration_ns; }

}  // namespace

TEST_CASE_FIXTURE(Gaudi, "HABANA_PROFILE=1 alone gives a merged host and device timeline") {
  const Outcome outcome = run({built("examples/network")}, {"HABANA_PROFILE=1"});
  REQUIRE(outcome.wait_status == 0);
  CHECK(outcome.out == run({built("examples/network")}).out);
  CHECK_HAS(outcome.err, "(Gaudi2), simulated");
  CHECK_HAS(outcome.err, "holds 2 of its 6 launches");

  const std::vector<Path> archives = list_directory(*this / "", ".hltv");
  REQUIRE(archives.size() == 1);
  const Json document = ctl({"report", archives[0], "--json"}).json();
  CHECK(document["device"]["events"].integer() > 100);
  CHECK(document["device"] == ctl({"report", ".", "--json"}).json()["device"]);
  const std::string timeline = shell("cat */timeline.json").out;
  for (const char* part :
       {"\"synLaunch\"", "\"attention/scores\"", "\"fc1/gemm\"", "[D0] MME", "simulated"}) {
    CHECK_HAS(timeline, part);
  }
}

TEST_CASE_FIXTURE(
    Gaudi, "work starts after its launch, keeps its order, and ends before the host sees it") {
  trace({kWholeDevice}, "upload:a launch:a launch:b launch:a run:b upload:a run:a");
  const std::vector<Event> launches = events("synLaunch");
  const std::vector<Event> waits = events("synStreamSynchronize");
  std::map<int64_t, std::pair<int64_t, int64_t>> jobs;  // by launch
  std::map<int64_t, int64_t> recipe_starts;
  std::map<std::string, int64_t> free_ns;
  for (const Event& event : work()) {
    CHECK(event.start_ns >= std::exchange(free_ns[event.track], end_of(event)));
    const int64_t launch = event.attributes["launch"].integer();
    auto& [start_ns, end_ns] = jobs.try_emplace(launch, INT64_MAX, 0).first->second;
    start_ns = std::min(start_ns, event.start_ns);
    end_ns = std::max(end_ns, end_of(event));
    if (event.attributes.has("graph name")) {
      recipe_starts[launch] = start_ns;
    }
  }
  REQUIRE(recipe_starts.size() == launches.size());
  auto call = launches.begin();
  for (const auto& [launch, start_ns] : recipe_starts) {
    CHECK(start_ns > end_of(*call++));
    CHECK(jobs.at(launch + 1).first > jobs.at(launch).second);  // the download, behind an event
  }
  CHECK(jobs.at(2).first > jobs.at(1).second);  // and the launch behind the upload
  CHECK(jobs.rbegin()->second.second <= end_of(waits.back()));
}

TEST_CASE_FIXTURE(Gaudi, "later launches of a recipe say what its first does, in their windows") {
  trace({"generalOptions.invocationsRange=1-"}, "run:a run:a run:a run:a");
  std::map<int64_t, Strings> by_launch;
  for (Event& event : work()) {
    const int64_t launch = event.attributes["launch"].integer();
    CHECK(event.attributes["window"].integer() == launch);
    event.attributes.member("window") = event.attributes.member("launch") = 0;
    by_launch[launch].push_back(format("{} {} {} {}", event.track, event.name, event.duration_ns,
                                       to_json(event.attributes)));
  }
  REQUIRE(by_launch.size() == 4);
  CHECK_HAS(join(by_launch[1], " "), "[[64, 64], [64, 64]]");
  for (const int64_t launch : {2, 3, 4}) {
    CHECK(by_launch[launch] == by_launch[1]);
  }
}

TEST_CASE_FIXTURE(Gaudi, "a damaged id of an attribute set is told") {
  trace({"generalOptions.invocationsRange=1-"}, "run:a run:a run:a");
  const Path capture = captures().at(0);
  const std::string whole = read_text(capture);
  const auto is_told = [&] {
    return ctl({"report", "out"}).out.find("records have gaps") != std::string::npos;
  };
  CHECK_FALSE(is_told());
  // The set's definition, and then its use.
  for (const char* code : {"\xD4\xFF", "\x03\xFF"}) {
    size_t last = whole.size() - 8;
    while (last != 0 && whole.compare(last, 2, code) != 0) {
      last -= 8;
    }
    REQUIRE(last != 0);
    for (const uint32_t id : {0U, 200U, UINT32_MAX}) {
      write(capture, std::string(whole).replace(last + 4, 4, bytes_of(id)));
      CHECK_MESSAGE(is_told(), id);
    }
  }
}

TEST_CASE_FIXTURE(Gaudi, "the host waits for a simulated device that is slower than the CPU") {
  write("slow.json", R"({"name": "Snail", "mme": {"f32_tflops": 0.001}})");
  CHECK_HAS(trace({"generalOptions.chipFile=slow.json"}, "run:a").err, "(Snail), simulated");
  const int64_t end_ns = end_of(work().back());
  CHECK(end_ns - work().front().start_ns > 10'000'000);
  CHECK(end_ns <= end_of(events("synStreamSynchronize").at(0)));

  write("bad.json", R"({"mme": {"count": "two"}})");
  CHECK_HAS(trace({"generalOptions.chipFile=bad.json"}, "run:a").err,
            "bad.json: mme.count: expected a number");
  CHECK(calls("synLaunch") == 1);
}

TEST_CASE_FIXTURE(Gaudi, "each phase traces its own share, into files with the vendor's names") {
  const auto phase = [this](const Strings& settings) {
    trace(Strings{"parseOptions.outputPerInvocation.csv=on", "HostProfiler.output.hltv=off",
                  "GeneralSettings.session=s"} +
              settings,
          "upload:a run:a run:b upload:a run:a run:b release run:a");
    return windows_of(work());
  };
  CHECK(phase({}) == "a|b");
  CHECK(files() == Strings{"s_accel0_1.csv", "s_accel0_2.csv"});
  CHECK(phase({"generalOptions.invocationsRange=2,5-10", "GeneralSettings.addPid=on"}) == "b|a");
  CHECK(files() == Strings{"s_accel0_02_PID.csv", "s_accel0_05_PID.csv"});
  CHECK(phase({"generalOptions.profilePhase=multi-enq",
               "generalOptions.invocationsRange=2-3,5-"}) == "b out in a|a out");
  CHECK(files() == Strings{"s_accel0_2-3.csv", "s_accel0_5-end.csv"});
  CHECK(phase({"generalOptions.profilePhase=mem", "generalOptions.addPci=on"}) == "in|out");
  CHECK(files() == Strings{"s_accel0_1_0000:10:00.0.csv", "s_accel0_2_0000:10:00.0.csv"});
  CHECK(phase({kWholeDevice}) == "in a out b out in a out b out|a out");
  CHECK(files() == Strings{"s_accel0.csv", "s_accel0_2.csv"});
  CHECK(warnings().empty());
  CHECK(phase({"generalOptions.perRecipe=on", "generalOptions.invocationsRange=2"}) == "a|b");
  CHECK(files() == Strings{"a/s_accel0_2.csv", "b/s_accel0_2.csv"});
  CHECK(phase({"generalOptions.invocationsRange=9"}).empty());
  CHECK_HAS(warnings(), "holds 0 of its 5 launches (range 9)");
}

TEST_CASE_FIXTURE(Gaudi, "the chip follows the device, unless it is chosen") {
  trace({}, "gaudi run:a");
  CHECK(lanes("span", "TPC").size() == 8);
  CHECK(lanes("span", "MME") == Strings{"MME 0", "MME 1"});
  trace({}, "run:a");
  CHECK(lanes("span", "MME") == Strings{"[D0] MME", "[D2] MME"});
  trace({"generalOptions.arch=gaudi3"}, "run:a");
  CHECK(lanes("span", "MME") == Strings{"[HD0] MME", "[HD1] MME"});
  CHECK(lanes("counter", "Cache Slice").size() == 4);
}

TEST_CASE_FIXTURE(Gaudi, "unit switches hide lanes and show monitors, and change no time") {
  const auto duration_ns = [this] { return events("a").at(0).duration_ns; };
  trace({}, "run:a");
  const int64_t plain_ns = duration_ns();
  CHECK(lanes("counter", "").empty());

  const std::string units = "archProfileUnits.gaudi2.";
  trace({units + "MME.DCORE0_MME.enable=off", units + "TPC.enable=off", units + "HMMU.enable=on",
         units + "HMMU.DCORE1_HMMU0_CS.enable=on", units + "GENERAL_UNITS.enable=on",
         units + "GENERAL_UNITS.CPU.enable=on",
         units + "HMMU.DCORE1_HMMU0_CS.bmonParams.b11.enable=on",
         units + "HMMU.DCORE1_HMMU0_CS.bmonParams.b11.bmon_Bandwidth=on"},
        "run:a");
  CHECK(duration_ns() == plain_ns);
  CHECK(lanes("span", "MME") == Strings{"[D2] MME"});
  CHECK(lanes("span", "TPC").empty());
  CHECK_HAS(warnings(), "the TPC units that did it are switched off");
  CHECK(lanes("counter", "") == Strings{"[D1] HMMU (GB/s)", "[D1] HMMU writes (GB/s)"});
  CHECK(lanes("instant", "CPU").size() == 1);

  // A quarter of the chip sees a quarter of the output's bytes.
  const std::vector<Event> rates = events("[D1] HMMU writes (GB/s)");
  double bytes = 0;
  for (size_t index = 1; index < rates.size(); ++index) {
    bytes += rates[index - 1].value *
             static_cast<double>(rates[index].start_ns - rates[index - 1].start_ns);
  }
  CHECK(bytes == doctest::Approx(64.0 * 64 * 4 / 4));
  CHECK(rates.back().value == 0);
}

TEST_CASE_FIXTURE(Gaudi, "an all-reduce starts on every device when the last one is ready") {
  succeed(flags_for({"archProfileUnits.gaudi2.NIC.enable=on"}), {built("examples/all_reduce")});
  std::map<int64_t, int64_t> starts;  // by launch
  for (const Event& event : work()) {
    if (event.track == "Port 0") {
      starts.emplace(event.attributes["launch"].integer(), event.start_ns);
    }
  }
  REQUIRE(starts.size() == 2);
  CHECK(starts.begin()->second == starts.rbegin()->second);
  CHECK(starts.begin()->second >
        std::ranges::max(events("synLaunch"), {}, &Event::start_ns).start_ns);

  succeed({}, {built("examples/all_reduce")});
  CHECK_HAS(warnings(), "the NIC units that did it are switched off");
}

TEST_CASE_FIXTURE(Gaudi, "threads with a device each get whole traces, in memory and in files") {
  const Outcome outcome =
      succeed({"-t", "profile_api_with_nics"}, {fixture("gaudi_ranks"), "2", "30"});
  CHECK(outcome.out == "60 traces had their all-reduce and launch, and 2 files came in time\n");
}

TEST_CASE_FIXTURE(Gaudi, "an all-reduce that times out does not hold up the device's later work") {
  const Outcome outcome =
      succeed({"-t", "profile_api_with_nics"}, {fixture("gaudi_ranks"), "1", "2"},
              {"SHIM_SYNAPSE_TIMEOUT_MS=20"});
  CHECK(outcome.out == "2 traces had their all-reduce and launch, and 1 files came in time\n");
  CHECK_HAS(warnings(), "an all-reduce on accel0 did not get all its ranks");
}

TEST_CASE_FIXTURE(Gaudi, "settings that others leave without effect are named") {
  const std::string messages =
      trace({kWholeDevice, "generalOptions.invocationsRange=3", "generalOptions.perRecipe=on"},
            "run:a")
          .err;
  CHECK_HAS(messages, "invocationsRange has no effect in the phase device-acq");
  CHECK_HAS(messages, "perRecipe has no effect in the phase device-acq");
}

TEST_CASE_FIXTURE(Gaudi, "a full trace buffer loses events, and says how many") {
  trace({kWholeDevice}, "run:a run:a");
  const auto all = static_cast<int64_t>(work().size());
  CHECK_HAS(trace({kWholeDevice, "generalOptions.traceBufferSize=0x140"}, "run:a run:a").err,
            "the trace buffer of 320 bytes overflowed in accel0");
  CHECK(work().size() == 10);
  CHECK(trust("lost_events") == all - 10);
  ctl({"export", "out", "--format", "gaudi-csv", "-o", "events.csv"});
  CHECK_HAS(ctl({"report", "events.csv"}).out, "warning: a trace buffer overflowed");
}

TEST_CASE_FIXTURE(Gaudi, "arrows and fuser metadata appear when they are asked for") {
  const auto arrows = [this](const std::string& name) {
    const Json timeline = read_json(run_directory() / "timeline.json");
    return std::ranges::count_if(timeline["traceEvents"].items(), [&](const Json& event) {
      return event["ph"] == Json("f") && event["name"] == Json(name);
    });
  };
  trace({}, "run:a");
  CHECK(arrows("enqueue") + arrows("data") + arrows("memory reuse") == 0);
  CHECK_FALSE(events("fused_relu").at(0).attributes.has("fused nodes"));

  const Strings all{kWholeDevice, "parseOptions.addEnqueuesFlow=on", "parseOptions.addDataFlow=on",
                    "parseOptions.addMemoryReuse=on", "parseOptions.addFuserMetadata=on"};
  for (const char* chain : {"HwTrace,HostProfiler", "HostProfiler,HwTrace"}) {
    trace(all, "upload:a run:a", {"-p", chain});
    CHECK(arrows("enqueue") == 3);
    CHECK(arrows("data") == 4);
    CHECK(arrows("memory reuse") == 2);
  }
  const Json fused = events("fused_relu").at(0).attributes;
  CHECK(fused["fused nodes"] == Json("[add, relu]"));
  CHECK(fused["fused ops"] == Json("[add_fwd_f32, relu_fwd_f32]"));
  CHECK(fused["input placement"] == Json("[SRAM, DRAM]"));
}

TEST_CASE_FIXTURE(Gaudi, "a recipe from a file is traced like the one that was saved") {
  trace({}, "run:a reload:a run:a");
  const std::vector<Event> launches = events("a");
  REQUIRE(launches.size() == 2);
  CHECK(launches[0].duration_ns == launches[1].duration_ns);
  CHECK(events("fused_relu").size() % 2 == 0);
}

TEST_CASE_FIXTURE(Gaudi, "a tensor that is set up call by call is traced with its sizes") {
  trace({}, "run:a run:piecemeal");
  CHECK(events("piecemeal_product").at(0).attributes["input shapes"] == Json("[[64, 64]]"));
  CHECK(events("piecemeal").at(0).duration_ns == events("a").at(0).duration_ns);
}

TEST_CASE_FIXTURE(Gaudi, "a killed program keeps its device trace, and report writes its files") {
  write("config.json", R"({"GeneralSettings": {"values": {"outdir": "out"}}})");
  CHECK(run({fixture("gaudi_steps"), "run:a", "launch:b", "kill"},
            {"HABANA_PROFILE=1", "HABANA_PROF_CONFIG=config.json"})
            .signal() == SIGKILL);
  CHECK(windows_of(work()) == "a|b");
  CHECK(files().empty());
  report();
  CHECK(files().empty());
  CHECK(list_directory(run_directory() / "files", ".hltv").size() == 1);
}

}  // namespace shim::test
