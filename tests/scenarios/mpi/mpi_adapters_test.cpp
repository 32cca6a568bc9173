// The MPI adapters: which calls they see, from which languages, and beside which tools.
#include <algorithm>

#include "support/mpi_run.hpp"
#include "support/same_report.hpp"

namespace shim::test {
namespace {

constexpr const char* kRingCalls =
    "Allreduce=1 Comm_rank=1 Comm_size=1 Finalize=1 Init=1 Irecv=10 Send=10 Wait=10";

std::string fixture_source(const char* name) { return source("tests/fixtures/mpi") / name; }

}  // namespace

TEST_CASE_FIXTURE(MpiRun, "MPI: the library's name picks the adapter, and both are the API mpi") {
  const std::vector<Mpi> mpis = installed_mpis();
  for (const Mpi& mpi : mpis) {
    CAPTURE(mpi.name);
    CHECK(launch(mpi, 3, {mpi.program("ring")}, {"--api", "mpi"}).out == "sum 3\n");
    for (int rank = 0; rank < 3; ++rank) {
      CHECK(calls_of_rank(rank) == kRingCalls);
    }
    CHECK(function("MPI_Send")["bytes"].integer() == 12000);
    CHECK(function("MPI_Wait")["bytes"].integer() == 12000);
    CHECK(warnings().empty());
    CHECK(ctl({"chain", "--api", "mpi", "--json"}).json()["apis"].strings() == Strings{"mpi"});
    CHECK_HAS(join(lines_with(ctl({"doctor"}).out, "found mpi"), "\n"), "libshim_mpi_" + mpi.name);
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: each Fortran binding counts once, and its sentinels work") {
  for (const Mpi& mpi : installed_mpis()) {
    for (const char* binding : {"77", "90", "8"}) {
      CAPTURE(mpi.name);
      CAPTURE(std::string(binding));
      const Outcome built = run({"mpif90." + mpi.name, "-w", "-fallow-argument-mismatch",
                                 format("-DBINDING={}", binding), fixture_source("languages.F90"),
                                 "-o", "languages"});
      REQUIRE_MESSAGE(built.wait_status == 0, built.err);
      CHECK(launch(mpi, 2, {"./languages"}).out == "total 41\n");
      CHECK(calls_of_rank(0) ==
            "Allreduce=1 Alltoallw=1 Bcast=1 Cart_coords=1 Cart_create=1 Cart_rank=1 Comm_rank=1 "
            "Comm_size=1 Finalize=1 Gatherv=1 Init=1 Irecv=1 Isend=1 Type_commit=1 "
            "Type_contiguous=1 Type_free=1 Type_size=1 Waitall=1");
      CHECK(arrows() == Strings{"0>1 24", "1>0 24"});
    }
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: mpi4py counts once, though Python loads the library privately") {
  write("script.py", R"(from mpi4py import MPI
world = MPI.COMM_WORLD
for _ in range(5):
    world.Send(bytes(64), 1) if world.rank == 0 else world.Recv(bytearray(64), MPI.ANY_SOURCE)
world.send("text", 0) if world.rank == 1 else print(world.recv())
)");
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    CHECK(launch(mpi, 2, {"/usr/bin/python3", "script.py"}).out == "text\n");
    CHECK(calls("MPI_Send") == 6);
    CHECK(calls("MPI_Recv") == 5);
    CHECK(calls("MPI_Mrecv") == 1);
    CHECK(calls("MPI_Finalize") == 2);
    const Strings found = arrows();
    REQUIRE(found.size() == 6);
    CHECK(std::count(found.begin(), found.end(), "0>1 64") == 5);
    CHECK(found.back().starts_with("1>0 "));
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: another PMPI tool, linked or preloaded, still sees its calls") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    REQUIRE(shell(format("mpicc.{0} -shared -fPIC {1} -o tool.so && mpicc.{0} {1} {2} -o linked",
                         mpi.name, fixture_source("send_counter.c"), fixture_source("ring.c")))
                .wait_status == 0);
    for (const Strings& program :
         {Strings{"./linked"},
          {"sh", "-c", "LD_PRELOAD=./tool.so:$LD_PRELOAD exec $0", mpi.program("ring")}}) {
      CHECK(lines_with(launch(mpi, 2, program).out, "the tool saw 10 sends").size() == 2);
      CHECK(calls_of_rank(1) == kRingCalls);
    }
  }
}

