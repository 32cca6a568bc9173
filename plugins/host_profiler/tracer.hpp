// The trace mode: a record for every call, with the facts that its adapter knows.
#pragma once

#include <deque>
#include <set>

#include "call_sites.hpp"
#include "file_names.hpp"

namespace host_profiler {

// One with no facts, whose calls take a word each.
struct PlainFunction {
  shim::PerThread<shim::Writer> writers;
  uint32_t id;
};

// One whose calls take a word each unless they fail or have messages. Programs poll with these.
struct QuietFunction {
  PlainFunction plain;  // first, for the enter hook
  const shim_fact* error;
  const shim_fact* messages;
  uint32_t error_key;
};

class Tracer {
 public:
  Tracer(shim::Host& host, const shim::Filter& filter);

  FileNames& files() { return files_; }

 private:
  struct KeyedFact {
    const shim_fact* fact;
    uint32_t key_id;
  };

  struct Facts {
    const shim_fact* used = nullptr;
    const shim_fact* opened = nullptr;
    const shim_fact* closed = nullptr;
    const shim_fact* error = nullptr;
    const shim_fact* messages = nullptr;
    const shim_fact* place = nullptr;
    const shim_fact* since = nullptr;
    std::vector<KeyedFact> others;
  };

  Facts sort_facts(const shim_function& function) const;
  shim_hooks call_hooks(const shim_function& function, uint32_t function_id);
  shim_hooks plain_hooks(uint32_t function_id);
  shim_hooks quiet_hooks(const Facts& facts, uint32_t function_id);
  shim_hooks event_hooks(const shim_function& function, uint32_t function_id);
  shim_hooks descriptor_hooks(const Facts& facts);
  shim_hooks counter_hooks(const shim_function& function);
  void enter_with_facts(const Facts& facts, uint32_t function_id, const shim::AnyCall& call);
  void exit_with_facts(const Facts& facts, const shim::AnyCall& call);
  static void write_others(const Facts& facts, const shim::Writer& writer,
                           const shim::AnyCall& call);

  shim::Host& host_;
  shim::PerThread<shim::Writer> writers_;
  CallSites sites_;
  FileNames files_;
  uint32_t file_key_;
  uint32_t error_key_;
  std::deque<PlainFunction> plain_functions_;
  std::deque<QuietFunction> quiet_functions_;
  std::set<const shim_function*> traced_;
};

}  // namespace host_profiler
