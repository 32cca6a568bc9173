// Runs whose device events a test spells out.
#pragma once

#include <shim/base.h>

#include "support/profile.hpp"

namespace shim::test {

class ScriptedDevice : public Profile {
 public:
  // `engine` is as in "TPC 3", whose first word is its unit. Attributes are "KEY=VALUE".
  void span(const std::string& engine, shim_kind kind, const std::string& name, int64_t start_ns,
            int64_t end_ns, const Strings& attributes = {}) {
    script_ += join(Strings{device, split(engine, ' ').at(0), engine, std::to_string(kind), name,
                            std::to_string(start_ns), std::to_string(end_ns - start_ns)} +
                        attributes,
                    "\t") +
               "\n";
  }

  // Gives a window files of its own.
  void mark_file(int window, bool is_raw = false) {
    span("TPC 0", SHIM_KIND_UNKNOWN, "trace file", 0, -1,
         {format("window={}", window), format("name=accel0_{:03}", window),
          format("raw={:d}", is_raw)});
  }

  // With TraceAnalyzer's "FIELD=VALUE". Returns the summary.
  std::string play(const Strings& settings = {}) {
    write("script.tsv", script_);
    Strings flags{"-p", "HostProfiler," + fixture("libdevice_script.so"), "--api", "sample"};
    for (const std::string& setting : settings) {
      flags = flags + Strings{"--set", "TraceAnalyzer." + setting};
    }
    return succeed(flags, {fixture("calls"), "add", "1"}).err;
  }

  std::string device = "accel0";

 private:
  std::string script_;
};

}  // namespace shim::test
