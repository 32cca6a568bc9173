// Each way in which a call can reach the chain.
#include <algorithm>

#include "formats/input.hpp"
#include "support/profile.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Profile, "lazy, bound and non-PIE callers are each counted once") {
  for (const char* program : {"calls", "calls_bound_now", "calls_fixed"}) {
    CAPTURE(program);
    succeed({}, {fixture(program), "kinds"});
    const Json document = report();
    CHECK(document["functions"].items().size() == 9);
    for (const Json& row : document["functions"].items()) {
      CHECK_MESSAGE(row["calls"] == Json(1), row["name"].string());
    }
  }
}

TEST_CASE_FIXTURE(Profile,
                  "a probe finds no absent library, and a private one is seen at each load") {
  const Strings program{fixture("loader"), fixture("libsample.so")};
  CHECK(run(program).out == "0 0 0 1 0 2 0");
  CHECK(succeed({}, program).out == "0 0 0 1 0 2 0");
  CHECK(calls("sample_add") == 2);
}

TEST_CASE_FIXTURE(Profile, "a runtime's callbacks nest, and an exit closes what is open inside") {
  CHECK_HAS(succeed({"-t", "log"}, {fixture("sources"), "callbacks"}).err,
            "outer(left=4, right=5) = 9");
  const std::vector<Event> inner = events("inner");
  REQUIRE(inner.size() == 2);
  CHECK(inner[0].depth == 1);
  CHECK_FALSE(inner[0].is_unfinished);
  CHECK(inner[1].is_unfinished);
  CHECK(function("outer")["unfinished"] == Json(0));
}

TEST_CASE_FIXTURE(Profile, "a call with a place on the stack ends by its key, or is abandoned") {
  succeed({}, {fixture("sources"), "places", "3000"});
  CHECK(calls("outer") == 3000);
  CHECK(function("outer")["unfinished"] == Json(0));
  CHECK(function("outer")["child_calls"] == Json(3000));
  CHECK(function("inner")["unfinished"] == Json(2000));
}

TEST_CASE_FIXTURE(Profile, "functions past the 65,279th are told apart by their places") {
  succeed({}, {fixture("sources"), "many", "66000"});
  const Path archive = *this / "copy.hltv";
  REQUIRE(ctl({"export", run_directory(), "--name", "same", "--format", "hltv", "-o", archive})
              .wait_status == 0);
  for (const Path& input : {run_directory(), archive}) {
    std::map<uint32_t, uint32_t> calls_by_line;
    open_input(input).for_each([&](const shim_event& event) {
      if (event.name->file == std::string_view("/src/many.c")) {
        ++calls_by_line[event.name->line];
      }
      return true;
    });
    CHECK(calls_by_line.size() == 66000);
    CHECK(std::ranges::all_of(calls_by_line,
                              [](auto each) { return each.second == 1 + each.first % 2; }));
  }
}

TEST_CASE_FIXTURE(Profile, "only a source that allows it has its calls answered") {
  const Strings flags{"-p",    "FaultInjector",
                      "--set", "FaultInjector.apis=runtime",
                      "--set", "FaultInjector.fail_share=1"};
  CHECK(succeed(flags, {fixture("sources"), "callbacks", "0"}).out == "9\n");
  CHECK(succeed(flags, {fixture("sources"), "callbacks", "1"}).out == "-1\n");
}

TEST_CASE_FIXTURE(Profile, "a call seen by two sources counts once") {
  succeed({}, {fixture("sources"), "twice", "5"});
  CHECK(calls("sample_add") == 5);
}

TEST_CASE_FIXTURE(Profile, "a cooperating library loads Shim when the environment asks") {
  const Strings program{fixture("loader"), fixture("libcooperating.so")};
  write(".habana/prof_config.json",
        to_json(Json::Object{
            {"GeneralSettings",
             Json::Object{
                 {"values", Json::Object{{"outdir", "out"},
                                         {"adapters", Strings{fixture("libshim_sample.so")}}}}}}}));
  for (const Strings& off :
       {Strings{}, {"HABANA_PROFILE=0"}, {"HABANA_PROFILE=1", "HABANA_SHIM_DISABLE=1"}}) {
    CHECK(run(program, off).err.empty());
    CHECK_FALSE(is_present(*this / "out"));
  }
  const Outcome outcome = run(program, {"HABANA_PROFILE=1", "HABANA_SHIM_DISABLE=true"});
  CHECK(outcome.out == "0 0 0 1 0 2 0");
  CHECK_HAS(outcome.err, "sample_add");
  CHECK(calls("sample_add") == 2);

  succeed({}, program);
  CHECK(calls("sample_add") == 2);
}

TEST_CASE_FIXTURE(Profile,
                  "annotations do nothing without Shim, and are ranges and counters with it") {
  for (const char* program : {"sources", "sources_fixed"}) {
    CHECK(run({fixture(program), "annotate"}).wait_status == 0);
    succeed({"-t", "profile_api"}, {fixture(program), "annotate"});
    CHECK(calls("sample_add") == 6);
    CHECK(function("step")["api"] == Json("user"));
    CHECK(calls("inner \"part\"") == 3);
    CHECK(events("sample_add").at(0).depth == 2);
    CHECK(events("progress").at(2).value == 2.5);
  }
  succeed({}, {fixture("sources"), "annotate"});
  CHECK(calls("sample_add") == 7);
}

}  // namespace shim::test
