// Values at the edge of what is accepted, and which errors an edit may leave.
#include "support/profile.hpp"

namespace shim::test {
namespace {

std::string injector_with(const std::string& values) {
  return R"({"Plugins": [{"name": "FaultInjector", "enable": true, "values": {)" + values + "}}]}";
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "an integer beyond 64 signed bits is an error wherever it is given") {
  const std::string expected =
      "expected an integer from -9223372036854775808 to 9223372036854775807, found";
  for (const std::string seed :
       {"9223372036854775808", "18446744073709551615", "1e30", "-9223372036854775809"}) {
    write("a.json", injector_with(R"("seed": {"value": )" + seed + "}"));
    for (const Strings& command : {Strings{"validate", "a.json"},
                                   {"run", "-c", "a.json", "--", "true"},
                                   {"chain", "--set", "FaultInjector.seed=" + seed},
                                   {"config", "set", "FaultInjector.seed=" + seed}}) {
      const Outcome outcome = ctl(command);
      CHECK(outcome.exit_code() != 0);
      CHECK_HAS(outcome.err, expected);
    }
  }
  write("a.json", injector_with(R"("fail_nth": 9223372036854775808)"));
  CHECK_HAS(ctl({"validate", "a.json"}).err,
            "fail_nth: expected an integer from 0 to 9223372036854775807,");
  for (const std::string seed : {"9223372036854775807", "-9223372036854775808"}) {
    write("a.json", injector_with(R"("seed": )" + seed));
    CHECK(ctl({"config", "-c", "a.json", "get", "FaultInjector.seed"}).out == seed + "\n");
  }
  CHECK_HAS(ctl({"config", "set", "FaultInjector.seed=x"}).err, "expected an integer, found");
}

TEST_CASE_FIXTURE(Sandbox, "an old error excuses no other field's or instance's, and may move") {
  const std::string text = R"({"Plugins": [
      {"name": "A", "lib": "libabsent.so", "enable": true},
      {"name": "B", "lib": "libabsent.so", "enable": false},
      {"name": "FaultInjector", "enable": true, "values": {"seed": "x"}}]})";
  write("a.json", text);
  CHECK_HAS(ctl({"config", "-c", "a.json", "enable", "B"}).err, "a.json is unchanged");
  CHECK(read_text(*this / "a.json") == text);
  CHECK(ctl({"config", "-c", "a.json", "move", "FaultInjector", "--first"}).exit_code() == 0);
  CHECK(ctl({"config", "-c", "a.json", "rename", "FaultInjector", "F"}).exit_code() == 0);

  // The editor can mend an error and make the same one elsewhere in one save.
  const auto save = [this](const std::string& old_text, const std::string& new_text) {
    const std::string file = write("b.json", old_text);
    write("request",
          to_json(Json::Object{
              {"file", file}, {"target", file}, {"text", new_text}, {"overwrite", true}}));
    return shell("shim_ctl gui-request save <request").json()["error"].string();
  };
  const std::string wrong = injector_with(R"("seed": "x")");
  CHECK_HAS(save(wrong, injector_with(R"("seed": 2, "result": "x")")),
            "FaultInjector.result: expected");
  CHECK_HAS(save(wrong, R"({"Plugins": [{"name": "FaultInjector"},
      {"name": "Other", "lib": "FaultInjector", "values": {"seed": "x"}}]})"),
            "Other.seed: expected");
  CHECK(save(wrong, injector_with(R"("result": 2, "seed": {"value": "x"})")).empty());
}

TEST_CASE_FIXTURE(Sandbox, "hl-prof-config stores selections of counters, with a note") {
  const auto configure = [this](const std::string& flags) {
    return shell("hl-prof-config -e on " + flags);
  };
  const auto get = [this](const std::string& field) {
    return ctl({"config", "get", "HwTrace.generalOptions." + field}).out;
  };
  CHECK_HAS(configure("--tpc_spmu on").err, "tpcSpmu: has no effect");
  const Outcome outcome = configure("--tpc_spmu '[[3,5,9][128,on]]'");
  CHECK(outcome.exit_code() == 0);
  CHECK(lines_with(outcome.err, "has no effect").size() == 1);
  CHECK(get("counterSelections.tpc_spmu") == "[[3,5,9][128,on]]\n");
  CHECK(get("tpcSpmu") == "false\n");
  CHECK_LACKS(configure("--tpc_spmu off").err, "has no effect");
  CHECK(get("counterSelections.tpc_spmu") == "\n");

  for (const std::string flag : {"mme_sbte_spmu", "mme_acc_spmu", "tpc_bmon", "mme_sbte_bmon",
                                 "mme_acc_bmon", "edma_bmon"}) {
    CHECK_HAS(configure("--" + flag + " '[[0][bw][64,32][]]'").err, "has no effect");
    CHECK(get("counterSelections." + flag) == "[[0][bw][64,32][]]\n");
  }
  for (const std::string wrong : {"[[3,5][128,on]", "[3][4]", "3", "]"}) {
    CHECK_HAS(configure("--tpc_spmu '" + wrong + "'").err, "expected on, off or a selection");
  }
}

}  // namespace shim::test
