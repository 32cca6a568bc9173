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
    const Outcome outcome =
        ctl(Strings{"report", input, "--json", "-p", "Reporter", "--set", "Reporter.act=save"} + flags,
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
  for (const Strings& flags : {Strings{}, {"--set", "Reporter.rows=4"}, {"--show", "waits"},
                               {"--min-duration", "1ns"}}) {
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
  const Path file = list_directory(run_directory() / kCacheName, "").at(0);
  const auto size = static_cast<int64_t>(file_size(file));
  for (const int64_t offset : {int64_t{0}, int64_t{7}, size / 2, size - 17, size - 9, size - 1}) {
    CAPTURE(offset);
    flip_byte(file, offset);
    CHECK(loaded() == 0);
  }
  resize_file(file, static_cast<uintmax_t>(size) - 1);
  CHECK(loaded() == 0);
  if (geteuid() == 0) {
    REQUIRE(chown(file.c_str(), 1, 1) == 0);
    CHECK(loaded() == 0);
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

TEST_CASE_FIXTURE(Cached, "cache: there is none if a plugin's settings hold a secret") {
  record();
  const Strings secret{"--set", "Reporter.key=https://user:hunter2@example.org"};
  const Strings kept = cached_files(run_directory());
  CHECK(loaded(secret) == 0);
  CHECK(cached_files(run_directory()) == kept);
}

}  // namespace shim::test
