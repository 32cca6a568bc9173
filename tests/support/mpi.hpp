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

  // Works as root and with more ranks than cores, on shared memory and loopback only.
  Strings launcher(int ranks) const {
    const char* command =
        name == "openmpi"
            ? "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
              " --mca mpi_yield_when_idle 1 --mca plm isolated --mca pml ob1 --mca btl self,vader"
              " --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo"
            : "mpirun.mpich -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1"
              " -genv UCX_TLS self,posix";
    return split(command, ' ') + Strings{"-np", std::to_string(ranks)};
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
