// shim_ctl attach
#include "scenarios/attach/attached.hpp"

namespace shim::test {
namespace {

TEST_CASE_FIXTURE(Attached, "attach: it records its own stretch, and leaves the program bare") {
  for (const char* kind : {"alone", "threaded"}) {
    if (!may_trace()) {
      return;
    }
    CHECK(play(format(R"(rm -rf out; start $PROGRAM obey {}; order call 7; order burn 300
        attach; order call 25; order fork; order spawn; order look; echo $answer; detach
        order call 9; order look; echo $answer; finish)",
                      kind)) == "wrapped\nbare\n");
    CHECK(calls("sample_add") == 25);
    CHECK(warnings().empty());
    CHECK(trust("lost_events") == 0);
    const Json whole = report();
    REQUIRE(whole["processes"].items().size() == 1);
    CHECK(whole["processes"].items()[0]["cpu_ns"].integer() > 0);
    CHECK(whole["processes"].items()[0]["cpu_ns"].integer() < 250'000'000);
    CHECK_HAS(to_json(whole["trust"]["unseen"]), "began before the attach");
    CHECK_HAS(read_text(*this / "told"), "was left running");
  }
}

TEST_CASE_FIXTURE(Attached, "attach: a plugin that waits for its API is loaded, then or later") {
  for (const char* preload : {"", "$FIXTURES/libsample.so"}) {
    if (!may_trace()) {
      return;
    }
    CHECK(play(format(R"(start env LD_PRELOAD={} $PROGRAM obey threaded
        for count in 3 4; do
          attach -p L=$FIXTURES/liblatecomer.so,HostProfiler; order call $count; detach
          grep -o 'L: .* without state' told
        done; finish)",
                      preload)) == "L: 3 calls, 0 without state\nL: 4 calls, 0 without state\n");
  }
}

TEST_CASE_FIXTURE(Attached, "attach: a later one brings another chain, or a rebuilt plugin") {
  if (!may_trace()) {
    return;
  }
  play(R"(start $PROGRAM obey
      log() { attach -p $1 --api posix --set A.functions=sample_add "${@:2}"; order call 1; detach; }
      cp $FIXTURES/../../lib/shim/plugins/libcall_logger.so mine.so
      both="--set B.functions=sample_add --set A.file=$PWD/log --set B.file=$PWD/log"
      log A=./mine.so,B=CallLogger $both
      rm mine.so; cp $FIXTURES/../../lib/shim/plugins/libhost_profiler.so mine.so
      rm -rf out; log A=./mine.so; finish)");
  CHECK(lines_with(read_text(*this / "log"), "sample_add").size() == 2);
  CHECK(calls("sample_add") == 1);
}

TEST_CASE_FIXTURE(Attached, "attach: no system call returns early, and no register changes") {
  if (!may_trace()) {
    return;
  }
  for (const char* mode : {"wait epoll_wait", "wait nanosleep", "wait poll", "wait sigtimedwait",
                           "wait recv", "write", "compute"}) {
    INFO(mode);
    play(format("start $PROGRAM {}; visit -t totals; visit -t totals; finish", mode));
  }
}

TEST_CASE_FIXTURE(Attached, "attach: a program that only allocates and loads does not grow") {
  if (!may_trace()) {
    return;
  }
  play(R"(for threads in 1 3; do
        start $PROGRAM churn $threads
        for round in 1 2 3 4; do visit -p Sampler,HostProfiler; done
        finish
      done)");
  const Strings counts = split(play(R"(start $PROGRAM obey threaded
      round() { attach -p Sampler,LeakChecker,HostProfiler; order burn 20; order call 3; detach; }
      round; round; round; echo $(holdings); round; round; round; echo $(holdings); finish)"),
                               '\n');
  REQUIRE(counts.size() == 2);
  const Strings before = split(counts[0], ' ');
  const Strings after = split(counts[1], ' ');
  CHECK(std::stoi(after[0]) <= std::stoi(before[0]) + 4);  // neighbours merge, or do not
  CHECK(after[1] == before[1]);
  CHECK(after[2] == before[2]);
}

