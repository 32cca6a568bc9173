// Adapters that a runtime loads as its tool.
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Tool : Profile {
  Strings flags{"--adapter", fixture("libshim_tool.so")};
  Strings program{fixture("tool_user"), "3"};
};

}  // namespace

TEST_CASE_FIXTURE(Tool, "a runtime finds its adapter through a variable") {
  CHECK_LACKS(succeed(flags, program).err, "libsample.so is here");
  CHECK(calls("work") == 6);
  CHECK(calls("job 2") == 2);
  CHECK(events("work").at(0).track == "a name of more than 15 letters");
  CHECK(succeed({}, program).out == "no tool: unset\n");
}

TEST_CASE_FIXTURE(Tool, "a tool adapter needs no launcher, and does nothing in a run without it") {
  write(".habana/adapters/libshim_tool.so", read_text(fixture("libshim_tool.so")));
  const Strings preloaded{"HABANA_PROFILE=1", "LD_PRELOAD=" + built("lib/libshim.so").string()};
  CHECK_HAS(run(program, preloaded).err, "job 2");
  CHECK_HAS(ctl({"doctor"}).out, "through SAMPLE_TOOL");

  const std::string inherited = "SAMPLE_TOOL=" + fixture("libshim_tool.so");
  CHECK_HAS(succeed({"--api", "posix"}, program, {inherited}).out, "no tool");
  CHECK_HAS(run(program, {inherited}).out, "no tool");
  succeed({"--api", "default,posix"}, program);
  CHECK(calls("work") == 6);
}

TEST_CASE_FIXTURE(Tool, "a tool that the user has named stays, and Shim says so") {
  const char* message = "the API tool is not recorded, since SAMPLE_TOOL names another tool: mine";
  const Outcome outcome = succeed(flags, program, {"SAMPLE_TOOL=mine"});
  CHECK(outcome.out == "no tool: mine\n");
  CHECK(lines_with(outcome.err, message).size() == 1);
  CHECK_HAS(ctl(Strings{"doctor"} + flags, {"SAMPLE_TOOL=mine"}).out, message);

  CHECK(succeed(flags, Strings{"env", "SAMPLE_OLD_TOOL=mine"} + program).out == "no tool: unset\n");
  CHECK_HAS(warnings(), "SAMPLE_OLD_TOOL names another tool");
}

TEST_CASE_FIXTURE(Tool, "an adapter is told of its library, and leaves its functions alone") {
  CHECK_HAS(succeed(flags, {fixture("loader"), fixture("libsample.so")}).err,
            "libsample.so is here");
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(Tool, "names past the limit are counted together") {
  CHECK_HAS(succeed(flags, {fixture("tool_user"), "16390"}).err, "more than 16384 names");
  CHECK(events("(other names)").size() == 12);
  CHECK(events("job 16383").size() == 2);
}

}  // namespace shim::test
