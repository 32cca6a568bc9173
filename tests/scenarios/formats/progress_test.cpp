// Long work shows progress on a terminal, and nowhere else.
#include "support/profile.hpp"

namespace shim::test {
namespace {

// Nobody takes the export for a second, so the reading is long whatever the machine.
constexpr const char* kSlowExport = "shim_ctl export out --format csv -o - | (sleep 1; wc -l)";

TEST_CASE_FIXTURE(Profile, "progress: it is drawn on a terminal and then erased") {
  succeed({"--set", "GeneralSettings.timeline.max_events=0"}, {fixture("habits"), "writes"});
  const std::string screen = shell(format("script -qec '{}' /dev/null", kSlowExport)).out;
  CHECK_HAS(screen, "% Reading the run");
  CHECK(screen.rfind("\r\x1b[K") > screen.rfind("% Reading the run"));
  CHECK(shell(kSlowExport).err.empty());
}

TEST_CASE_FIXTURE(Profile, "progress: an imported trace has it too") {
  succeed({"--set", "GeneralSettings.timeline.max_events=0"}, {fixture("habits"), "writes"});
  for (const char* kind : {"json", "gaudi-csv"}) {
    ctl({"export", "out", "--format", kind, "-o", "trace"});
    CHECK_HAS(shell("script -qec 'shim_ctl export trace --format csv -o - | "
                    "(head -c 1; sleep 1; wc -l)' /dev/null")
                  .out,
              "% Reading the events");
  }
}

}  // namespace
}  // namespace shim::test
