// What an export does to the file or folder that it is pointed at.
#include "formats/export.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

Strings built_of(Strings formats) {
  std::erase_if(formats, [](const std::string& name) { return !is_format_built(name); });
  return formats;
}

class Outputs : public Profile {
 public:
  Outcome export_to(const std::string& format_name, const std::string& output,
                    const std::string& before = "") const {
    return shell(format("{} shim_ctl export out --format {} -o {}", before, format_name, output));
  }

  std::string listing(const std::string& path) const {
    return shell(format("find {0} | sort; find {0} -type f | sort | xargs -r cksum", path)).out;
  }

  void check_refused(const std::string& format_name, const std::string& output,
                     const std::string& cause, const std::string& before = "") const {
    const std::string earlier = listing(".");
    const Outcome outcome = export_to(format_name, output, before);
    CHECK(outcome.exit_code() > 0);
    CHECK_HAS(outcome.err, cause);
    CHECK(split(outcome.err, '\n').size() == 1);
    CHECK(listing(".") == earlier);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Outputs,
                  "exporting to a folder again leaves no stale file, and keeps the user's") {
  succeed({}, {fixture("lives"), "threads", "5"});
  for (const std::string& name : built_of({"tau", "otf2"})) {
    REQUIRE(export_to(name, "used").wait_status == 0);
  }
  write("used/profile.txt", "mine");
  const size_t files_before = split(shell("find used").out, '\n').size();
  succeed({}, {fixture("calls"), "add", "1"});
  for (const std::string& name : built_of({"tau", "otf2"})) {
    REQUIRE(export_to(name, "used/").wait_status == 0);
    REQUIRE(export_to(name, "fresh").wait_status == 0);
  }
  CHECK(read_text(*this / "used/profile.txt") == "mine");
  CHECK(split(shell("find used").out, '\n').size() < files_before);
  CHECK(shell("cd used; find . ! -name profile.txt | sort").out ==
        shell("cd fresh; find | sort").out);
}

TEST_CASE_FIXTURE(Outputs, "an export does not replace another tool's profile or trace") {
  succeed({}, {fixture("calls"), "add", "1"});
  write("theirs/profile.3.0.0", "1 templated_functions_MULTI_TIME\n");
  check_refused("tau", "theirs", "theirs/profile.3.0.0 is not from an earlier export");
  if (is_format_built("otf2")) {
    write("theirs/traces/0.evt", "theirs");
    check_refused("otf2", "theirs", "theirs/traces is not from an earlier export");
    REQUIRE(export_to("otf2", "ours").wait_status == 0);
    write("ours/traces/notes.txt", "mine");
    check_refused("otf2", "ours", "ours/traces/notes.txt is not from an earlier export");
  }
}

TEST_CASE_FIXTURE(Outputs, "a folder cannot be standard output, a file or empty") {
  succeed({}, {fixture("calls"), "add", "1"});
  write("file", "mine");
  for (const std::string& name : built_of({"tau", "otf2"})) {
    check_refused(name, "-", "is a folder, which cannot go to standard output");
    check_refused(name, "file", "cannot write file: this format is a folder, and that is a file");
    check_refused(name, "absent/a", "cannot write absent/a: No such file or directory");
    check_refused(name, "a --name nothing", "cannot write a: there are no ");
  }
}

TEST_CASE_FIXTURE(Sandbox, "an export to standard output shares a file with other commands") {
  write("a.json", R"([{"ph":"X","name":"f","ts":0,"dur":1}])");
  const std::string command = "shim_ctl export a.json --format folded -o -";
  CHECK(shell(format("(echo first; {0}; echo last) > all; {0} >> all; cat all", command)).out ==
        format("first\n{0}last\n{0}", shell(command + " | cat").out));
}

TEST_CASE_FIXTURE(Outputs, "a file format goes to a pipe, and says when the disk is full") {
  succeed({}, {fixture("calls"), "add", "3"});
  for (const char* name : {"perfetto", "sqlite", "folded"}) {
    REQUIRE(export_to(name, "a").wait_status == 0);
    CHECK(export_to(name, "- | cmp - a").wait_status == 0);
    check_refused(name, "/dev/full", "/dev/full: No space left on device");
    check_refused(name, "absent/a", "cannot write absent/a: No such file or directory");
  }
}

TEST_CASE_FIXTURE(Outputs, "an export that runs out of room leaves the earlier one") {
  const std::string no_room = "trap '' XFSZ; ulimit -f 1;";
  // The larger one needs no scratch file, but is more than libotf2 buffers.
  for (const char* count : {"100", "205000"}) {
    succeed({}, {"bash", "-c", format("{0}/calls nest 60; {0}/calls add {1}", fixture(""), count)});
    for (const std::string& name : built_of({"perfetto", "sqlite", "folded", "tau", "otf2"})) {
      CAPTURE(name);
      REQUIRE(export_to(name, name).wait_status == 0);
      check_refused(name, name, "cannot write " + name + ": ", no_room);
    }
  }
}

TEST_CASE_FIXTURE(Outputs, "an export is never named as gzipped when it is not") {
  succeed({}, {fixture("calls"), "add", "1"});
  for (const std::string& name : built_of({"perfetto", "sqlite", "hltv"})) {
    check_refused(name, "a.gz", "choose a name without .gz");
  }
}

TEST_CASE_FIXTURE(Outputs, "an export spares the run's journal, and follows a link to no file") {
  succeed({}, {fixture("calls"), "add", "1"});
  check_refused("csv", "out/*/*.journal", "is part of the input");
  REQUIRE(export_to("csv", "first", "ln -s second first; ln -s last second;").wait_status == 0);
  CHECK(shell("test -L first && test -L second && grep -c sample_add last").out == "1\n");
  CHECK_HAS(export_to("csv", "loop", "ln -s absent/../loop loop;").err,
            "Too many levels of symbolic links");
}

TEST_CASE_FIXTURE(Outputs, "a filtered export is known as such when it is read back") {
  succeed({}, {fixture("calls"), "nest", "3"});
  for (const std::string& name : built_of({"json", "gaudi-json", "hltv"})) {
    CAPTURE(name);
    REQUIRE(export_to(name, "part --name sample_call").wait_status == 0);
    CHECK_HAS(ctl({"report", "part"}).out,
              "only what passes --name sample_call; so there is no advice");
    CHECK_HAS(ctl({"report", "part", "--to", "9s"}).out,
              "--name sample_call --to 9s; so there is no advice");
    const Json late = ctl({"report", "out", "--json", "--from", "100us"}).json();
    REQUIRE(export_to(name, "late --from 100us").wait_status == 0);
    CHECK(ctl({"report", "late", "--json"}).json()["elapsed_ns"].number() ==
          doctest::Approx(late["elapsed_ns"].number()).epsilon(1e-5));
    REQUIRE(export_to(name, "whole").wait_status == 0);
    CHECK_LACKS(ctl({"report", "whole"}).out, "only what passes");
  }
}

}  // namespace shim::test
