#include "thread_waits.hpp"

#include <shim/in_place.h>
#include <shim/waits.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <charconv>
#include <shim/support/libc.hpp>

#include "thread_sampler.hpp"

namespace sampler {
namespace {

constexpr int64_t kClockNoiseNs = 50'000;
constexpr int64_t kLeastWrittenNs = 1'000'000;

// A long wait is cut into events, so that a filter by time gets about its share of it.
constexpr int64_t kShortestPieceNs = 100'000'000;
constexpr int64_t kLongestPieceNs = 30'000'000'000;

}  // namespace

ThreadWaits::ThreadWaits(Shared& shared, const shim::Writer& writer, SpinLock& lock)
    : shared_(shared),
      writer_(writer),
      lock_(lock),
      thread_id_(shim::libc::gettid()),
      handle_(pthread_self()) {}

void ThreadWaits::start() {
  if (shared_.onlooker != nullptr) {
    is_started_ = true;
    seen_queued_ns_ = read_queued_ns();
    advance();
    last_ran_ns_ = seen_ns_;
    runnable_due_ns_ = due_ns_ = 0;
  }
}

ThreadWaits::Step ThreadWaits::advance() {
  const int64_t cpu_ns = read_cpu_time_ns(thread_id_);
  const int64_t now_ns = read_clock_ns(CLOCK_MONOTONIC);
  const Step step{now_ns - std::exchange(seen_ns_, now_ns),
                  cpu_ns - std::exchange(seen_cpu_ns_, cpu_ns)};
  due_ns_ += step.elapsed_ns - step.cpu_ns;
  last_ran_ns_ = step.cpu_ns != 0 ? now_ns : last_ran_ns_;
  return step;
}

std::string_view ThreadWaits::read(const char* file, std::span<char> buffer) const {
  return {buffer.data(),
          shared_.onlooker->read(shared_.host.raw(), static_cast<uint32_t>(thread_id_), file,
                                 buffer.data(), static_cast<uint32_t>(buffer.size()))};
}

std::optional<int64_t> ThreadWaits::read_queued_ns() const {
  std::array<char, 64> buffer{};
  const std::string_view text = read("schedstat", buffer);
  int64_t time_ns = 0;
  return std::from_chars(text.begin() + (text.find(' ') + 1), text.end(), time_ns).ec == std::errc()
             ? std::optional(time_ns)
             : std::nullopt;
}

std::optional<Blockage> ThreadWaits::read_blockage() const {
  std::array<char, 192> buffer{};
  return Blockage::parse(read("syscall", buffer));
}

// The kernel counts a stay in the run queue when it is over, and by then the open wait may have it.
void ThreadWaits::take_queued_time() {
  const std::optional<int64_t> before = std::exchange(seen_queued_ns_, read_queued_ns());
  if (!before || !seen_queued_ns_) {
    return;
  }
  const int64_t queued_ns = *seen_queued_ns_ - *before;
  if (queued_ns > due_ns_) {
    extend(due_ns_ - queued_ns);
  }
  const int64_t taken_ns = std::max<int64_t>(std::min(queued_ns, due_ns_), 0);
  due_ns_ -= taken_ns;
  runnable_due_ns_ += taken_ns;
}

void ThreadWaits::look(ThreadFinder& threads) {
  const Step step = advance();
  const bool was_off = step.elapsed_ns - step.cpu_ns >= kClockNoiseNs;
  if (step.cpu_ns == 0 && open_.is_joined == is_joined_ && seen_ns_ < open_.until_ns &&
      extend(std::min(due_ns_, 2 * step.elapsed_ns))) {
    return;
  }
  if (step.cpu_ns != 0 && was_off) {
    take_queued_time();
  }
  close();
  // Not if the run queue explains all of its absence.
  const bool may_sleep = was_off && (step.cpu_ns == 0 || due_ns_ >= kClockNoiseNs);
  if (const std::optional<Blockage> blockage = may_sleep ? read_blockage() : std::nullopt) {
    write_blockage(*blockage, step, threads);
  }
  // More than this is no wait that the looks have missed by chance.
  const int64_t most_due_ns = 8 * std::max(step.elapsed_ns, shared_.wait_period_ns);
  if (due_ns_ > most_due_ns && (step.cpu_ns != 0 || due_ns_ > kLongestPieceNs)) {
    const std::lock_guard lock(lock_);
    write(SHIM_FOR_UNKNOWN, std::exchange(due_ns_, most_due_ns / 2) - most_due_ns / 2, nullptr);
  }
}

void ThreadWaits::write_blockage(const Blockage& blockage, Step step, ThreadFinder& threads) {
  const shim_sleeper sleeper{sizeof sleeper, static_cast<uint32_t>(thread_id_), handle_,
                             blockage.stack_pointer, blockage.address};
  shim::Stack stack;
  stack.count =
      shared_.onlooker->unwind(shared_.host.raw(), &sleeper, stack.addresses.data(), shared_.depth);
  if (read_cpu_time_ns(thread_id_) != seen_cpu_ns_) {
    if (const auto again = read_blockage(); !again || !again->is_at(blockage)) {
      return;
    }
  }
  ThreadWaits* joined =
      blockage.joined_thread() != 0 ? threads.find(blockage.joined_thread()) : nullptr;
  if (joined != nullptr) {
    joined->is_joined_ = true;
  }
  // A thread that has only just been made is not known yet, so the next look tries again.
  const bool joins_stranger = joined == nullptr && blockage.joined_thread() > 0 &&
                              syscall(SYS_tgkill, getpid(), blockage.joined_thread(), 0) == 0;
  Blockage::Text room{};
  const char* cause =
      joined != nullptr || joins_stranger ? SHIM_FOR_JOIN : blockage.cause(thread_id_, room);
  const int64_t time_ns = std::max<int64_t>(std::min(due_ns_, 2 * step.elapsed_ns), 1);
  due_ns_ -= time_ns;

  const std::lock_guard lock(lock_);
  write_name();
  write_runnable(stack);
  open_ = write(cause, time_ns, &stack);
  if (is_open()) {
    *open_.flags |= SHIM_WAIT_UNFINISHED;
    open_.until_ns = joins_stranger ? 0
                                    : seen_ns_ + std::clamp((seen_ns_ - last_ran_ns_) / 8,
                                                            kShortestPieceNs, kLongestPieceNs);
  }
}

void ThreadWaits::write_runnable(const shim::Stack& stack) {
  if (runnable_due_ns_ >= kLeastWrittenNs) {
    write(SHIM_FOR_CPU, runnable_due_ns_.exchange(0), &stack);
  }
}

ThreadWaits::OpenWait ThreadWaits::write(const char* cause, int64_t time_ns,
                                         const shim::Stack* stack) {
  const Shared::Names& names = shared_.names;
  shared_.has_samples = true;
  const shim_event_record record{SHIM_EVENT_INSTANT, 0, 0,
                                 writer_.now(),      0, static_cast<double>(time_ns)};
  OpenWait wait;
  wait.event = shim_write_event_in_place(writer_.raw(), names.wait, &record);
  if (wait.event == nullptr) {
    return {};
  }
  wait.position = writer_.raw()->next - 1;
  wait.is_joined = is_joined_;
  wait.flags = shim_write_number_in_place(writer_.raw(), names.wait_flags);
  if (wait.flags != nullptr) {
    *wait.flags = (wait.is_joined ? SHIM_WAIT_JOINED : 0) |
                  (shared_.is_forked || thread_id_ != getpid() ? SHIM_WAIT_OF_HELPER : 0);
  }
  writer_.attribute(names.waits_for, cause);
  if (stack != nullptr) {
    shared_.stacks.write(writer_, *stack);
  }
  return wait;
}

// The capture learns a name from the thread's own writing, and one that only waits does none.
void ThreadWaits::write_name() {
  std::array<char, 17> buffer{};
  const std::string_view name = std::has_single_bit(++blockages_) ? read("comm", buffer) : "";
  if (!name.empty()) {
    shim_write_record(writer_.raw(), SHIM_RECORD_THREAD, static_cast<uint32_t>(thread_id_),
                      name.data(), name.size() - 1, 0);
  }
}

// Only the writer's present chunk is mapped.
bool ThreadWaits::is_open() const {
  return open_.flags != nullptr && open_.position >= writer_.raw()->first;
}

bool ThreadWaits::extend(int64_t time_ns) {
  const std::lock_guard lock(lock_);
  if (!is_open()) {
    return false;
  }
  time_ns = std::max(time_ns, 1 - static_cast<int64_t>(open_.event->value));
  open_.event->value += static_cast<double>(time_ns);
  due_ns_ -= time_ns;
  return true;
}

void ThreadWaits::close() {
  if (open_.flags != nullptr) {
    const std::lock_guard lock(lock_);
    if (is_open()) {
      *open_.flags &= ~int64_t{SHIM_WAIT_UNFINISHED};
    }
    open_ = {};
  }
}

void ThreadWaits::stop(bool is_process_ending) {
  if (!std::exchange(is_started_, false)) {
    return;
  }
  const Step step = advance();
  if (step.cpu_ns != 0 && shared_.has_samples && due_ns_ >= kClockNoiseNs) {
    take_queued_time();
  }
  extend(std::min(due_ns_, step.elapsed_ns));
  if (step.cpu_ns != 0 || !is_process_ending) {
    close();
  }
  open_ = {};
  // A process that was never sampled leaves no file.
  const std::lock_guard lock(lock_);
  for (const auto& [cause, time_ns] :
       {std::pair(SHIM_FOR_CPU, runnable_due_ns_.exchange(0)), {SHIM_FOR_UNKNOWN, due_ns_}}) {
    if (time_ns >= kLeastWrittenNs && (shared_.has_samples || time_ns >= kShortestPieceNs)) {
      write(cause, time_ns, nullptr);
    }
  }
}

}  // namespace sampler