TEST_CASE_FIXTURE(Attached, "attach: threads that were there are sampled") {
  if (!may_trace()) {
    return;
  }
  CHECK(play(R"(start $PROGRAM obey threaded; visit -p Sampler; rm -rf out
      attach -p Sampler; order burn 300; detach; order look; echo $answer; finish)") == "bare\n");
  CHECK(trust("samples") > 10);
  CHECK_HAS(to_json(report()["samples"]["functions"].items().at(0)), "burn");
}

TEST_CASE_FIXTURE(Attached, "attach: children and a job, both those there and those to come") {
  if (!may_trace()) {
    return;
  }
  play(R"(start $PROGRAM obey; attach --children; order call 1; order fork; order spawn; detach
      order spawn; finish)");
  CHECK(calls("sample_add") == 1101);
  play(R"(rm -rf out; export PMIX_NAMESPACE=test$$ OMPI_COMM_WORLD_SIZE=2
      PMIX_RANK=1 $PROGRAM wait poll >other & until test -s other; do sleep 0.01; done
      PMIX_RANK=0 start $PROGRAM obey; unset PMIX_NAMESPACE; visit --job; finish)");
  const Json whole = report();
  REQUIRE(whole["processes"].items().size() == 2);
  CHECK(whole["processes"].items()[0]["rank"].integer() +
            whole["processes"].items()[1]["rank"].integer() ==
        1);
}

TEST_CASE_FIXTURE(Attached, "attach: its duration counts from the end of a delay in the settings") {
  if (!may_trace()) {
    return;
  }
  play(R"(start $PROGRAM obey
      shim_ctl attach $pid -o out --set GeneralSettings.window.delay_s=0.6 --duration 500ms; finish)");
  CHECK(report()["trust"]["windows"].items().size() == 1);
  CHECK_HAS(shell("shim_ctl attach $$ --duration 0").err, "nothing can be recorded in no time");
}

TEST_CASE_FIXTURE(Attached, "attach: it ends with the program, or when shim_ctl is killed") {
  if (!may_trace()) {
    return;
  }
  play("start $PROGRAM obey; attach; order call 4; echo exit 3 >&8; wait $ctl");
  CHECK(calls("sample_add") == 4);
  CHECK(report()["trust"]["exit"]["status"].integer() == 3);
  play(R"(start $PROGRAM obey; attach; kill -KILL $ctl
      until order look; test $answer = bare; do sleep 0.01; done; finish)");
  play(R"(rm -rf out; start $PROGRAM obey; attach; keeper=$(cat /proc/$ctl/task/*/children)
      kill -STOP $keeper; kill -KILL $ctl $keeper; sleep 0.2; order call 100000
      shim_ctl attach $pid -o later --duration 1ms --quiet
      order look; test $answer = bare; finish)");
  CHECK(calls("sample_add") < 50'000);
  CHECK_HAS(warnings(), "killed before it could detach");
}

TEST_CASE_FIXTURE(Attached,
                  "attach: where it cannot, it changes nothing and says what would help") {
  if (!may_trace()) {
    return;
  }
  const std::string told = play(R"sh(start $PROGRAM obey; before=$(cat /proc/$pid/maps)
      kill -STOP $pid; until grep -q 'State:.T' /proc/$pid/status; do sleep 0.01; done
      refused $pid; kill -CONT $pid
      order filter; refused $pid; test "$before" = "$(cat /proc/$pid/maps)"
      attach --despite-seccomp; refused $pid --despite-seccomp; detach; finish; refused $pid
      start ${PROGRAM}_static obey; refused $pid; finish
      start shim_ctl run -o ran -- $PROGRAM obey
      for child in $(cat /proc/$pid/task/*/children); do
        if grep -q attachee /proc/$child/comm; then refused $child; fi
      done
      exec 8>&-; wait $pid; ls refused)sh");
  for (const char* part : {"kill -CONT", "--despite-seccomp", "has it already", "no such process",
                           "statically linked", "runs under Shim already"}) {
    CHECK_HAS(told, part);
  }
  CHECK(lines_with(told, "status 125").size() == 6);
  CHECK(told.ends_with("status 125\n"));
}

}  // namespace
}  // namespace shim::test
