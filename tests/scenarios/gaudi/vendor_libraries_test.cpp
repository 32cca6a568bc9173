// Stand-ins that bear the names of the vendor's libraries. Their signatures are not the reference
// library's.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct VendorLibraries : Profile {
  VendorLibraries() {
    write("thunk.c", R"(int hlthunk_open_original(int type) { return type + 1; }
      int hlthunk_open(int type) { return hlthunk_open_original(type); })");
    write("scal.c", R"(int hlthunk_open(int);
      int scal_init(void) { return hlthunk_open(1); })");
    write("hcl.c", R"(int hcclAllReduce_impl(int count) { return 2 * count; }
      int hcclGetVersion(void) { return 7; })");
    write("synapse.c", R"(int scal_init(void), hcclAllReduce_impl(int);
      int synInitialize(void) { return scal_init(); }
      int hcclAllReduce(int count) { return hcclAllReduce_impl(count); }
      double synLaunch(double scale, long a, long b, long c, long d, long e, long f, long g, long h) {
        return scale * (a + b + c + d + e + f + g + h); }
      int synProfilerStart(void) { return 18; })");
    write("program.c", R"(#include <stdio.h>
      int synInitialize(void), hcclAllReduce(int), hcclGetVersion(void), synProfilerStart(void);
      double synLaunch(double, long, long, long, long, long, long, long, long);
      int main(void) {
        printf("%d %d %d %d", synInitialize(), hcclAllReduce(4), hcclGetVersion(), synProfilerStart());
        for (int step = 0; step < 3; ++step) printf(" %g", synLaunch(step + 0.5, 1, 2, 3, 4, 5, 6, 7, 8));
      })");
    const Outcome built = shell(R"(set -e; mkdir vendor
      make() { cc -g -shared -fPIC -Lvendor -Wl,-soname,"$1" -o "vendor/$1" "${@:2}"; }
      make libhl-thunk.so thunk.c; make libscal.so scal.c -lhl-thunk; make libhcl.so hcl.c
      make libSynapse.so synapse.c -lscal -lhcl
      cc program.c -Lvendor -Wl,-rpath-link,vendor -lSynapse -lhcl -o program)");
    REQUIRE_MESSAGE(built.wait_status == 0, built.err);
  }

  // As "api name calls".
  Strings timed(const Strings& flags) {
    const Outcome outcome = succeed(flags, {"./program"}, {"LD_LIBRARY_PATH=vendor"});
    CHECK(outcome.out == "2 8 7 18 18 54 90");
    CHECK_LACKS(outcome.err, "warning");
    CHECK_LACKS(outcome.err, "unseen");
    Strings rows;
    const Json whole = report();
    for (const Json& row : whole["functions"].items()) {
      if (row["api"].string() != "posix") {
        rows.push_back(
            format("{} {} {}", row["api"].string(), row["name"].string(), row["calls"].integer()));
      }
    }
    std::ranges::sort(rows);
    return rows;
  }
};

}  // namespace

TEST_CASE_FIXTURE(VendorLibraries, "the vendor's libraries are timed by default, with no header") {
  const Strings all{"hccl hcclAllReduce 1",      "hccl hcclGetVersion 1",
                    "hlthunk hlthunk_open 1",    "scal scal_init 1",
                    "synapse synInitialize 1",   "synapse synLaunch 3",
                    "synapse synProfilerStart 1"};
  CHECK(timed({}) == all);
  CHECK(events("hlthunk_open").at(0).depth == 2);
  // Its hooks are typed by the reference library's header.
  CHECK(timed({"-p", "HwTrace,HostProfiler"}) == all);
  CHECK(timed({"--api", "scal"}) == Strings{"scal scal_init 1"});
}

TEST_CASE_FIXTURE(VendorLibraries, "--host-api switches each of the vendor's libraries") {
  for (const std::string api : {"synapse", "hccl", "hlthunk", "scal"}) {
    CAPTURE(api);
    REQUIRE(run({built("bin/hl-prof-config"), "-e", "off", "--host-api", api}).wait_status == 0);
    const Strings rows = timed({"-c", ".habana/prof_config.json"});
    CHECK(!rows.empty());
    CHECK(lines_with(join(rows, "\n"), api + " ") == rows);
  }
}

}  // namespace shim::test
