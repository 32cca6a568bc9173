#include "injector/held_thread.hpp"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "base/proc.hpp"
#include "base/raw_bytes.hpp"

namespace shim::injector {
namespace {

constexpr int kHardwareTrap = 4;  // TRAP_HWBKPT, which old headers lack
using namespace std::chrono_literals;

bool has_ended(pid_t thread) { return std::strchr("ZX", state_of_process(thread)) != nullptr; }

}  // namespace

HeldThread::HeldThread(pid_t id, const Memory& memory) : id_(id), memory_(memory) {
  is_traced_ = ptrace(PTRACE_SEIZE, id, nullptr, PTRACE_O_TRACESYSGOOD) == 0;
  if (const int cause = errno; !is_traced_ && !has_ended(id)) {
    throw refusal_to_trace(id, cause);
  }
  interrupt();
  take_stock();
}

// Shim's clocks count the CPU time of a stop too, and their signal would end the thread's wait.
void HeldThread::drop_sampling_signal() {
  const auto is_ours = [](const siginfo_t& info) {
    return info.si_signo == SIGURG && (info.si_code == SI_TIMER || info.si_code == POLL_IN);
  };
  const auto drop_if_ours = [&] {
    if (siginfo_t info{};
        owed_signal_ != 0 && ptrace(PTRACE_GETSIGINFO, id_, nullptr, &info) == 0 && is_ours(info)) {
      owed_signal_ = 0;
    }
  };
  drop_if_ours();
  std::array<siginfo_t, 8> pending{};
  __ptrace_peeksiginfo_args range{0, 0, pending.size()};
  for (int turn = 0; turn < 2 && signal_mask_ && is_stopped_ && owed_signal_ == 0 && !is_at_call_;
       ++turn) {
    const long count = ptrace(PTRACE_PEEKSIGINFO, id_, &range, pending.data());
    if (std::none_of(pending.begin(), pending.begin() + std::max(count, 0L), is_ours)) {
      return;
    }
    uint64_t others = ~(uint64_t{1} << (SIGURG - 1));
    ptrace(PTRACE_SETSIGMASK, id_, sizeof others, &others);
    resume(PTRACE_SYSCALL);
    await_stop();
    drop_if_ours();
  }
}

HeldThread::~HeldThread() {
  if (is_stopped_ && waiting_call().number >= 0) {
    drop_sampling_signal();
  }
  // Only on its way out of this kind of stop does the kernel repeat an interrupted call.
  if (is_at_call_) {
    interrupt();
  }
  if (is_stopped_ && signal_mask_) {
    registers_.write(id_);
    ptrace(PTRACE_SETSIGMASK, id_, sizeof *signal_mask_, &*signal_mask_);
  }
  // A thread that is killed meanwhile must be waited for, or its parent would not learn of it.
  if (is_traced_ && ptrace(PTRACE_DETACH, id_, nullptr, owed_signal_) != 0) {
    await_stop();
  }
}

bool HeldThread::await_stop(const std::function<bool()>& gives_up) {
  is_stopped_ = is_at_call_ = false;
  int status = 0;
  for (auto pause = 20us; is_traced_; pause = std::min<decltype(pause)>(pause * 3 / 2, 1ms)) {
    // The end of a first thread is not told while others run.
    const bool is_zombie = pause == 1ms && has_ended(id_);
    const pid_t waited = waitpid(id_, &status, __WALL | WNOHANG);
    is_stopped_ = waited == id_ && WIFSTOPPED(status);
    is_traced_ = is_stopped_ || (waited == 0 && !is_zombie);
    if (is_stopped_ || (gives_up != nullptr && gives_up())) {
      break;
    }
    std::this_thread::sleep_for(pause);
  }
  if (is_stopped_) {
    const bool is_event = status >> 16 != 0;
    is_at_call_ = WSTOPSIG(status) == (SIGTRAP | 0x80);
    is_group_stopped_ = is_event && WSTOPSIG(status) != SIGTRAP;
    owed_signal_ = is_event || is_at_call_ ? 0 : WSTOPSIG(status);
  }
  return is_stopped_;
}

void HeldThread::resume(int request) {
  ptrace(static_cast<__ptrace_request>(request), id_, nullptr, std::exchange(owed_signal_, 0));
  is_stopped_ = false;
}

void HeldThread::interrupt() {
  ptrace(PTRACE_INTERRUPT, id_, nullptr, nullptr);
  if (is_stopped_) {
    resume(PTRACE_CONT);
  }
  await_stop();
}

void HeldThread::take_stock() {
  if (is_stopped_ && registers_.read(id_)) {
    mend_call();
  }
}

void HeldThread::mend_call() {
  const arch::SystemCall call = registers_.call();
  if (registers_.result() == -EINTR && may_repeat(call)) {
    registers_.set_result(arch::kRestartUnlessHandled);
    registers_.write(id_);
  }
  if (call.number < 0 || registers_.result() <= 0 || !is_held()) {
    return;
  }
  const auto rest = rest_of(call, static_cast<uint64_t>(registers_.result()), id_, memory_);
  for (const auto& [piece, bytes] : rest) {
    const int64_t moved = make_call(registers_.address_of_call(), piece);
    registers_.set_result(registers_.result() + std::max<int64_t>(moved, 0));
    if (static_cast<uint64_t>(moved) != bytes) {
      break;
    }
  }
  if (!rest.empty()) {
    registers_.write(id_);
  }
}

arch::SystemCall HeldThread::waiting_call() const {
  return arch::will_restart(registers_.result()) ? registers_.call() : arch::SystemCall();
}

bool HeldThread::run_to(uintptr_t address) {
  // The kernel would reset such a signal's action and unblock it.
  if (has_signal(id_, "SigBlk", SIGTRAP) || has_signal(id_, "SigIgn", SIGTRAP) ||
      has_signal(id_, "SigPnd", SIGTRAP) || !arch::set_breakpoint(id_, address)) {
    return false;
  }
  resume(PTRACE_CONT);
  const auto end = Clock::now() + 20ms;
  if (!await_stop([end] { return Clock::now() > end; })) {
    interrupt();
  }
  arch::set_breakpoint(id_, 0);
  // It may have come there just as it was stopped.
  while (is_stopped_ && owed_signal_ == 0 && has_signal(id_, "SigPnd", SIGTRAP) &&
         !has_signal(id_, "SigBlk", SIGTRAP)) {
    resume(PTRACE_CONT);
    await_stop();
  }
  if (siginfo_t info{}; owed_signal_ == SIGTRAP &&
                        ptrace(PTRACE_GETSIGINFO, id_, nullptr, &info) == 0 &&
                        info.si_code == kHardwareTrap) {
    owed_signal_ = 0;
  }
  take_stock();
  return true;
}

void HeldThread::borrow() {
  // With this one, glibc makes every thread take part in setuid, and waits for them all.
  constexpr int kSetIdSignal = 33;
  uint64_t others = ~(uint64_t{1} << (kSetIdSignal - 1));
  uint64_t mask = 0;
  if (!registers_.read_vectors(id_) || ptrace(PTRACE_GETSIGMASK, id_, sizeof mask, &mask) != 0 ||
      ptrace(PTRACE_SETSIGMASK, id_, sizeof others, &others) != 0) {
    throw Error("cannot save the registers of its thread {}: {}", id_, std::strerror(errno));
  }
  signal_mask_ = mask;
}

int64_t HeldThread::make_call(uintptr_t instruction, const arch::SystemCall& call) {
  registers_.aim_at_call(id_, instruction, call);
  for (int stops = 0; stops < 2; stops += is_at_call_ ? 1 : 0) {  // its entry and its exit
    resume(PTRACE_SYSCALL);
    if (!await_stop() || (owed_signal_ != 0 && !signal_mask_)) {
      return -EINTR;
    }
  }
  arch::TracedRegisters after;
  return after.read(id_) ? after.result() : -ESRCH;
}

void HeldThread::send_on(arch::Errand& errand, uintptr_t code, uintptr_t place) {
  registers_.store_way_back(errand);
  errand.signal_mask = signal_mask_.value_or(0);
  const size_t bytes = offsetof(arch::Errand, request) + std::strlen(errand.request.data()) + 1;
  if (!memory_.write(place, bytes_of(errand).substr(0, bytes)) ||
      !registers_.aim_at_errand(id_, code, place)) {
    throw Error("it has ended");
  }
  const auto is_free = [&] {
    return memory_.value_at<uint64_t>(place + offsetof(arch::Errand, is_thread_free)) != 0;
  };
  do {
    resume(PTRACE_CONT);
  } while (await_stop(is_free));
  interrupt();
  arch::TracedRegisters now;
  if (is_stopped_ && now.read(id_) && now.address() - code >= arch::errand_code().size()) {
    signal_mask_.reset();  // it has lost patience, and is back in the program
    registers_ = now;
    mend_call();
  }
}

}  // namespace shim::injector
