#include "runtime/dispatch/tripwires.hpp"

#include <atomic>
#include <utility>

#include "arch/stubs.hpp"
#include "capture/format/format.hpp"

SHIM_FLAGGING_STUBS(shim_tripwires, shim_tripped, shim_tripwire_targets, 512);
SHIM_IO_URING_STUB(shim_watched_syscall, shim_uses_io_uring, shim_real_syscall);

namespace shim {
namespace {

std::array<const Unseen*, shim_tripped.size()> wires;
std::atomic<size_t> wire_count = 0;
const Unseen* io_uring_wire = nullptr;

}  // namespace

void note_unseen(const capture::RunFiles& run, const Unseen& unseen) {
  run.note({capture::kUnseenEntry, unseen.kind, unseen.what, unseen.why, unseen.remedy});
}

Redirect lay_tripwire(Unseen unseen) {
  static shim_any_function unused = nullptr;
  const size_t index = wire_count;
  if (index == wires.size()) {
    return {nullptr, &unused};
  }
  wires.at(index) = new Unseen(std::move(unseen));
  ++wire_count;
  return {reinterpret_cast<shim_any_function>(reinterpret_cast<uintptr_t>(shim_tripwires) +
                                              index * SHIM_FLAGGING_STUB_BYTES),
          &shim_tripwire_targets.at(index)};
}

Unseen unseen_io_uring() {
  return {"function", "io_uring", "its reads and writes are no calls",
          "have the program use ordinary calls, if it has a setting for that"};
}

Redirects io_uring_tripwire() {
  io_uring_wire = new Unseen(unseen_io_uring());
  return {{"syscall", {shim_watched_syscall, &shim_real_syscall}}};
}

void report_tripped_wires(const capture::RunFiles& run) {
  for (size_t index = 0; index < wire_count; ++index) {
    if (std::exchange(shim_tripped[index], false)) {
      note_unseen(run, *wires[index]);
    }
  }
  if (std::exchange(shim_uses_io_uring, false)) {
    note_unseen(run, *io_uring_wire);
  }
}

}  // namespace shim
