// OTF2 traces, as otf2-print sees them.
#include "support/mpi_run.hpp"
#include "support/scripted_ranks.hpp"
#include "support/scripted_trace.hpp"

namespace shim::test {
namespace {

bool can_read_otf2() {
  const bool can = is_format_built("otf2") && is_present("/usr/bin/otf2-print");
  if (!can) {
    skip("it needs libotf2 and otf2-print");
  }
  return can;
}

// Of a trace that it finds no fault with. Ids in angle brackets and padding are left out.
std::string printed(const Sandbox& sandbox, const std::string& flags = "") {
  const Outcome outcome = sandbox.shell(
      format("set -o pipefail; otf2-print --silent -Werror trace/traces.otf2 >/dev/null &&"
             " otf2-print -Werror {} trace/traces.otf2 | sed -E 's/ <[0-9]+>//g; s/ +/ /g'",
             flags));
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(outcome.err.empty());
  CHECK_LACKS(outcome.out, "INVALID");
  return outcome.out;
}

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "an OTF2 trace has the files of more rows than one batch holds") {
  if (!can_read_otf2()) {
    return;
  }
  Strings spans;
  for (int id = 0; id < 1001; ++id) {
    spans.push_back(format(R"({{"ph":"b","name":"f","id":{},"ts":{}}})", id, id));
  }
  write("a.json", "[" + join(spans, ",") + R"(,{"ph":"i","name":"end","ts":2000}])");
  REQUIRE(ctl({"export", "a.json", "--format", "otf2", "-o", "trace"}).exit_code() == 0);
  CHECK(shell("ls trace; ls trace/traces | wc -l").out ==
        "traces\ntraces.def\ntraces.otf2\n2004\n");
  CHECK(lines_with(
            shell("for id in 0 1001; do otf2-print -Werror -L $id trace/traces.otf2; done").out,
            "ENTER")
            .size() == 2);
}

TEST_CASE_FIXTURE(ScriptedTrace, "an OTF2 trace has every kind of timed event, in order") {
  if (!can_read_otf2()) {
    return;
  }
  add_sampler();
  CHECK(write_as("otf2", "trace") == 12);
  const std::string events = printed(*this);
  CHECK(lines_with(events, "ENTER").size() == 10);
  CHECK(lines_with(events, "LEAVE").size() == 10);
  const std::string main = printed(*this, "-L 0");
  CHECK(lines_with(main, "\"outer\"") ==
        Strings{"ENTER 0 1000 Region: \"outer\"", "ENTER 0 1200 Region: \"outer\"",
                "LEAVE 0 1500 Region: \"outer\"", "LEAVE 0 2001 Region: \"outer\""});
  CHECK_HAS(main,
            format("(\"bytes\"; INT64; 10), (\"file\"; STRING; \"{}\")", valid_utf8(kOddName)));
  CHECK_HAS(main, "(\"unfinished\"; INT64; 1)");
  CHECK_HAS(events, " 1100 Region: \"gemm [simulated]\"");
  CHECK_HAS(lines_with(events, "METRIC").at(0), "(\"heap\"; DOUBLE; 0.5)");

  const std::string definitions = printed(*this, "-G");
  CHECK(lines_with(definitions, "Name: \"TPC 0\", Type: ACCELERATOR_STREAM").size() == 2);
  CHECK_HAS(definitions, "\"accel0 (Gaudi2, simulated, pid 100)\", Type: ACCELERATOR");
  CHECK(lines_with(definitions, "Class: \"node\"").size() == 2);
  CHECK_HAS(printed(*this, "-I"), "SHIM::SIMULATED");
}

TEST_CASE_FIXTURE(ScriptedTrace,
                  "OTF2's messages name their peers, in two jobs and with a rank absent") {
  if (!can_read_otf2()) {
    return;
  }
  using Ranks = ScriptedRanks;
  const shim_message broadcast = Ranks::collective(3, 3, SHIM_PATTERN_FROM_ROOT, 2);
  for (const uint32_t pid : {100, 200}) {
    process("south", pid, 2, 3);
    call("MPI_Recv", 0, 30, {.messages = {Ranks::received(1, 0, pid)}});
    call("MPI_Bcast", 40, 50, {.messages = {broadcast}});
    process("north", pid + 1, 0, 3);
    call("MPI_Isend", 10, 20, {.messages = {Ranks::sent(1, 2, pid)}});
    call("MPI_Send", 20, 25, {.messages = {Ranks::sent(2, 1)}});
    call("MPI_Ibcast", 30, 35, {.messages = {broadcast}});
    call("MPI_Waitall", 40, 60,
         {.messages = {Ranks::done(Ranks::sent(1, 2)), Ranks::done(broadcast)}});
  }
  write_as("otf2", "trace");
  const std::string events = printed(*this);
  const std::string on = "Communicator: \"communicator 0000000000000001\"";
  for (const std::string& line :
       Strings{"MPI_ISEND 0 10 Receiver: 2 (\"main\"), " + on + ", Tag: 0, Length: 100, Request: 1",
               "MPI_ISEND 3 10 Receiver: 5 (\"main\"), " + on + ", Tag: 0, Length: 200, Request: 1",
               "MPI_RECV 5 30 Sender: 3 (\"main\"), " + on + ", Tag: 0, Length: 200",
               "MPI_SEND 0 20 Receiver: 1 ", "MPI_ISEND_COMPLETE 0 60 Request: 1",
               "MPI_COLLECTIVE_BEGIN 2 40",
               "MPI_COLLECTIVE_END 2 50 Operation: BCAST, " + on + ", Root: 2 (\"main\"), Sent: 8",
               "NON_BLOCKING_COLLECTIVE_REQUEST 0 30 Request: 3",
               "NON_BLOCKING_COLLECTIVE_COMPLETE 0 60 Operation: BCAST, " + on +
                   ", Root: 2 (\"main\"), Sent: 0, Received: 8"}) {
    CHECK_HAS(events, line);
  }
  CHECK(lines_with(printed(*this, "-G"), "\"rank 1 (not recorded)\", Type: PROCESS").size() == 2);
}

TEST_CASE_FIXTURE(MpiRun, "an OTF2 trace has each message and collective of a real job") {
  if (!can_read_otf2()) {
    return;
  }
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    for (const Strings& program :
         {Strings{mpi.program("ring")}, Strings{mpi.program("tour"), "collectives"}}) {
      launch(mpi, 3, program);
      REQUIRE(ctl({"export", "out", "--format", "otf2", "-o", "trace"}).wait_status == 0);
      std::map<int, size_t> counts;
      for (const Part& part : parts()) {
        ++counts[part.message.role];
      }
      const std::string events = printed(*this);
      const auto count = [&](const char* record) { return lines_with(events, record).size(); };
      CHECK(!counts.empty());
      CHECK(count("MPI_SEND ") + count("MPI_ISEND ") == counts[SHIM_MESSAGE_SENT]);
      CHECK(count("MPI_ISEND ") == count("MPI_ISEND_COMPLETE "));
      CHECK(count("MPI_RECV ") == counts[SHIM_MESSAGE_RECEIVED]);
      CHECK(count("COLLECTIVE_END ") + count("COLLECTIVE_REQUEST ") ==
            counts[SHIM_MESSAGE_COLLECTIVE]);
      CHECK(count("COLLECTIVE_COMPLETE ") == counts[SHIM_MESSAGE_COLLECTIVE_DONE]);
    }
  }
}

}  // namespace shim::test
