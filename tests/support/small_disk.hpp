// A disk that can fill up, and a user who is bound by rights.
#pragma once

#include <unistd.h>

#include "support/unchanged.hpp"

namespace shim::test {

struct SmallDisk : Unchanged {
  bool may_mount() const {
    const bool may = shell("mkdir -p out; unshare -rm mount -t tmpfs none out").wait_status == 0;
    if (!may) {
      skip("mounting is not allowed");
    }
    return may;
  }

  // "out" is a small disk while the script runs, and a copy of it afterwards.
  Outcome on_small_disk(const std::string& script, int mib = 1) const {
    return run({"unshare", "-rm", "bash", "-c",
                format(R"(rm -rf out kept; mkdir out
        mount -t tmpfs -o size={}m none out
        ({}); status=$?
        cp -r out kept && umount out && rmdir out && mv kept out && exit $status)",
                       mib, script)});
  }

  // Root would write to a read-only folder, and lock any amount of memory, all the same.
  Outcome as_mortal(const std::string& script) const {
    const Strings shell{"bash", "-c", script};
    return run(geteuid() != 0 ? shell
                              : Strings{"setpriv", "--bounding-set=-dac_override,-ipc_lock",
                                        "--inh-caps=-dac_override,-ipc_lock"} +
                                    shell);
  }
};

}  // namespace shim::test
