// What may happen to a run's files: no room, no right to write, a rival, a kill, and damage.
#include <algorithm>
#include <cmath>
#include <csignal>
#include <random>

#include "capture/format/format.hpp"
#include "formats/export.hpp"
#include "support/small_disk.hpp"

namespace shim::test {
namespace {

struct BadLuck : SmallDisk {
  // In these scripts, `launch` profiles a program into "out", and `add N` makes N calls.
  static std::string with_helpers(const std::string& script, const std::string& flags = "") {
    return format(R"(adder='{}'
        add() {{ "$adder" add "$1"; }}
        export adder; export -f add
        launch() {{ shim_ctl run -o out --adapter '{}' --set HostProfiler.apis=sample \
            --set GeneralSettings.timeline.max_events=0 {} -- "$@"; }}
        {})",
                  fixture("survival/hazards"), fixture("libshim_sample.so"), flags, script);
  }

  void check_sum(int64_t made, const std::string& cause) const {
    const Json doubts = report()["trust"];
    CHECK(doubts["calls"].integer() + doubts["lost_events"].integer() == made);
    CHECK_HAS(join(doubts["warnings"].strings(), "\n"), cause);
  }

  // What the scenario exit-while-busy has counted.
  struct Returned {
    int64_t in_all = 0;
    int64_t before_exit = 0;
  };

  Returned returned_calls() const {
    Returned counts;
    if (is_present(*this / "returned")) {
      File::open(*this / "returned").read_at(0, &counts, sizeof counts);
    }
    return counts;
  }

  // The pipe ends once every process has.
  void kill_after(double seconds, const Strings& command) const {
    std::filesystem::remove_all(*this / "out");
    std::filesystem::remove(*this / "returned");
    run(Strings{"bash", "-c", R"(timeout -s KILL "$@" 2>&1 | cat)", "bash",
                format("{:.6f}", seconds)} +
        command);
  }

  void check_nothing_returned_is_missing() const {
    constexpr int64_t kThreads = 3;
    const Returned returned = returned_calls();
    if (ctl({"report", "out"}).err.find("no run") != std::string::npos ||
        !is_present(*this / "out")) {
      CHECK(returned.in_all == 0);
      return;
    }
    // A run ends with the program's exit. A preloaded process lives on for its summary.
    const int64_t recorded = calls("sample_add");
    CHECK(recorded >= (returned.before_exit != 0 ? returned.before_exit : returned.in_all));
    CHECK(recorded <= returned.in_all + kThreads);
    CHECK_LACKS(warnings(), "damaged");
  }

  // One process with calls, stacks, samples and leaks.
  Path record_everything() {
    succeed({"-p", "Sampler,LeakChecker,HostProfiler", "--set", "HostProfiler.call_sites=8",
             "--set", "Sampler.rate_hz=5000"},
            {kPython, "-Sc", "import ctypes; ctypes.CDLL(None).malloc(99); sum(range(10**6))"});
    REQUIRE(trust("samples") > 0);
    REQUIRE(report().has("leaks"));
    return captures().at(0);
  }

  // Returns the warnings.
  std::string check_readable(size_t turn) const {
    const std::string format_name = export_formats().at(turn % export_formats().size());
    const Outcome exported = ctl({"export", "out", "--format", format_name, "-o", format_name});
    CHECK_MESSAGE((exported.exit_code() == 0 || exported.exit_code() == 1), format_name,
                  exported.err);
    if (format_name == "json" && exported.exit_code() == 0) {
      CHECK(read_json(*this / format_name).has("traceEvents"));
    }
    std::string said = warnings();
    CHECK_LACKS(said, "failed");
    return said;
  }
};

}  // namespace

