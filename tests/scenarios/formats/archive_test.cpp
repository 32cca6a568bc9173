// .hltv archives, and the files that plugins ask for.
#include "capture/reader/capture_copy.hpp"
#include "formats/export_many.hpp"
#include "support/device_run.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(DeviceRun, "an archive of a whole run holds its captures and reports the same") {
  record({}, {fixture("lives"), "fork"}, {"-p", "TraceAnalyzer"});
  ctl({"export", "out", "--format", "hltv", "-o", "a.hltv"}, with_probe());
  python("zipfile.ZipFile('a.hltv').extractall('unzipped')");
  for (const Path& capture : captures()) {
    CHECK(read_text(*this / "unzipped" / capture.filename()) == read_text(capture));
  }
  CHECK(members("a.hltv").size() == 7);
  CHECK(
      read_json(*this / "unzipped/views/trace_analyzer.json")["analyzer_metadata"].items().size() >=
      9);
  CHECK(read_json(*this / "unzipped/run.json")["simulated"].boolean());
  CHECK(ctl({"report", "a.hltv"}).out == ctl({"report", "out"}).out);

  const Outcome again =
      run({built("bin/shim_ctl"), "run", "-c", "unzipped/prof-data/config/prof_config.json", "--",
           fixture("calls"), "add", "3"},
          with_probe());
  CHECK_MESSAGE(again.wait_status == 0, again.err);
  CHECK(events("launch").size() == 3);
}

TEST_CASE_FIXTURE(DeviceRun, "a copied capture gives back calls, totals and flows exactly") {
  for (const Strings& flags : {Strings{}, Strings{"--set", "HostProfiler.mode=totals"}}) {
    record({}, {fixture("calls"), "add", "2000"}, flags);
    RunReader run = open_input(*this / "out");
    capture::CaptureCopy copy(*this / "copy.capture", run.tables().processes().front(),
                              run.start_unix_ns(), 0);
    run.for_each([&copy](const shim_event& event) {
      copy.add(event);
      return true;
    });
    CHECK(describe_events(copy.finish(), true) == describe_events(*this / "out", true));
    CHECK(ctl({"report", "copy.capture", "--json"}).json()["functions"] ==
          ctl({"report", captures().at(0), "--json"}).json()["functions"]);
  }
}

TEST_CASE_FIXTURE(DeviceRun, "each window's files hold its own events, derived ones only once") {
  const std::string told = record({"formats=hltv csv", "attachment=" + write("data/a.txt", "text")},
                                  {fixture("lives"), "fork"})
                               .err;
  CHECK_HAS(told, "\nFiles:    files/0_1.hltv (simulated)\n          files/0_1.csv (simulated)\n");
  CHECK_HAS(told, "\n          and 13 more\n");
  CHECK(list_directory(*this / "files", "").size() == 18);

  const Strings all = describe_events(*this / "out", true);
  const Strings window = describe_events(*this / "files/1_4.hltv", true);
  CHECK(std::ranges::includes(all, window));
  CHECK(lines_with(join(window, "\n"), "accel0").size() == kDeviceEvents);
  CHECK(lines_with(join(window, "\n"), "window=4").size() == kDeviceEvents);
  CHECK(lines_with(join(window, "\n"), " submit ").size() == 1);
  CHECK(read_text(open_input(*this / "files/1_4.hltv").folder().directory / "data/a.txt") ==
        "text");

  CHECK(lines_with(read_text(*this / "files/1_4.csv"), "Analyzed nodes").size() == 1);
  const Outcome again =
      ctl({"export", "files/1_4.hltv", "--format", "csv", "-o", "-"}, with_probe());
  CHECK(lines_with(again.out, "Analyzed nodes").size() == 1);
}

TEST_CASE_FIXTURE(Profile, "a file of one process among several has its calls' callers") {
  succeed({}, {"sh", "-c", R"("$0" nest 3; "$0" jump; :)", fixture("calls")});
  RunReader run = open_input(*this / "out");
  std::vector<ExportRequest> requests;
  for (const shim_process& process : run.tables().processes()) {
    requests.push_back({"folded", *this / format("{}.txt", process.index), {.process = &process}});
  }
  std::string parts;
  for (const ExportOutcome& outcome : export_many(run, requests)) {
    CHECK(outcome.failure == "");
    parts += read_text(outcome.path);
  }
  CHECK_HAS(parts, ";sample_call;sample_call;sample_call;sample_sleep");
  CHECK(parts == ctl({"export", "out", "--format", "folded", "-o", "-"}).out);
}

TEST_CASE_FIXTURE(DeviceRun, "a file takes the host, the device or both, and may be raw") {
  const auto sides = [this](int flags) {
    record({"formats=hltv", "per_window=false", format("flags={}", flags)},
           {fixture("lives"), "fork"});
    const std::string lines = join(describe_events(*this / "files/0_0.hltv"), "\n");
    return format("{} {} {}", lines_with(lines, " submit ").size(),
                  lines_with(lines, " launch ").size(),
                  contains(members("files/0_0.hltv"), "views/timeline.json"));
  };
  CHECK(sides(SHIM_FILE_HOST) == "7 0 true");
  CHECK(sides(SHIM_FILE_DEVICE) == "0 7 true");
  CHECK(sides(SHIM_FILE_HOST | SHIM_FILE_DEVICE | SHIM_FILE_RAW) == "7 7 false");
  CHECK(contains(members("files/0_0.hltv"),
                 open_input(*this / "out").source().capture_of({}).filename().native()));
}

