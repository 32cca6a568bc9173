// What a run's folder keeps for the second report, and when that is not used.
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

#include "support/made_up_job.hpp"
#include "support/same_report.hpp"

namespace shim::test {
namespace {

struct Cached : Profile {
  void record(const Strings& flags = {}) {
    succeed(Strings{"--set", "HostProfiler.apis=sample"} + flags,
            {"sh", "-c", "$0 add 20; $0 add 5", fixture("survival/hazards")}, always);
  }

  // How many of its calls the plugin Reporter has got from the cache.
  int64_t loaded(const Strings& flags = {}, const std::string& input = "out") const {
    const Outcome outcome = ctl(Strings{"report", input, "--json", "-p", "Reporter", "--set",
                                        "Reporter.act=save", "--set", "Reporter.key="} +
                                    flags,
                                always + Strings{"HABANA_PLUGINS_LIB_PATH=" + plugins});
    REQUIRE_MESSAGE(outcome.exit_code() == 0, outcome.err);
    CHECK_LACKS(outcome.err, "cache");
    return outcome.json()["loaded"].integer();
  }

  // Leaves its size and time as they were.
  static void flip_byte(const Path& path, int64_t offset) {
    const auto time = last_write_time(path);
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    const auto byte = static_cast<char>(file.seekg(offset).get() ^ 1);
    file.seekp(offset).put(byte).flush();
    last_write_time(path, time);
  }

