// The trace mode: a record for every call, with the facts that its adapter knows.
#pragma once

#include <shim/attributes.h>
#include <shim/deferral.h>
#include <shim/plain.h>

#include <optional>
#include <set>
#include <span>
#include <unordered_map>

#include "call_sites.hpp"
#include "file_names.hpp"
#include "pool.hpp"
#include "totals.hpp"

namespace host_profiler {

class Tracer {
 public:
  // Calls go into `totals` once the capture is full.
  Tracer(shim::Host& host, const shim::Filter& filter, Totals& totals);

  FileNames& files() { return files_; }
  // Some calls have gone by unrecorded.
  void miss_bytes() { may_see_all_bytes_ = false; }

 private:
  struct KeyedFact {
    const shim_fact* fact;
    uint32_t key_id;
    uint64_t shim_share_record::*sum;  // null if its values do not add up
  };

  // What the hooks of one function need.
  struct Function {
    shim_plain_function plain;  // first; its size is 0 unless the hooks are plain
    shim::PerThread<shim::Writer> writers;
    uint32_t id;
    Tracer* tracer;
    const shim_fact* error = nullptr;
    const shim_fact* messages = nullptr;
    const shim_fact* awaits = nullptr;
    const shim_fact* used = nullptr;
    const shim_fact* source = nullptr;
    const shim_fact* opened = nullptr;
    const shim_fact* closed = nullptr;
    const shim_fact* place = nullptr;
    const shim_fact* since = nullptr;
    std::span<const KeyedFact> others{};

    bool is_formed() const { return plain.descriptor != nullptr || plain.count != nullptr; }
  };

  bool foresee(std::span<const shim_binding> bindings);
  uint32_t key_of(const shim_fact& fact);
  void claim_bytes_by(const shim_function& function);
  Function& describe(const shim_function& function, uint32_t id);
  shim_hooks hooks_for(const shim_function& function, uint32_t id);
  std::optional<shim_plain_function> as_plain(const Function& function) const;
  shim_hooks call_hooks(Function& function);
  shim_hooks event_hooks(const Function& function, const shim_function& source);
  shim_hooks descriptor_hooks(const Function& function);
  shim_hooks counter_hooks(const shim_function& function);

  // The host knows the plain hooks by the first. The second is for a function with no facts.
  static void enter_plainly(void* data, shim_call* call, shim_slot* slot);
  static void exit_plainly(void* data, shim_call* call, shim_slot* slot);
  static void enter_fully(void* data, shim_call* call, shim_slot* slot);
  static void exit_fully(void* data, shim_call* call, shim_slot* slot);
  static void exit_with_attributes(void* data, shim_call* call, shim_slot* slot);

  void enter(const Function& function, const shim::AnyCall& call);
  void exit(const Function& function, const shim::AnyCall& call, bool takes_attributes);
  static bool exit_into_word(const Function& function, const shim::AnyCall& call, uint64_t now);
  void exit_into_totals(const Function& function, const shim::AnyCall& call);
  bool has_room(shim_writer* writer) const;
  void write_file(const shim::Writer& writer, uint32_t key_id, int64_t descriptor,
                  uint32_t text_id) const;
  bool end_call(const shim::AnyCall& call, uint64_t now, bool has_attributes,
                bool takes_attributes);
  static void write_others(const Function& function, const shim::Writer& writer,
                           const shim::AnyCall& call);

  shim::Host& host_;
  const shim_capture& capture_;
  const shim_attributes& attributes_;
  Totals& totals_;
  shim::PerThread<shim::Writer> writers_;
  shim::PerThread<shim_forms> forms_;
  CallSites sites_;
  FileNames files_;
  uint32_t file_key_;
  uint32_t source_key_;
  uint32_t error_key_;
  bool may_see_all_bytes_;
  bool is_filtered_;
  Pool<Function> functions_;
  Pool<KeyedFact> keyed_facts_;
  std::unordered_map<const char*, uint32_t> keys_;  // by the address of a fact's name
  std::set<const shim_function*> traced_;           // if some are filtered out
};

}  // namespace host_profiler
