// Shell scripts that start a program, give it orders and attach to it.
#pragma once

#include "support/pythons.hpp"

namespace shim::test {

constexpr const char* kAttachFunctions = R"sh(
start() {
  rm -f to from; mkfifo to from
  "$@" <to >from & pid=$!
  exec 8>to 9<from
  read -r <&9
}
order() { echo "$*" >&8; read -r answer <&9; }
out() { case " $* " in *" -o "*) ;; *) echo -o out ;; esac; }
finish() { kill $pid; exec 8>&-; wait $pid; }
visit() { shim_ctl attach $pid $(out "$@") --adapter $ADAPTER --duration 5ms --quiet "$@"; }
attach() {
  : >told
  shim_ctl attach $pid $(out "$@") --adapter $ADAPTER "$@" 2>told 8>&- & ctl=$!
  until grep -q 'attached to' told; do kill -0 $ctl || { cat told >&2; exit 1; }; sleep 0.01; done
}
detach() { kill -TERM $ctl; wait $ctl || { cat told >&2; exit 1; }; }
refused() { shim_ctl attach "$@" -o refused --duration 1ms 2>&1 || echo "status $?"; }
holdings() { wc -l </proc/$pid/maps; ls /proc/$pid/fd | wc -l; cat /proc/$pid/timers 2>&1 | wc -l; }
trap 'kill -KILL $(jobs -p) 2>/dev/null || :' EXIT
)sh";

class Attached : public Python {
 public:
  std::string play(const std::string& script) const {
    const Outcome outcome =
        shell(kAttachFunctions + script,
              {"PROGRAM=" + fixture("attachee"), "ADAPTER=" + fixture("libshim_sample.so"),
               "PYTHON=" + python, "FIXTURES=" + fixture("")});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.out, outcome.err);
    return outcome.out;
  }

  // Yama lets the fixture allow it, unless it is at its strictest.
  static bool may_trace() {
    const Path scope = "/proc/sys/kernel/yama/ptrace_scope";
    const bool is_allowed = !is_present(scope) || read_text(scope) < "2";
    if (!is_allowed) {
      skip("ptrace is forbidden");
    }
    return is_allowed;
  }
};

}  // namespace shim::test