  Strings always{"SHIM_CACHE=always"};
  std::string plugins = fixture("");
};

}  // namespace

TEST_CASE_FIXTURE(Cached, "cache: a run's summary serves what usually follows it") {
  record();
  const Strings kept = cached_files(run_directory());
  REQUIRE(kept.size() == 1);
  write("rules.json", R"({"rules": [{"metric": "trust.calls", "max": 25}]})");
  for (const char* command : {"report out", "report out --all", "report out --show functions,idle",
                              "diff out out", "check out rules.json"}) {
    CAPTURE(command);
    const Outcome outcome = ctl(split(command, ' '), always);
    CHECK_MESSAGE(outcome.exit_code() == 0, outcome.err);
    check_same(outcome.out, ctl(split(command, ' '), {"SHIM_CACHE=off"}).out);
    CHECK(cached_files(run_directory()) == kept);
  }
  // All sections need more, and what they need replaces it.
  const std::string json = ctl({"report", "out", "--json"}, always).out;
  const Strings wider = cached_files(run_directory());
  CHECK(wider.size() == 1);
  CHECK(wider != kept);
  check_same(ctl({"report", "out", "--json"}, always).out, json);
  ctl({"report", "out"}, always);
  CHECK(cached_files(run_directory()) == wider);
}

TEST_CASE_FIXTURE(Cached, "cache: only a large run has one, unless the user says otherwise") {
  always.clear();
  record();
  ctl({"report", "out"});
  CHECK_FALSE(is_present(run_directory() / kCacheName));
  const MadeUpJob job{.ranks = 16, .steps = 1200, .ranks_on_host = 4, .width = 4};
  job.write(*this / "large");
  const std::string direct = ctl({"report", "large"}, {"SHIM_CACHE=off"}).out;
  CHECK_FALSE(is_present(*this / "large" / kCacheName));
  check_same(ctl({"report", "large"}).out, direct);
  const Strings kept = cached_files(*this / "large");
  CHECK(kept.size() == 2);  // the clocks, and the analyzer's part with its messages matched
  for (const Path& path : list_directory(*this / "large" / kCacheName, "")) {
    CHECK(file_size(path) < 100'000);
    CHECK(status(path).permissions() == std::filesystem::perms(0600));
  }
  check_same(ctl({"report", "large"}).out, direct);
  CHECK(cached_files(*this / "large") == kept);
  CHECK_HAS(ctl({"report", "large"}, {"SHIM_CACHE=no"}).err,
            "SHIM_CACHE: expected 'off' or 'always', found 'no'");
}

TEST_CASE_FIXTURE(Cached, "cache: it depends on the filter, settings, sections, plugin and run") {
  record();
  plugins = *this / "plugins";
  make_directories(plugins);
  std::filesystem::copy(fixture("libreporter.so"), plugins);
  for (const Strings& flags :
       {Strings{}, {"--set", "Reporter.rows=4"}, {"--show", "waits"}, {"--min-duration", "1ns"}}) {
    CAPTURE(flags);
    CHECK(loaded(flags) == 0);
    CHECK(loaded(flags) > 0);
  }
  CHECK(loaded() == 25);
  std::ofstream(plugins + "/libreporter.so", std::ios::app) << "another build";
  CHECK(loaded() == 0);
  write(run_directory() / "symbols.json", "{}");
  CHECK(loaded() == 0);
  CHECK(loaded() == 25);
  REQUIRE(run({"cp", "-a", run_directory(), "copy"}).exit_code() == 0);
  CHECK(loaded({}, "copy") == 0);
  const Path manifest = run_directory() / capture::kManifestName;
  write(manifest, R"({"undated": true, )" + read_text(manifest).substr(1));
  CHECK(loaded() == 0);
  CHECK(loaded() == 25);
  std::filesystem::remove(captures().back());
  CHECK(loaded() == 0);
  for (int rows = 5; rows < 15; ++rows) {
    loaded({"--set", format("Reporter.rows={}", rows)});
  }
  CHECK(cached_files(run_directory()).size() == 8);
}

TEST_CASE_FIXTURE(Cached, "cache: a damaged or foreign file is not used, and is replaced") {
  record();
  std::filesystem::remove_all(run_directory() / kCacheName);
  loaded();
  // The analyzer has a file too.
  const auto check_unused_after =
      [this](const std::function<void(const Path&, int64_t size)>& damage) {
        for (const Path& file : list_directory(run_directory() / kCacheName, "")) {
          damage(file, static_cast<int64_t>(file_size(file)));
        }
        CHECK(loaded() == 0);
      };
  for (const int64_t offset : {0, 7, 300, -17, -9, -1}) {
    CAPTURE(offset);
    check_unused_after(
        [offset](const Path& file, int64_t size) { flip_byte(file, (size + offset) % size); });
  }
  for (const int64_t change : {-1, 1}) {
    check_unused_after([change](const Path& file, int64_t size) {
      resize_file(file, static_cast<uintmax_t>(size + change));
    });
  }
  if (geteuid() == 0) {
    check_unused_after([](const Path& file, int64_t) { REQUIRE(chown(file.c_str(), 1, 1) == 0); });
  }
  CHECK(loaded() == 25);
}

TEST_CASE_FIXTURE(Cached, "cache: damage to a capture is still reported") {
  record();
  CHECK_LACKS(ctl({"report", "out"}, always).out, "damaged");
  const Path capture = captures().back();
  flip_byte(capture, static_cast<int64_t>(file_size(capture)) - 1);
  const std::string text = ctl({"report", "out"}, always).out;
  CHECK_HAS(text, "does not match its checksum");
  check_same(text, ctl({"report", "out"}, {"SHIM_CACHE=off"}).out);
}

TEST_CASE_FIXTURE(Cached, "cache: there is none while a run grows, or where it cannot be written") {
  const Outcome outcome =
      succeed({}, {"bash", "-c", "echo; $0 report out; ls out/*", built("bin/shim_ctl")}, always);
  CHECK_HAS(outcome.out, "the run is not over");
  CHECK_HAS(outcome.out, "run.json");
  CHECK_LACKS(outcome.out, "\ncache\n");
  std::filesystem::remove_all(run_directory() / kCacheName);
  write(run_directory() / kCacheName, "in the way");
  CHECK(loaded() == 0);
  CHECK(loaded() == 0);
  // A run from elsewhere may have a link that leads anywhere.
  std::filesystem::remove(run_directory() / kCacheName);
  make_directories(*this / "elsewhere");
  create_directory_symlink(*this / "elsewhere", run_directory() / kCacheName);
  CHECK(loaded() == 0);
  CHECK(list_directory(*this / "elsewhere", "").empty());
}

TEST_CASE_FIXTURE(Cached,
                  "cache: there is none in another user's run, or beyond a limit on files") {
  record();
  std::filesystem::remove_all(run_directory() / kCacheName);
  const Outcome limited =
      run({"bash", "-c", "set -o pipefail; (ulimit -f 0; $0 report out 2>&1) | cat",
           built("bin/shim_ctl")},
          always);
  CHECK(limited.exit_code() == 0);
  check_same(limited.out, ctl({"report", "out"}, {"SHIM_CACHE=off"}).out);
  if (geteuid() == 0) {
    REQUIRE(chown(run_directory().c_str(), 1, 1) == 0);
    loaded();
  }
  CHECK(cached_files(run_directory()).empty());
}

TEST_CASE_FIXTURE(Cached, "cache: a warning names a capture where it is now") {
  MadeUpJob{.ranks = 2, .steps = 30, .ranks_on_host = 1}.write(*this / "job");
  // Damage from before the seal, which only reading the events finds.
  const Path path = list_directory(*this / "job", capture::kExtension).at(0);
  const capture::ChunkPlace place = capture::CaptureIndex(path).streams.begin()->second.at(0);
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const std::array<char, 1024> zeros{};
  file.seekp(static_cast<int64_t>(place.offset + sizeof(capture::ChunkHeader)))
      .write(zeros.data(), zeros.size());
  file.seekp(offsetof(capture::FileHeader, facts) + offsetof(capture::ProcessFacts, seal))
      .write(zeros.data(), sizeof(uint64_t));
  file.close();
  capture::seal_captures(RunFolder::locate(*this / "job"));
  CHECK_HAS(ctl({"report", "job", "--json"}, always).out, "its records have gaps");
  rename(*this / "job", *this / "moved");
  const std::string text = ctl({"report", "moved", "--json"}, always).out;
  check_same(text, ctl({"report", "moved", "--json"}, {"SHIM_CACHE=off"}).out);
}

TEST_CASE_FIXTURE(Cached, "cache: several reports at once") {
  MadeUpJob{.ranks = 8, .steps = 50, .ranks_on_host = 2}.write(*this / "job");
  run({"bash", "-c",
       "for n in 0 1 2 3; do $0 report job >text.$n 2>&1 & $0 report job --json >json.$n 2>&1 & "
       "done; wait",
       built("bin/shim_ctl")},
      always);
  const std::string text = ctl({"report", "job"}, {"SHIM_CACHE=off"}).out;
  const std::string json = ctl({"report", "job", "--json"}, {"SHIM_CACHE=off"}).out;
  for (int number = 0; number < 4; ++number) {
    check_same(read_text(*this / format("text.{}", number)), text);
    check_same(read_text(*this / format("json.{}", number)), json);
  }
  check_same(ctl({"report", "job", "--json"}, always).out, json);
}

TEST_CASE_FIXTURE(Cached, "cache: there is none for a plugin whose settings hold a secret") {
  record();
  const Strings secret{"--set", "Reporter.key=https://user:hunter2@example.org"};
  loaded(secret);
  CHECK(loaded(secret) == 0);
  loaded();
  CHECK(loaded() == 25);
}

}  // namespace shim::test
