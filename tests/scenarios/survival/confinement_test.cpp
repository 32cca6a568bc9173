// Programs that give up their way to the run's folder, before their first call.
#include <sched.h>
#include <unistd.h>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct Confined : Profile {
  static constexpr int kCalls = 1'000'000;

  static Strings confined_by(const char* way) {
    return {fixture("survival/manners"), way, std::to_string(kCalls)};
  }

  void check_whole(const Strings& program, const Strings& flags = {}) {
    succeed(flags, program);
    CHECK(calls("sample_add") == kCalls);
    CHECK(trust("lost_events") == 0);
    CHECK_MESSAGE(warnings().empty(), warnings());
  }
};

}  // namespace

TEST_CASE_FIXTURE(Confined, "confined: a program under Landlock is recorded whole") {
  if (run(confined_by("landlock")).wait_status != 0) {
    skip("Landlock is absent, or older than Linux 6.2");
    return;
  }
  check_whole(confined_by("landlock"));
  // The launcher's pages that were not used are gone.
  CHECK(std::filesystem::file_size(captures().at(0)) < kCalls * 8 + (3 << 19));
  check_whole(confined_by("landlock"), {"--keep-last", "4M"});

  // With that scheduling, the launcher gets no further until the program waits for it.
  if (shell("chrt -f 1 true").wait_status == 0) {
    const Outcome outcome = shell(
        format("chrt -f 1 taskset -c {} shim_ctl run -o first --adapter {} -- {} landlock 200000",
               sched_getcpu(), fixture("libshim_sample.so"), fixture("survival/manners")));
    CHECK_HAS(outcome.err, "200,000 calls recorded in 1 process; 0 lost");
  }
}

TEST_CASE_FIXTURE(Confined, "confined: after chroot too, and nothing is made under the new root") {
  if (shell("mkdir jail; unshare -r true").wait_status != 0) {
    skip("mounting is not allowed");
    return;
  }
  check_whole(Strings{"unshare", "-r"} + confined_by("chroot"));
  CHECK(std::filesystem::is_empty(*this / "jail"));
}

TEST_CASE_FIXTURE(Confined, "confined: so is a program that becomes another user") {
  if (geteuid() != 0) {
    skip("only root can become another user");
    return;
  }
  check_whole(confined_by("setuid"));
}

}  // namespace shim::test
