// The waits of the API pthread.
#include <csignal>

#include "support/runtimes.hpp"

namespace shim::test {

TEST_CASE_FIXTURE(Runtimes, "lock contention is found with its line, when pthread is asked for") {
  succeed({"--api", "default,pthread"}, {program("waits"), "contend"});
  const Json document = report();
  const std::string mutex = place("waits.cpp", "contended mutex");
  CHECK(document["advice"].items().at(0)["title"] == Json("Threads wait for a lock at " + mutex));
  CHECK(row(document["locks"], "call", "pthread_rwlock_rdlock")["waits"] == Json(1));
  const std::string condition = place("waits.cpp", "// condition");
  CHECK(row(document["locks"], "name", "pthread_cond_wait " + condition)["is_lock"] == Json(false));
  CHECK_LACKS(to_json(document["advice"]), condition);
  CHECK(check(format(R"({{"metric": "locks[*lock {}].total_ns", "max": "50 ms"}})", mutex)) == 1);
  CHECK(check(format(R"({{"metric": "locks[*lock {}].total_ns", "min": "50 ms"}})", mutex)) == 0);
}

TEST_CASE_FIXTURE(Runtimes, "a lock that is free is not recorded, and errors are the same") {
  const Strings alone{program("waits"), "alone"};
  CHECK(succeed({"--api", "pthread"}, alone).out == run(alone).out);
  REQUIRE(events("pthread_mutex_lock").size() == 1);
  CHECK(events("pthread_mutex_lock")[0].attributes["error"] == Json("EDEADLK"));
  succeed({}, alone);
  CHECK(events("pthread_mutex_lock").empty());
}

TEST_CASE_FIXTURE(Runtimes, "a wait can be cancelled, and a deadlock shows its line") {
  CHECK(succeed({"--api", "pthread"}, {program("waits"), "cancel"}).out == "cancelled\n");
  CHECK(function("pthread_cond_wait")["unfinished"] == Json(1));
  CHECK(profile({"--api", "pthread"}, {program("waits"), "deadlock"}).signal() == SIGALRM);
  CHECK(row(report()["locks"], "name",
            "pthread_mutex_lock " + place("waits.cpp", "// deadlock"))["unfinished"] == Json(1));
}

}  // namespace shim::test
