// The scheme keys format, enables, sets, no_effect and needs_api, and paths.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Links : Sandbox {
  // The values are on line 2. `others` are further entries, each after a comma.
  void configure(const std::string& values, const std::string& others = "") const {
    write("c.json", format(R"({{"Plugins": [{{"name": "Linked", "lib": "{}", "enable": true,
                           "values": {{{}}}}}, {{"name": "HostProfiler", "enable": true}}{}]}})",
                           fixture("liblinked.so"), values, others));
  }

  // The settings of each enabled instance, in order.
  Json chain(const Strings& flags = {}) const {
    const Json document = ctl(Strings{"chain", "--json", "-c", "c.json"} + flags).json();
    Json settings;
    for (const Json& entry : document["chain"].items()) {
      settings.member(entry["name"].string()) = entry["settings"];
    }
    return settings;
  }

  Outcome validate() const { return ctl({"validate", "--strict", "c.json"}); }
};

}  // namespace

TEST_CASE_FIXTURE(Links, "a string's format is checked wherever a value comes from") {
  configure(R"("launches": {"value": "3-1"}, "buffer": "0", "width": "wide")");
  const Outcome outcome = validate();
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "c.json:2: error: Plugins[0].values.launches.value: the range '3-1' is");
  CHECK_HAS(outcome.err, "c.json:2: error: Plugins[0].values.buffer: expected a size in bytes");
  CHECK_HAS(outcome.err, "values.width: expected an integer");

  configure(R"("launches": "1-3,5-", "buffer": "0x200000000")");
  CHECK(validate().err == "");
  CHECK_HAS(ctl({"chain", "-c", "c.json", "--set", "Linked.launches=x"}).err,
            "--set: error: Linked.launches: expected ranges");
  CHECK_HAS(ctl({"config", "-c", "c.json", "set", "Linked.buffer=1k"}).err, "expected a size");

  write("s.json", R"({"scheme": 1, "name": "S", "version": "1", "description": "", "fields": [
    {"id": "a", "type": "string", "format": "ranges", "default": "", "sets": ["Other"]}]})");
  const Outcome built = ctl({"embed-scheme", "s.json", "-o", "s.c"});
  CHECK_HAS(built.err, "s.json:2: error: a.default: expected ranges");
  CHECK_HAS(built.err, "a.sets: expected NAME.field.path, found 'Other'");
}

TEST_CASE_FIXTURE(Links, "a changed value goes to each enabled instance that has none of its own") {
  const std::string loggers = R"(, {"name": "A", "lib": "libcall_logger.so", "enable": true},
      {"name": "B", "lib": "libcall_logger.so", "enable": true, "values": {"max_string": 96}})";
  configure("", loggers);
  CHECK(chain()["A"]["max_string"] == Json(96));
  configure(R"("width": 20)", loggers);
  CHECK(chain()["A"]["max_string"] == Json(20));
  CHECK(chain()["B"]["max_string"] == Json(96));
  CHECK(chain({"--set", "A.max_string=5"})["A"]["max_string"] == Json(5));
  CHECK(chain({"-p", "A,HostProfiler"})["A"]["max_string"] == Json(96));

  configure(R"("delay": 5)");
  CHECK(chain().keys() == Strings{"Linked", "HostProfiler", "TraceAnalyzer"});
  CHECK(validate().err == "");
}

TEST_CASE_FIXTURE(Links, "a plugin that a field enables gets the value, and its advised place") {
  configure(R"("width": 20)");
  CHECK(chain().keys() == Strings{"Linked", "CallLogger", "HostProfiler", "TraceAnalyzer"});
  CHECK(chain()["CallLogger"]["max_string"] == Json(20));
  CHECK(validate().err == "");
}

TEST_CASE_FIXTURE(Links, "a value that cannot be passed on is a warning") {
  configure(R"("width": 5000, "astray": true)");
  const Outcome outcome = ctl({"validate", "c.json"});
  CHECK(outcome.exit_code() == 0);
  CHECK_HAS(outcome.err,
            "c.json:2: warning: Plugins[0].values.width: cannot be passed on to "
            "CallLogger.max_string: expected an integer from 0 to 1024, found 5000");
  CHECK_HAS(outcome.err, "no field 'start_disable'; did you mean 'start_disabled'?");
  CHECK(chain()["CallLogger"]["max_string"] == Json(96));
}

TEST_CASE_FIXTURE(Links, "a value without effect is kept, and noted once by whatever reads it") {
  configure(R"("idle": {"left": 0})");
  CHECK(validate().err == "");
  configure(R"("idle": {"left": 1, "right": 2})");
  CHECK(chain()["Linked"]["idle.right"] == Json(2));
  const std::string preload = "LD_PRELOAD=" + built("lib/libshim.so").string();
  for (const Outcome& outcome :
       {validate(), ctl({"chain", "-c", "c.json"}), ctl({"run", "-c", "c.json", "--", "true"}),
        ctl({"config", "-c", "c.json", "enable", "Linked"}),
        run({"env", preload, "HABANA_PROF_CONFIG=c.json", "sh", "-c", "/bin/true; /bin/true"})}) {
    CHECK(outcome.exit_code() == 0);
    CHECK(lines_with(outcome.err, "note:").size() == 1);
    CHECK_HAS(outcome.err, "c.json:2: note: Linked.idle: has no effect: nothing reads it");
  }
  CHECK_HAS(ctl({"scheme", fixture("liblinked.so")}).out, "Has no effect: nothing reads it.");
}

TEST_CASE_FIXTURE(Links, "switching on an API that has no adapter is noted") {
  configure("");
  CHECK(validate().err == "");
  configure(R"("sampled": true)");
  CHECK(validate().exit_code() == 0);
  CHECK_HAS(validate().err, "note: Linked.sampled: has no effect: the adapter 'sample' is absent");
  write(".habana/adapters/libmine.so", read_text(fixture("libshim_sample.so")));
  CHECK(validate().err == "");
  CHECK_HAS(ctl({"chain", "-c", "c.json", "--api", "posix"}).err, "'sample' is not in this run");
}

TEST_CASE_FIXTURE(Links, "a user's adapter wins over the shipped one of its name") {
  write("mine.h", "int synInitialize(void);\n");
  REQUIRE(ctl({"wrap", "mine.h", "--name", "synapse", "--library", "libSynapse.so", "-o",
               ".habana/adapters"})
              .exit_code() == 0);
  const Outcome outcome = ctl({"run", "-o", "out", "--", "printenv", "SHIM_PLAN"});
  CHECK_LACKS(outcome.err, "warning:");
  CHECK_HAS(outcome.out, ".habana/adapters/libshim_synapse.so");
  CHECK_LACKS(outcome.out, "lib/shim/adapters/libshim_synapse.so");
}

TEST_CASE_FIXTURE(Links, "a relative path reaches a plugin absolute") {
  configure("");
  CHECK(chain()["Linked"]["input"] == Json(""));
  configure(R"("input": "chips/mine.json")");
  CHECK(chain()["Linked"]["input"] == Json(*this / "chips/mine.json"));
}

}  // namespace shim::test
