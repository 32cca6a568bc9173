// Another process, as /proc shows it.
#pragma once

#include <sys/types.h>

#include "base/files.hpp"
#include "base/proc.hpp"
#include "base/raw_file.hpp"
#include "base/text.hpp"

namespace shim::injector {

// It takes a thread's id too, and is empty for what is gone or may not be read.
std::string status_field(pid_t pid, const char* name);

// `field` is a set such as "SigBlk".
bool has_signal(pid_t pid, const char* field, int number);

// Whether it is Shim's onlooker, which libc does not know of. A new one is named before it waits.
bool is_onlooker(pid_t thread);

// Those of the program that have not ended.
std::vector<pid_t> threads_of(pid_t pid);

// Whether its parent waits in vfork, so that the memory may be the parent's.
bool may_share_memory(pid_t pid);

// Throws an Error, with the cause and what would help, if it is known that the process cannot be
// joined. It must find the same files at `paths` as we do.
void require_joinable(pid_t pid, const std::vector<Path>& paths, bool ignores_seccomp);

// For a ptrace that has failed with that errno.
Error refusal_to_trace(pid_t thread, int cause);

class Memory {
 public:
  explicit Memory(pid_t pid);

  // Shorter where the memory ends.
  std::string read(uintptr_t address, size_t bytes) const;
  bool write(uintptr_t address, std::string_view bytes) const;

  // Zero if it cannot be read.
  template <class Value>
  Value value_at(uintptr_t address) const {
    Value value{};
    file_.read({reinterpret_cast<char*>(&value), sizeof value}, address);
    return value;
  }

 private:
  RawFile file_;
};

}  // namespace shim::injector