TEST_CASE_FIXTURE(BadLuck, "bad luck: the disk fills up") {
  if (!may_mount()) {
    return;
  }
  const char* job = "launch bash -c 'add 300000; add 1000; add 10; echo done; exit 3'";
  const Outcome outcome = on_small_disk(with_helpers(job));
  CHECK(outcome.out == "done\n");
  CHECK(outcome.exit_code() == 3);
  CHECK_HAS(outcome.err, "calls recorded in");
  check_sum(301010, "capture.keep_free_percent");

  for (const char* flags : {"-t totals", "-t hotspots", "-p LeakChecker,HostProfiler"}) {
    CAPTURE(std::string(flags));
    const Outcome filled = on_small_disk(with_helpers(
        R"(launch bash -c 'add 5; cat /dev/zero > out/filler 2>&-; "$adder" exec-from-thread')",
        flags));
    CHECK_MESSAGE(filled.wait_status == 0, filled.err);
    CHECK(recorded_and_lost("sample_add") >= 68);
    CHECK_HAS(warnings(), "No space left on device");
  }
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: the disk is full from the start") {
  if (!may_mount()) {
    return;
  }
  const std::string fill = "cat /dev/zero > out/filler 2>&-; ";
  const Outcome launched = on_small_disk(with_helpers(fill + "launch echo ran"));
  CHECK(launched.exit_code() == 125);
  CHECK(launched.out.empty());
  CHECK_HAS(launched.err, "run.json: No space left on device");
  CHECK(list_directory(*this / "out", "").size() == 1);

  const Outcome preloaded =
      on_small_disk(with_helpers(format("{}{} add 9", fill, join(preloading(), " "))));
  CHECK(preloaded.wait_status == 0);
  CHECK_HAS(preloaded.err, "this process is not recorded: No space left on device");
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: the output folder is read-only, or becomes so") {
  const Outcome launched = as_mortal(with_helpers("mkdir -m 555 out; launch echo ran"));
  CHECK(launched.exit_code() == 125);
  CHECK(launched.out.empty());
  CHECK_HAS(launched.err, "Permission denied");

  const Outcome preloaded =
      as_mortal(with_helpers(format(R"({} "$adder" errno 9)", join(preloading(), " "))));
  CHECK(preloaded.wait_status == 0);
  CHECK(preloaded.err ==
        "shim: cannot create a capture, so this process is not recorded: Permission denied\n");

  const Outcome midway = as_mortal(with_helpers(
      "chmod 755 out; launch bash -c 'add 5; chmod 555 out/*; add 70; add 600; exit 3'"));
  CHECK(midway.exit_code() == 3);
  CHECK_HAS(midway.err, "670 lost");
  shell("chmod 755 out/*");
  check_sum(675, "Permission denied");
  REQUIRE(ctl({"export", "out", "--format", "hltv", "-o", "run.hltv"}).exit_code() == 0);
  CHECK(ctl({"report", "run.hltv", "--json"}).json()["trust"]["lost_events"] == Json(670));
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: the program removes the run's folder") {
  const Outcome outcome = compare(
      {}, {"bash", "-c", "echo a; rm -rf out; for n in {1..3000}; do : < /dev/null; done; $0 add 4",
           fixture("survival/hazards")});
  CHECK(outcome.wait_status == 0);
  CHECK(calls("sample_add") == 4);
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: there is a file size limit") {
  CHECK(shell(with_helpers("ulimit -f 200; launch $adder add 100000")).wait_status == 0);
  check_sum(100000, "File too large");

  // Standard error is a file too.
  CHECK(shell(with_helpers("launch bash -c 'ulimit -f 0; add 7; add 30'")).wait_status == 0);
  check_sum(37, "could not create a capture");
  CHECK(shell(with_helpers("ulimit -f 0; launch true")).exit_code() == 125);
  for (const int blocks : {0, 1, 4, 8, 24}) {
    CAPTURE(blocks);
    CHECK(shell(with_helpers(format(R"(ulimit -f {}; {} "$adder" errno 9000)", blocks,
                                    join(preloading(), " "))))
              .wait_status == 0);
  }
  CHECK(shell(with_helpers("ulimit -f 200; launch head -c 1M /dev/zero > big")).exit_code() ==
        128 + SIGXFSZ);
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: several runs go into one folder at once") {
  // In namespaces of their own, as in containers, launchers have one process id.
  const bool may_isolate = run({"unshare", "-rpf", "true"}).wait_status == 0;
  const Outcome outcome = shell(with_helpers(format(
      R"(export -f launch
         for n in 1 2 3; do {} bash -c "launch $adder add ${{n}}000" & done
         for n in 4 5 6; do {} add ${{n}}000 & done
         wait)",
      may_isolate ? "unshare -rpf" : "", join(preloading(), " "))));
  CHECK(lines_with(outcome.err, "calls recorded in 1 process;").size() == 6);
  std::vector<int64_t> counts;
  for (const Path& folder : list_directory(*this / "out", "")) {
    counts.push_back(static_cast<int64_t>(read_events(folder, "sample_add").size()));
  }
  std::ranges::sort(counts);
  CHECK(counts == std::vector<int64_t>{1000, 2000, 3000, 4000, 5000, 6000});
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: SIGKILL comes at any moment, from start-up to the summary") {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp)
  std::uniform_real_distribution<double> exponent(-3, -0.8);
  const Strings launcher =
      Strings{"shim_ctl", "run", "-o", "out", "--adapter", fixture("libshim_sample.so")} +
      no_timeline();
  const std::vector<Strings> starts{Strings{"env"} + preloading(), launcher + Strings{"--"},
                                    launcher + Strings{"-t", "totals", "--"},
                                    launcher + Strings{"-p", "Sampler,LeakChecker,HostProfiler",
                                                       "--set", "HostProfiler.call_sites=4", "--"}};
  for (size_t turn = 0; turn < 24; ++turn) {
    const double seconds = std::pow(10, exponent(random));
    CAPTURE(turn);
    kill_after(seconds, starts[turn % starts.size()] + hazard("exit-while-busy", 15000));
    check_nothing_returned_is_missing();

    // However slowly this machine starts a program, some kills must land among the calls.
    if (turn < 2 * starts.size()) {
      const auto microseconds = static_cast<long>(random() % 5000);
      CHECK(run(starts[turn % starts.size()] + hazard("die-while-busy", microseconds)).signal() ==
            SIGKILL);
      check_nothing_returned_is_missing();
    }
  }
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: a capture is cut at any point") {
  const Path capture = record_everything();
  const std::string whole = read_text(capture);
  std::mt19937_64 random(2);  // NOLINT(cert-msc51-cpp)
  std::vector<size_t> sizes{0, 5, capture::kBlockBytes - 1};
  while (sizes.size() < 12) {
    const size_t size = capture::kBlockBytes + random() % (whole.size() - capture::kBlockBytes);
    sizes.push_back(sizes.size() % 2 == 0 ? size
                                          : size / capture::kBlockBytes * capture::kBlockBytes);
  }
  for (size_t turn = 0; turn < sizes.size(); ++turn) {
    CAPTURE(sizes[turn]);
    write(capture, whole.substr(0, sizes[turn]));
    CHECK_HAS(check_readable(turn), capture.filename().string());
  }
  // Between chunks too, where what is left looks whole.
  for (size_t size = capture::kBlockBytes; size < whole.size(); size += capture::kBlockBytes) {
    if (whole.compare(size, 4, "CHNK") == 0) {
      write(capture, whole.substr(0, size));
      CHECK_HAS(join(RunReader(RunFolder::locate(capture)).warnings(), "\n"), "is cut short");
      write(capture, std::string(whole).replace(size, 4, 4, '\0'));
      CHECK_HAS(join(RunReader(RunFolder::locate(capture)).warnings(), "\n"), "is damaged");
    }
  }
}

TEST_CASE_FIXTURE(BadLuck, "bad luck: a capture with stacks, samples and leaks is damaged") {
  const Path capture = record_everything();
  const std::string whole = read_text(capture);
  std::vector<size_t> used;
  for (size_t offset = 16; offset < whole.size(); ++offset) {
    if (whole[offset] != 0) {
      used.push_back(offset);
    }
  }
  for (uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    std::string bytes = whole;
    for (size_t count = size_t{1} << seed; count > 0; --count) {
      bytes[used[random() % used.size()] / 8 * 8 + random() % 8] = static_cast<char>(random());
    }
    write(capture, bytes);
    check_readable(seed);
  }
}

}  // namespace shim::test