TEST_CASE_FIXTURE(MpiRun,
                  "MPI: files and windows have bytes, and the library's own calls are left out") {
  for (const Mpi& mpi : installed_mpis()) {
    // Open MPI has two implementations of files, and loads ROMIO as a component.
    for (const char* io :
         mpi.name == "openmpi" ? std::vector{"ompio", "^ompio"} : std::vector{""}) {
      CAPTURE(mpi.name + io);
      launch(
          mpi, 3,
          {"env", format("OMPI_MCA_io={}", io), "OMPI_MCA_osc=sm", mpi.program("tour"), "files"});
      CHECK(calls_of_rank(0) ==
            "Barrier=1 Comm_rank=1 Fetch_and_op=1 File_close=1 File_open=1 File_read_at=1 "
            "File_sync=1 "
            "File_write_at_all=1 Finalize=1 Init=1 Put=2 Win_allocate=1 Win_fence=2 Win_free=1");
      for (const auto& [name, bytes] : {std::pair("MPI_File_write_at_all", 400),
                                        {"MPI_File_read_at", 200},
                                        {"MPI_Put", 40},
                                        {"MPI_Fetch_and_op", 4}}) {
        CHECK(function(name)["bytes"].integer() == 3 * bytes);
      }
      const std::string table = ctl({"export", "out", "--format", "csv", "-o", "-"}).out;
      for (const char* row :
           {"MPI_File_read_at,io", "MPI_Put,communication", "MPI_Win_fence,sync"}) {
        CHECK(!lines_with(table, row).empty());
      }
    }
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: a callback's calls count, and a forked child has no rank") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 3, {mpi.program("tour"), "callback"});
    REQUIRE(calls("MPI_Barrier") == 3);
    CHECK(events("MPI_Barrier")[0].depth == 1);
    CHECK(parts().size() == 3);
    const RunReader run = open_input(*this / "out");
    CHECK(run.tables().processes().at(events("in the child").at(0).process).rank == -1);
    CHECK(run.tables().processes().at(events("MPI_Barrier")[0].process).rank_count == 3);
  }
}

TEST_CASE_FIXTURE(MpiRun,
                  "MPI: a typed hook runs under its own MPI, and is refused under the other") {
  const std::vector<Mpi> mpis = installed_mpis();
  for (const Mpi& mpi : mpis.size() == 2 ? mpis : std::vector<Mpi>()) {
    const Outcome outcome =
        launch(mpi, 1, {mpi.program("ring")}, {"-p", fixture("mpi/libtag_printer.so")});
    CHECK(lines_with(outcome.err, "sends tag 9").size() == (mpi.name == "mpich" ? 1 : 0));
    CHECK_WHETHER_HAS(outcome.err, "built for another signature of MPI_Send", mpi.name != "mpich");
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: a test that completes nothing takes one word") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    // A call that yields its CPU on a busy machine is too long for one word.
    launch(mpi, 1, {"env", "OMPI_MCA_mpi_yield_when_idle=0", mpi.program("tour"), "poll"},
           {"--api", "mpi"});
    CHECK(calls("MPI_Testany") == 100000);
    CHECK(parts().size() == 2);  // the receive is posted and withdrawn
    REQUIRE(captures().size() == 1);
    CHECK(std::filesystem::file_size(captures()[0]) < 100000 * 12);
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: hpcc passes its own checks, and all its messages are matched") {
  const Path example = "/usr/share/doc/hpcc/examples/_hpccinf.txt";
  if (!is_present(example)) {
    skip("there is no hpcc");
    return;
  }
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    shell(format("sed -e 's/^1000 /200 /' -e 's/^2\\( *Ps\\)/1\\1/' {} > hpccinf.txt",
                 example.string()));
    launch(mpi, 2, {"hpcc"});
    const std::string results = read_text(*this / "hpccoutf.txt");
    CHECK_HAS(results, "Success=1");
    CHECK_LACKS(results, "FAILED");
    const Strings found = arrows();
    CHECK(found.size() > 1000);
    CHECK(!contains(found, "unmatched"));
    // Its polls are read in groups, and each rank by itself. A filter gets every call singly.
    const auto job_of = [this](const Strings& flags) {
      return ctl(Strings{"report", "out", "--json", "--all"} + flags, {"SHIM_CACHE=off"})
          .json()["mpi"]["jobs"]
          .items()
          .at(0);
    };
    check_same(to_json(job_of({"--cores", "3"})),
               to_json(job_of({"--cores", "1", "--from", "0s"})));
  }
}

}  // namespace shim::test
