// The libraries of another process, and whether a stopped thread of it may call into libc.
#pragma once

#include <map>
#include <memory>

#include "injector/system_calls.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace shim::injector {

struct Verdict {
  bool is_safe;
  uintptr_t way_out;  // otherwise where it should be, once its calls have returned; or 0
};

class CodeMap {
 public:
  // Throws an Error unless the process has a glibc that will do.
  explicit CodeMap(pid_t thread);

  // Of libc: an address, or for a thread's variable an offset. 0 if there is no such symbol.
  uintptr_t symbol(const std::string& name) const;

  // It is safe unless libc, the loader or the allocator is at work anywhere in its stack, as they
  // are under a signal handler or a callback. A wait that the program has asked for is no work.
  Verdict judge(pid_t thread, const arch::SystemCall& waiting_call, bool shuns_shim);

 private:
  enum class Owner { kProgram, kLibc, kDelicate, kShim };

  struct Frame {
    uintptr_t address;
    Owner owner;
  };

  void read_modules();
  Owner owner_at(uintptr_t address);
  std::vector<Frame> stack_of(pid_t thread);

  pid_t thread_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  uintptr_t entry_ = 0;
  bool has_own_allocator_ = false;  // whose frames cannot be told from the program's
  std::map<std::string, uintptr_t> libc_symbols_;
  std::map<std::string, Owner> owners_;
};

}  // namespace shim::injector
