// OpenACC, as GCC runs it on the host.
#include "support/runtimes.hpp"

namespace shim::test {
namespace {

struct OpenAcc : Runtimes {
  bool build(const std::string& compiler, const std::string& file, const std::string& text) const {
    if (!is_present(fixture("gpu_apis/acc_runtime"))) {
      skip("the build found no headers of OpenACC");
      return false;
    }
    const Outcome built = run({compiler, "-g", "-O2", "-fopenacc", "-foffload=disable",
                               write(file, text), "-o", "program"});
    REQUIRE_MESSAGE(built.wait_status == 0, built.err);
    return true;
  }

  Strings sites() const {
    Strings lines;
    const Json whole = whole_report();
    for (const Json& site : whole["call_sites"].items()) {
      lines.push_back(
          format("{} {} {}", site["name"].string(), site["at"].string(), site["calls"].integer()));
    }
    std::ranges::sort(lines);
    return lines;
  }
};

}  // namespace

TEST_CASE_FIXTURE(OpenAcc, "OpenACC constructs in C have their lines, also one within another") {
  if (!build("gcc", "acc.c", R"(#include <stdio.h>
double x[1000];
static void inner(void) {
#pragma acc update self(x)
#pragma acc parallel
  x[1] += 1;
}
void (*volatile call)(void) = inner;
int main(void) {
#pragma acc enter data copyin(x)
  for (int step = 0; step < 3; ++step) {
#pragma acc parallel loop num_gangs(step + 1) async(step) wait(1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
    for (int i = 0; i < 1000; ++i) x[i] += i;
#pragma acc update self(x) wait(1, 2, 3, 4, 5, 6)
  }
#pragma acc serial
  call();
#pragma acc exit data copyout(x)
  printf("%g %g\n", x[1], x[999]);
})")) {
    return;
  }
  const Outcome outcome = succeed({}, {"./program"});
  CHECK(outcome.out == "4 2997\n");
  CHECK_HAS(outcome.err, "acc.c:12");
  CHECK(sites() == Strings{"acc compute acc.c:12 3", "acc compute acc.c:16 1",
                           "acc compute acc.c:5 1", "acc enter data acc.c:10 1",
                           "acc exit data acc.c:18 1", "acc update acc.c:14 3"});
  CHECK(trust("unfinished_calls") == 0);
  CHECK(succeed({"--api", "posix"}, {"./program"}).out == "4 2997\n");
  CHECK(events("acc compute").empty());
  // A static program's libgomp would load whatever that names.
  CHECK_LACKS(succeed({}, {"env"}).out, "ACC_PROFLIB");
}

TEST_CASE_FIXTURE(OpenAcc, "OpenACC constructs in Fortran have their lines") {
  if (!build("gfortran", "acc.f90", R"(program sums
  real :: x(100)
  do k = 1, 5
    !$acc parallel loop
    do i = 1, 100
      x(i) = i
    end do
  end do
  print '(i0)', int(sum(x))
end program
)")) {
    return;
  }
  CHECK(succeed({}, {"./program"}).out == "5050\n");
  CHECK(sites() == Strings{"acc compute acc.f90:4 5"});
}

TEST_CASE_FIXTURE(OpenAcc,
                  "an OpenACC runtime that knows places, copies and kernels has them shown") {
  if (!is_present(fixture("gpu_apis/acc_runtime"))) {
    skip("the build found no headers of OpenACC");
    return;
  }
  succeed({}, {fixture("gpu_apis/acc_runtime")});
  CHECK(calls("acc compute saxpy.f90:12") == 1);
  CHECK(function("acc upload saxpy.f90:12")["bytes"] == Json(8000));
  CHECK(events("acc launch saxpy.f90:12").at(0).attributes["kernel"] == Json("saxpy_12_gpu"));
  CHECK(events("acc wait saxpy.f90:12").at(0).depth == 1);
}

}  // namespace shim::test
