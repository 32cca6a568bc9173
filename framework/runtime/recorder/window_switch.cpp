#include "runtime/recorder/window_switch.hpp"

#include <sys/mman.h>

#include <new>
#include <shim/support/memory.hpp>

#include "base/environment.hpp"
#include "capture/format/clock.hpp"

namespace shim::capture {

WindowSwitch::WindowSwitch(const RunFiles& run, const Json& general, WindowPage* place)
    : run_(run),
      settings_(general),
      path_(run.directory() / (host_name() + kWindowPageEnding)),
      clock_(general["capture.clock"].string() == "auto" ? SHIM_CLOCK_COUNTER
                                                         : SHIM_CLOCK_MONOTONIC),
      owns_page_(place == nullptr),
      page_(owns_page_ ? static_cast<WindowPage*>(map_unlocked(sizeof(WindowPage))) : place) {
  if (page_ == nullptr) {
    throw std::bad_alloc();
  }
  if (const uint64_t first = settings_.begins_stopped ? kBeforeWindows : kFirstWindow;
      state() != first) {
    *page_ = {.state = first};
  }
}

WindowSwitch::~WindowSwitch() {
  if (owns_page_) {
    munmap(page_, sizeof(WindowPage));
  } else {
    leave();
  }
}

// In one step, since other threads read it at every call.
bool WindowSwitch::put_in_place(void* page) const {
  constexpr size_t kBytes = sizeof(WindowPage);
  if (syscall(SYS_mremap, page, kBytes, kBytes, MREMAP_MAYMOVE | MREMAP_FIXED, page_) != -1) {
    return true;
  }
  munmap(page, kBytes);
  return false;
}

WindowSwitch::Joined WindowSwitch::join(bool may_make) {
  may_make = may_make && file_size_limit() >= sizeof(WindowPage);
  const RawFile file(path_.c_str(), O_RDWR | O_NOFOLLOW | (may_make ? O_CREAT : 0));
  if (!file.is_open()) {
    return Joined::kNo;
  }
  // Its last byte claims the disk space, without which a store would be SIGBUS.
  constexpr uint64_t kLastByte = sizeof(WindowPage) - 1;
  if (std::array<char, 1> byte{}; file.read(byte, kLastByte).empty()) {
    if (!may_make || syscall(SYS_pwrite64, file.number(), byte.data(), 1, kLastByte) != 1) {
      return Joined::kNo;
    }
    ++own_io_bytes;
    run_.set_rights(file);
  }
  void* memory =
      mmap(nullptr, sizeof(WindowPage), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
  if (memory == MAP_FAILED) {
    return Joined::kNo;
  }
  auto& page = *static_cast<WindowPage*>(memory);
  bool is_made = false;
  if (uint64_t blank = 0; std::atomic_ref(page.state) == blank) {
    std::atomic_ref(page.changed_ns) = static_cast<int64_t>(shim_read_clock(SHIM_CLOCK_MONOTONIC));
    std::atomic_ref(page.clock) = clock_ == SHIM_CLOCK_COUNTER ? fastest_clock() : clock_;
    is_made = std::atomic_ref(page.state).compare_exchange_strong(blank, state());
  }
  has_joined_ = put_in_place(memory);
  return !has_joined_ ? Joined::kNo : is_made ? Joined::kMade : Joined::kFound;
}

void WindowSwitch::leave() {
  if (has_joined_.exchange(false)) {
    if (void* copy = map_unlocked(sizeof(WindowPage))) {
      put_in_place(new (copy) WindowPage{.state = state(), .edges = page_->edges});
    }
  }
}

void WindowSwitch::note_edge(uint32_t number, std::string_view cause, const Anchor& moment) const {
  using Number = FixedText<24>;
  if (has_joined_) {
    run_.note({kWindowEntry, Number(number), cause, Number(static_cast<int64_t>(moment.ticks)),
               Number(moment.unix_ns)});
  }
}

uint32_t WindowSwitch::turn(bool opens, std::string_view cause, uint32_t after) {
  uint64_t before = state();
  while (is_window_open(before) != opens && (after == 0 || edge_of(before) == after)) {
    // First, so that no event of the new window is older than it.
    const Anchor moment = read_anchor(static_cast<shim_clock>(at(&WindowPage::clock).load()));
    at(&WindowPage::changed_ns) = moment.monotonic_ns;
    std::atomic_ref(page_->edges.ticks[edge_of(before + 1) % WindowEdges::kKept]) = moment.ticks;
    if (at(&WindowPage::state).compare_exchange_strong(before, before + 1)) {
      note_edge(edge_of(before + 1), cause, moment);
      return edge_of(before + 1);
    }
  }
  return 0;
}

bool WindowSwitch::start(std::string_view cause, uint32_t after) {
  return turn(true, cause, after) != 0;
}

bool WindowSwitch::stop(std::string_view cause, uint32_t after, bool is_planned_end) {
  const uint32_t edge = turn(false, cause, after);
  if (edge != 0 && is_planned_end) {
    at(&WindowPage::planned_end) = edge;
  }
  return edge != 0;
}

bool WindowSwitch::start_from_outside(std::string_view cause) {
  // Nothing has been recorded then, so this is where the first window begins.
  const bool has_waited = state() == kFirstWindow && at(&WindowPage::flags) == kProgramWaits;
  if (has_waited) {
    note_edge(kFirstWindow, cause,
              read_anchor(static_cast<shim_clock>(at(&WindowPage::clock).load())));
  }
  at(&WindowPage::state) += kOutsideStart;
  return start(cause) || has_waited;
}

}  // namespace shim::capture
