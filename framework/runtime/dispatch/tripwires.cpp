#include "runtime/dispatch/tripwires.hpp"

#include <deque>
#include <utility>

#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

size_t wire_count = 0;

struct Tripwire {
  Unseen unseen;
  Redirect redirect;
  arch::Wire* wire;
  bool is_free;
};

// Never destroyed: calls come until the end.
std::deque<Tripwire>& tripwires() {
  static auto* const all = new std::deque<Tripwire>;
  return *all;
}

// At once, since the process may be killed.
void note_trip(arch::Wire& wire) {
  capture::Recorder& recorder = Runtime::get().recorder();
  if (may_have_seccomp_filter()) {
    recorder.count_lost(1);  // which needs no system call
  } else {
    const HostScope scope;
    note_unseen(recorder.run(), *static_cast<const Unseen*>(wire.data));
  }
  __atomic_store_n(&wire.trip, nullptr, __ATOMIC_RELAXED);
}

}  // namespace

void note_unseen(const capture::RunFiles& run, const Unseen& unseen) {
  run.note({capture::kUnseenEntry, unseen.kind, unseen.what, unseen.why, unseen.remedy});
}

Redirect lay_wire(const arch::Wire& wire) {
  static shim_any_function unused = nullptr;
  if (wire_count == arch::kWireCount) {
    return {nullptr, &unused};
  }
  arch::Wire& laid = arch::wire(wire_count) = wire;
  return {arch::stub_of_wire(wire_count++), &laid.target};
}

Redirect lay_tripwire(Unseen unseen, int32_t only_for) {
  for (Tripwire& old : tripwires()) {
    if (old.is_free && old.unseen == unseen) {
      old.is_free = false;
      old.wire->trip = note_trip;
      return old.redirect;
    }
  }
  if (wire_count == arch::kWireCount) {
    return lay_wire({});
  }
  Tripwire& laid =
      tripwires().emplace_back(Tripwire{std::move(unseen), {}, &arch::wire(wire_count), false});
  return laid.redirect = lay_wire({nullptr, note_trip, &laid.unseen, only_for});
}

void release_tripwires() {
  for (Tripwire& each : tripwires()) {
    each.is_free = true;
    __atomic_store_n(&each.wire->trip, nullptr, __ATOMIC_RELAXED);
  }
}

Unseen unseen_io_uring() {
  return {"function", "io_uring", "its reads and writes are no calls",
          "have the program use ordinary calls, if it has a setting for that"};
}

Redirects io_uring_tripwire() {
  return {{"syscall", lay_tripwire(unseen_io_uring(), SYS_io_uring_setup)}};
}

}  // namespace shim
