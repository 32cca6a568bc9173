// shim_ctl run --quiet
#include "support/profile.hpp"

namespace shim::test {
namespace {

TEST_CASE("quiet: only the program is heard, and the run is stored") {
  Profile box;
  const Strings flags = chain_of_probes({"refuse"}) + Strings{"--set", "CallLogger.functions=x"};
  const Strings program{"bash", "-c", "cat /dev/null; echo out; echo err >&2; exit 3"};
  const Outcome quiet = box.profile(flags + Strings{"--quiet"}, program);
  CHECK(quiet.exit_code() == 3);
  CHECK(quiet.out == "out\n");
  CHECK(quiet.err == "err\n");
  CHECK_HAS(read_text(box.run_directory() / "summary.txt"), "open");
  CHECK_HAS(read_text(box.run_directory() / "messages.txt"), "A is disabled");
  const Outcome loud = box.profile(flags, program);
  CHECK_HAS(loud.err, "A is disabled");
  CHECK_HAS(loud.err, "CallLogger is not enabled");
  CHECK(box.succeed(chain_of_probes({"crash-later"}) + Strings{"--quiet"}, {"true"}).err == "");
}

TEST_CASE("quiet: it tells why the program did not start, or a required plugin failed") {
  Profile box;
  CHECK_HAS(box.profile({"--quiet"}, {"./absent"}).err, "cannot run ./absent");
  CHECK_HAS(box.profile({"--quiet", "-p", "Absent"}, {"true"}).err, "no plugin named 'Absent'");
  box.write("c.json", format(R"({{"Plugins": [{{"name": "Guard", "lib": "{}", "enable": true,
    "required": true, "values": {{"act": "refuse"}}}}]}})",
                             fixture("libprobe.so")));
  const Outcome outcome = box.profile({"--quiet", "-c", "c.json"}, {"true"});
  CHECK(outcome.exit_code() == 125);
  CHECK_HAS(outcome.err, "required plugin Guard failed: it does not like its settings");
  CHECK_LACKS(outcome.err, "Run:");
}

}  // namespace
}  // namespace shim::test
