// Adds the program's stack to the calls that other hooks record.
#pragma once

#include <deque>
#include <shim/stack.hpp>

namespace host_profiler {

class CallSites {
 public:
  CallSites(const shim::Host& host, const shim::PerThread<shim::Writer>& writers)
      : stacks_(host), writers_(writers), frames_(host.setting<uint32_t>("call_sites")) {}

  bool are_wanted() const { return frames_ != 0; }

  // `recording` begins a call with one of the writers.
  shim_hooks around(const shim_hooks& recording);

  // Adds what a SHIM_FACT_PLACE says to the call or event just recorded.
  void write_place(const shim::Writer& writer, int64_t place) const;

 private:
  struct Wrapped {
    const CallSites* sites;
    shim_hooks recording;
  };

  static void enter(void* data, shim_call* call, shim_slot* slot);
  static void exit(void* data, shim_call* call, shim_slot* slot);

  shim::Stacks stacks_;
  const shim::PerThread<shim::Writer>& writers_;
  uint32_t frames_;
  std::deque<Wrapped> wrapped_;
};

}  // namespace host_profiler