TEST_CASE_FIXTURE(DeviceRun, "more files than descriptors are written") {
  record({}, adds(300));
  const Outcome outcome =
      shell("ulimit -n 32; shim_ctl report out --json --set 'DeviceProbe.formats=hltv json'",
            with_probe());
  CHECK(outcome.json()["written_files"].items().size() == 600);
  CHECK(read_events(*this / "files/0_300.hltv", "launch").at(0).attributes["window"] == Json(300));
}

TEST_CASE_FIXTURE(DeviceRun, "a file that cannot be written is named, and stops no other") {
  make_directories(*this / "files/0_1.csv");
  write("files/0_1.hltv", "the old one");
  const std::string told = record({"formats=csv xml hltv json", "attachment=lost"}, adds(1)).err;
  CHECK_HAS(told, "shim: cannot write files/0_1.csv: Is a directory\n");
  CHECK_HAS(told, "shim: cannot write files/0_1.xml: there is no format 'xml'");
  CHECK_HAS(told, "/lost: No such file or directory\n");
  CHECK_HAS(told, "Files:    files/0_1.json");
  CHECK(read_text(*this / "files/0_1.hltv") == "the old one");
  CHECK(list_directory(*this / "files", "").size() == 3);
  const Outcome report = ctl({"report", "out", "--json"}, with_probe());
  CHECK(report.exit_code() == 1);
  CHECK(report.json()["unwritten_files"].items().size() == 3);

  const Outcome quiet = ctl({"finish", run_directory(), "quiet"});
  CHECK(lines_with(quiet.err, "shim: cannot write") == split(quiet.err, '\n'));
  CHECK(split(quiet.err, '\n').size() == 3);
}

TEST_CASE_FIXTURE(DeviceRun, "files are written quietly while the program runs") {
  const Outcome outcome = record({"formats=hltv", "quietly=true"},
                                 {"bash", "-c", fixture("calls") + " add 1 2>&1; ls files"});
  CHECK(outcome.out.ends_with("_1.hltv\n"));
  CHECK_LACKS(outcome.out, "Files:");
}

TEST_CASE_FIXTURE(DeviceRun, "an archive that is cut short gives what it holds") {
  record({}, adds(20'000));
  ctl({"export", "out", "--format", "hltv", "-o", "good.hltv"});
  python(R"(
good = open("good.hltv", "rb").read()
capture = next(each for each in zipfile.ZipFile("good.hltv").infolist() if each.filename.endswith(".capture"))
open("half.hltv", "wb").write(good[:capture.header_offset + capture.compress_size // 2])
open("most.hltv", "wb").write(good[:-100]))");
  const auto trust = [this](const char* name) {
    return ctl({"report", name, "--json"}).json()["trust"];
  };
  const int64_t calls = trust("good.hltv")["calls"].integer();
  CHECK(trust("most.hltv")["calls"].integer() == calls);
  CHECK_HAS(to_json(trust("most.hltv")["warnings"]), "most.hltv is cut short");
  const int64_t some = trust("half.hltv")["calls"].integer();
  CHECK((some > 0 && some < calls));
}

TEST_CASE_FIXTURE(DeviceRun, "a foreign, damaged or absurd archive is refused, and none escapes") {
  record({}, adds(1));
  ctl({"export", "out", "--format", "hltv", "-o", "good.hltv"});
  python(R"(
import os, shutil, struct, tarfile
os.mkdir("scratch")
zipfile.ZipFile("vendor.hltv", "w").writestr("prof-data/bin/0.bin", "binary")
with tarfile.open("newer.hltv", "w:gz") as archive: archive.add("good.hltv")
good = open("good.hltv", "rb").read()
open("cut.hltv", "wb").write(good[:60])
with zipfile.ZipFile("huge.hltv", "w") as archive: archive.writestr("a.capture", bytes(777), zipfile.ZIP_DEFLATED)
small = open("huge.hltv", "rb").read()
for name, size in [("huge.hltv", 4 * 10**9), ("lying.hltv", 5)]:
    open(name, "wb").write(small.replace(struct.pack("<I", 777), struct.pack("<I", size)))
with zipfile.ZipFile(shutil.copy("good.hltv", "escaping.hltv"), "a") as archive:
    link = zipfile.ZipInfo("link")
    link.external_attr = 0o120777 << 16
    archive.writestr(link, os.getcwd())
    for name in ["link/escaped", "../escaped", "../../escaped", "../../../escaped", os.getcwd() + "/escaped"]:
        archive.writestr(name, "text"))");
  const auto report = [this](const char* name) {
    return ctl({"report", name}, {"TMPDIR=" + (*this / "scratch").string()});
  };
  CHECK_HAS(report("vendor.hltv").err, "vendor.hltv: the archive holds no Shim capture");
  CHECK_HAS(report("newer.hltv").err, "newer.hltv: the archive holds no Shim capture");
  CHECK_HAS(report("cut.hltv").err, "cut.hltv: the archive is damaged or cut short");
  CHECK_HAS(report("huge.hltv").err, "more than the limit of 1073741824 bytes");
  CHECK(report("lying.hltv").err.starts_with("shim: lying.hltv: "));
  CHECK(report("escaping.hltv").wait_status == 0);
  CHECK_FALSE(is_present(*this / "escaped"));
  CHECK(list_directory(*this / "scratch", "").empty());
}

}  // namespace shim::test
