#include "host/unseen_bytes.hpp"

#include <fmt/core.h>

#include <shim/support/text.hpp>

#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

// The loader and libc read a little by themselves.
bool is_notable(uint64_t unseen, uint64_t all) {
  return unseen >= (256 << 10) && unseen >= all / 50;
}

}  // namespace

void UnseenBytes::merge(UnseenBytes&& other) {
  seen_.resize(std::max(seen_.size(), other.seen_.size()));
  for (size_t index = 0; index < other.seen_.size(); ++index) {
    seen_[index].read += other.seen_[index].read;
    seen_[index].written += other.seen_[index].written;
  }
}

void UnseenBytes::finish(const shim_run& run) {
  std::map<std::string_view, Bytes> by_program;
  seen_.resize(run.process_count);
  for (const shim_process* process : std::span(run.processes, run.process_count)) {
    if ((process->flags & SHIM_PROCESS_HAS_KERNEL_BYTES) == 0) {
      continue;
    }
    const Bytes all{process->kernel_read_bytes, process->kernel_written_bytes};
    const Bytes& seen = seen_[process->index];
    const Bytes unseen{all.read - std::min(all.read, seen.read),
                       all.written - std::min(all.written, seen.written)};
    const Bytes before = sum_.value_or(Bytes{});
    sum_ = {before.read + unseen.read, before.written + unseen.written};
    if (is_notable(unseen.read, all.read) || is_notable(unseen.written, all.written)) {
      const std::string_view command = process->command;
      Bytes& notable = by_program[shim::file_name_of(command.substr(0, command.find(' ')))];
      notable = {notable.read + unseen.read, notable.written + unseen.written};
    }
  }
  for (const auto& [program, bytes] : by_program) {
    findings_.push_back(
        {"bytes", texts_.emplace_back(fmt::format("some I/O of {}", program)).c_str(),
         texts_
             .emplace_back(fmt::format("the kernel counts {} read and {} written beyond its calls, "
                                       "as by raw system calls",
                                       show_bytes(bytes.read), show_bytes(bytes.written)))
             .c_str(),
         "watch its system calls with strace"});
  }
}

}  // namespace trace_analyzer
