// What plugins add to the profiles: spans, counters and attributes, and tables grouped by those.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Tagged : Profile {
  static std::string tagger() { return fixture("libtagger.so"); }

  Json grouped(const std::string& key, const Strings& variables = {}) const {
    const Outcome outcome = ctl({"report", "out", "--json", "--group-by", key}, variables);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.json();
  }
};

}  // namespace

TEST_CASE_FIXTURE(Tagged, "attributes reach their own call from any hook and place in the chain") {
  for (const std::string& chain :
       {tagger() + ",HostProfiler", "HostProfiler," + tagger(),
        "A=libhost_profiler.so," + tagger() + ",B=libhost_profiler.so"}) {
    for (const bool enters : {true, false}) {
      CAPTURE(chain);
      succeed({"-p", chain, "--set", format("Tagger.enters={}", enters)},
              {fixture("calls"), "nest", "3"});
      const std::vector<Event> calls = events("sample_call");
      CHECK(calls.size() == (chain.starts_with("A=") ? 6 : 3));
      for (const Event& call : calls) {
        CHECK(call.attributes["left"] == Json(3 - call.depth));
        CHECK(call.attributes["level"] == (enters ? Json(call.depth) : Json()));
        CHECK(call.attributes["entered"].string() ==
              (enters ? format("with {}", 2 - call.depth) : ""));
      }
      CHECK(events("sample_sleep").at(0).attributes.members().empty());
    }
  }
}

TEST_CASE_FIXTURE(Tagged, "attributes stay with a call that a jump leaves, and with no later one") {
  succeed({"-p", tagger() + ",HostProfiler"}, {fixture("calls"), "jump", "2"});
  CHECK(events("sample_call").at(1).attributes["entered"] == Json("with 1"));
  CHECK(events("sample_add").at(0).attributes.keys() == Strings{"left"});
}

TEST_CASE_FIXTURE(Tagged, "attributes beyond a thread's room are told of") {
  succeed({"-p", tagger() + ",HostProfiler"}, {fixture("calls"), "nest", "200"});
  CHECK_HAS(warnings(), "some calls lack attributes");
  CHECK(events("sample_call").back().attributes["left"] == Json(200));
}

TEST_CASE_FIXTURE(Tagged, "attributes are dropped where no call is recorded one by one") {
  const Strings program{fixture("calls"), "sums", "1000"};
  CHECK_LACKS(succeed({"-p", tagger()}, program).err, "attributes");
  succeed({"-p", tagger() + ",HostProfiler", "--set", "HostProfiler.mode=totals"}, program);
  CHECK(calls("sample_add") == 1000);
  CHECK_HAS(to_json(grouped("left")["trust"]["warnings"]), "recorded as totals have none");
}

TEST_CASE_FIXTURE(Tagged, "attributes group a table, which diff and check reach") {
  const auto record = [this](const char* script) {
    succeed({"-p", tagger() + ",HostProfiler"}, {"sh", "-c", script, fixture("calls")});
    return run_directory().string();
  };
  const std::string before = record("$0 nest 1");
  record("$0 nest 3; $0 nest 2; $0 nest 1");
  const Json whole = grouped("entered");
  std::map<std::string, int64_t> calls;
  for (const Json& row : whole["groups"].items()) {
    calls[row["value"].string()] = row["calls"].integer();
  }
  CHECK(calls == std::map<std::string, int64_t>{{"with 0", 3}, {"with 1", 2}, {"with 2", 1}});
  CHECK(grouped("entered", {"SHIM_CORES=3"})["groups"] == whole["groups"]);
  CHECK(grouped("left")["groups"].items().at(0)["value"] == Json("1"));
  CHECK_HAS(ctl({"report", "out", "--group-by", "enterd"}).out, "did you mean 'entered'?");
  CHECK_HAS(ctl({"diff", before, "out", "--group-by", "entered", "--all"}).out, "with 2");

  for (const int most : {2, 3}) {
    write("rules.json",
          format(R"({{"rules": [{{"metric": "groups[with 0].calls", "max": {}}}]}})", most));
    CHECK(ctl({"check", "out", "rules.json", "--group-by", "entered"}).exit_code() == 3 - most);
  }
}

TEST_CASE_FIXTURE(Tagged, "attributes rank the SQL statements of the sqlite3 shell") {
  write("sql.json",
        R"-({"rules": [{"functions": ["sqlite3_step"],
                       "texts": {"sql": "SHIM_REAL(sqlite3_sql)(arg1)"}}]})-");
  const Outcome wrapped =
      ctl({"wrap", "sqlite3.h", "--name", "sqlite", "--library", "libsqlite3.so", "--functions",
           "sqlite3_step,sqlite3_sql", "--overlay", "sql.json", "-o", "adapters", "--json"});
  REQUIRE_MESSAGE(wrapped.wait_status == 0, wrapped.err);

  // More statements than the table has rows, and the one that matters comes last.
  const std::string slow =
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1000000) select "
      "max(i) from n;";
  std::string script;
  for (int index = 0; index < 10'500; ++index) {
    script += format("select {};\n", index);
  }
  write("script.sql", script + slow + "\n");
  succeed({"--adapter", wrapped.json()["adapter"].string()},
          {"sqlite3", ":memory:", ".read script.sql"});
  const Json report = grouped("sql");
  const Json::Array& rows = report["groups"].items();
  REQUIRE(rows.size() == 10'001);
  CHECK(rows[0]["value"] == Json(slow));
  CHECK(rows[0]["calls"] == Json(2));
  int64_t sum = 0;
  for (const Json& row : rows) {
    sum += row["calls"].integer();
  }
  CHECK(sum == calls("sqlite3_step"));
}

TEST_CASE_FIXTURE(Profile, "a plugin's spans are rows of functions, and its counters a table") {
  succeed(chain_of_probes({"record", "derive"}, {"HostProfiler", "TraceAnalyzer"}) +
              Strings{"--set", "GeneralSettings.timeline.pauses=true"},
          {"sh", "-c", "$0 sums 3; $0 add 4", fixture("calls")});
  const Json whole =
      ctl({"report", "out", "--json"},
          {"HABANA_PLUGINS_LIB_PATH=" + Path(fixture("libprobe.so")).parent_path().string(),
           "SHIM_CORES=3"})
          .json();
  std::map<std::string, int64_t> spans;
  for (const Json& row : whole["functions"].items()) {
    if (row["recorder"] != Json("HostProfiler")) {
      spans[row["api"].string()] += row["calls"].integer();
    }
  }
  CHECK(spans == std::map<std::string, int64_t>{{"A", 7}, {"B", 2}});

  std::vector<double> values;
  double sum = 0;
  for (const Event& event : events()) {
    if (event.type == "counter") {
      sum += values.emplace_back(event.value);
    }
  }
  REQUIRE(whole["counters"].items().size() == 1);
  const Json& counter = whole["counters"].items()[0];
  CHECK(counter["changes"] == Json(7));
  CHECK(counter["last"].number() == values.back());
  CHECK(counter["min"].number() == std::ranges::min(values));
  CHECK(counter["max"].number() == std::ranges::max(values));
  CHECK(counter["mean"].number() == doctest::Approx(sum / 7));
}

TEST_CASE_FIXTURE(Profile,
                  "the counters of the sampler and the leak checker are in no general table") {
  for (const char* name : {"hotspots", "leaks"}) {
    succeed({"-t", name}, {"/usr/bin/python3", "-Sc", "sum(range(5000000))"});
    CHECK(std::ranges::count(events(), "counter", &Event::type) > 0);
    CHECK_FALSE(report().has("counters"));
  }
}

}  // namespace shim::test
