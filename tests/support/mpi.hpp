// Launching the programs of tests/fixtures/mpi under each MPI:
//
//   for (const Mpi& mpi : installed_mpis()) {
//     CAPTURE(mpi.name);
//     succeed({}, mpi.launcher(4) + Strings{mpi.program("ring")});
//   }
#pragma once

#include "support/profile.hpp"

namespace shim::test {

struct Mpi {
  std::string name;  // "openmpi" or "mpich"

  // One that add_mpi_fixture has built.
  std::string program(const std::string& stem) const {
    return fixture(format("mpi/{}_{}", stem, name));
  }

  // Works as root and with more ranks than cores, on shared memory only.
  Strings launcher(int ranks) const {
    const Strings command =
        name == "openmpi"
            ? local_openmpi() +
                  split("--oversubscribe --bind-to none --mca mpi_yield_when_idle 1", ' ')
            : split(
                  "mpirun.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1"
                  " -genv UCX_TLS self,posix",
                  ' ');
    return command + Strings{"-np", std::to_string(ranks)};
  }

  // MPICH 4.2 asks its launcher to end the job, and goes on until that happens.
  bool may_return_from_abort() const {
    return name == "mpich" &&
           Sandbox().shell("pkg-config --atleast-version 4.2 mpich").exit_code() == 0;
  }

  bool is_installed() const {
    return is_present(program("ring")) && is_present("/usr/bin/mpirun." + name);
  }
};

// The test counts as skipped if one of them is absent.
inline std::vector<Mpi> installed_mpis(const Strings& names = {"openmpi", "mpich"}) {
  std::vector<Mpi> installed;
  for (const std::string& name : names) {
    if (const Mpi mpi{name}; mpi.is_installed()) {
      installed.push_back(mpi);
    } else {
      skip("there is no " + name);
    }
  }
  return installed;
}

}  // namespace shim::test
