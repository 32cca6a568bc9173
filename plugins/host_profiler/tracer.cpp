#include "tracer.hpp"

#include <shim/annotate.h>
#include <shim/events.h>
#include <shim/messages.h>
#include <shim/runtimes.h>

#include <algorithm>

namespace host_profiler {
namespace {

int64_t read_or(const shim_fact* fact, const shim_call& call, int64_t otherwise) {
  return fact != nullptr ? fact->read(&call) : otherwise;
}

bool is_keyed(const shim_fact& fact) {
  return fact.role == SHIM_FACT_NUMBER || fact.role == SHIM_FACT_TEXT;
}

uint32_t stored_id(uint32_t text_id) { return text_id != FileNames::kUnstored ? text_id : 0; }

void write_error(shim_writer* writer, uint32_t key_id, const shim_fact& fact, int64_t code) {
  if (const char* name = shim_constant_name(fact.type, code)) {
    shim_write_text(writer, key_id, name);
  } else {
    shim_write_number(writer, key_id, code);
  }
}

std::span<const shim_message> messages_at(int64_t list_address) {
  const auto* list = reinterpret_cast<const shim_message_list*>(list_address);
  return list != nullptr ? std::span(list->items, list->count) : std::span<const shim_message>();
}

void write_messages(shim_writer* writer, std::span<const shim_message> messages) {
  for (const shim_message& message : messages) {
    if (shim_reserve(writer, SHIM_MESSAGE_WORDS, 0)) {
      uint64_t* record = shim_word_at(writer, writer->next);
      const uint64_t first = shim_pack_message(&message, record + 1);
      __atomic_store_n(record, first, __ATOMIC_RELEASE);
      shim_advance(writer, writer->next + 1 + static_cast<uint16_t>(first >> 16));
    }
  }
}

// What a call awaited is of no use once it has returned. If nothing follows, its room is used
// again.
void take_back_awaited(shim_writer* writer, uint64_t call_position) {
  const uint64_t first = call_position + 1;
  const uint64_t end = writer->next;
  if (call_position < writer->first || first == end) {
    return;
  }
  for (uint64_t position = first; position < end;) {
    const uint64_t word = *shim_word_at(writer, position);
    if (static_cast<uint16_t>(word) != SHIM_RECORD_MESSAGE) {
      return;
    }
    position += 1U + static_cast<uint16_t>(word >> 16);
  }
  for (uint64_t position = first; position < end; ++position) {
    __atomic_store_n(shim_word_at(writer, position), 0, __ATOMIC_RELEASE);
  }
  shim_advance(writer, first);
}

uint64_t shim_share_record::*sum_of(const shim_fact& fact) {
  const std::string_view name = fact.role == SHIM_FACT_NUMBER ? fact.name : "";
  if (name == "bytes") {
    return &shim_share_record::bytes;
  }
  if (name == "stream_bytes") {
    return &shim_share_record::stream_bytes;
  }
  return name == "mapped_bytes" ? &shim_share_record::mapped_bytes : nullptr;
}

}  // namespace

Tracer::Tracer(shim::Host& host, const shim::Filter& filter, Totals& totals)
    : host_(host),
      capture_(shim::capture_of(host)),
      attributes_(*host.extension<shim_attributes>(SHIM_EXTENSION_ATTRIBUTES)),
      totals_(totals),
      writers_(host),
      forms_(host),
      sites_(host, writers_),
      files_(host),
      file_key_(shim::name_id(host, "file")),
      source_key_(shim::name_id(host, "from_file")),
      error_key_(shim::name_id(host, "error")),
      may_see_all_bytes_(filter.functions.empty() && !host.setting<bool>("start_disabled")),
      is_filtered_(!filter.functions.empty()) {
  capture_.declare_plain_hooks(host.raw(), enter_plainly, writers_.offset());
  host.for_each_function(
      filter,
      [this](const shim_function& function, uint32_t id) { return hooks_for(function, id); },
      SHIM_REPEAT_INTERRUPTED_EXIT | SHIM_INTERNAL_CALLS);

  // A call that is filtered out may still give a descriptor another file.
  if (is_filtered_) {
    host.for_each_function(
        {filter.apis, ""},
        [this](const shim_function& function, uint32_t id) {
          return traced_.contains(&function) ? shim_hooks{}
                                             : descriptor_hooks(describe(function, id));
        },
        SHIM_INTERNAL_CALLS);
  } else if (!sites_.are_wanted()) {
    const shim_foresee callback = [](void* self, const shim_binding* bindings, uint64_t count) {
      try {
        return static_cast<Tracer*>(self)->foresee({bindings, count});
      } catch (const std::bad_alloc&) {
        return false;
      }
    };
    host.extension<shim_deferral>(SHIM_EXTENSION_DEFERRAL)->allow(host.raw(), callback, this);
  }
}

// Does beforehand whatever would make hooks_for allocate.
bool Tracer::foresee(std::span<const shim_binding> bindings) {
  size_t fact_count = 0;
  for (const shim_binding& binding : bindings) {
    const shim_function& function = *binding.function;
    if (shim_is_counter(&function)) {
      return false;
    }
    for (const shim_fact& fact : shim::facts_of(function)) {
      if (fact.role == SHIM_FACT_SINCE) {
        return false;
      }
      if (is_keyed(fact)) {
        key_of(fact);
      }
    }
    fact_count += function.fact_count;
    claim_bytes_by(function);
  }
  functions_.with_room(bindings.size());
  keyed_facts_.with_room(fact_count);
  return true;
}

uint32_t Tracer::key_of(const shim_fact& fact) {
  const auto known = keys_.find(fact.name);
  return known != keys_.end() ? known->second : keys_[fact.name] = shim::name_id(host_, fact.name);
}

// An API that shows even its library's own use of descriptors shows all of it.
void Tracer::claim_bytes_by(const shim_function& function) {
  if (may_see_all_bytes_ && (function.flags & SHIM_FUNCTION_INTERNAL) != 0 &&
      shim_find_fact(&function, SHIM_FACT_DESCRIPTOR) != nullptr) {
    capture_.claim_all_bytes(host_.raw(), true);
    may_see_all_bytes_ = false;  // once is enough
  }
}

Tracer::Function& Tracer::describe(const shim_function& function, uint32_t id) {
  constexpr std::array<std::pair<uint32_t, const shim_fact * Function::*>, 9> kMembers{
      {{SHIM_FACT_ERROR, &Function::error},
       {SHIM_FACT_MESSAGES, &Function::messages},
       {SHIM_FACT_AWAITS, &Function::awaits},
       {SHIM_FACT_DESCRIPTOR, &Function::used},
       {SHIM_FACT_SOURCE, &Function::source},
       {SHIM_FACT_OPENS, &Function::opened},
       {SHIM_FACT_CLOSES, &Function::closed},
       {SHIM_FACT_PLACE, &Function::place},
       {SHIM_FACT_SINCE, &Function::since}}};
  Function& described = functions_.with_room(1).emplace_back(Function{{}, writers_, id, this});
  std::vector<KeyedFact>& keyed = keyed_facts_.with_room(function.fact_count);
  const size_t first_keyed = keyed.size();
  for (const shim_fact& fact : shim::facts_of(function)) {
    if (is_keyed(fact)) {
      keyed.push_back({&fact, key_of(fact), sum_of(fact)});
    }
    for (const auto& [role, member] : kMembers) {
      described.*member = fact.role == role ? &fact : described.*member;
    }
  }
  described.others = std::span(keyed).subspan(first_keyed);
  return described;
}

shim_hooks Tracer::hooks_for(const shim_function& function, uint32_t id) {
  if (shim_is_counter(&function)) {
    return counter_hooks(function);
  }
  Function& described = describe(function, id);
  if (described.since != nullptr) {
    return event_hooks(described, function);
  }
  if (is_filtered_ && (described.opened != nullptr || described.closed != nullptr)) {
    traced_.insert(&function);
  }
  claim_bytes_by(function);
  return described.place != nullptr ? call_hooks(described) : sites_.around(call_hooks(described));
}

// Nothing unless its usual call takes one word.
std::optional<shim_plain_function> Tracer::as_plain(const Function& function) const {
  if (function.source != nullptr || function.opened != nullptr || function.closed != nullptr ||
      function.place != nullptr || function.awaits != nullptr) {
    return std::nullopt;
  }
  shim_plain_function plain{};
  plain.size = sizeof plain;
  plain.forms_offset = forms_.offset();
  plain.descriptor = function.used != nullptr ? function.used->read : nullptr;
  plain.texts = files_.known_texts().data();
  plain.descriptor_count = static_cast<uint32_t>(files_.known_texts().size());
  plain.text_key = static_cast<uint16_t>(file_key_);
  size_t quiet_count = 0;
  for (const shim_fact* fact : {function.error, function.messages}) {
    if (fact != nullptr) {
      plain.quiet[quiet_count++] = fact->read;
    }
  }
  for (const KeyedFact& other : function.others) {
    if (other.fact->role == SHIM_FACT_NUMBER && plain.count == nullptr) {
      plain.count = other.fact->read;
      plain.count_key = static_cast<uint16_t>(other.key_id);
    } else if (other.fact->role == SHIM_FACT_TEXT && function.messages != nullptr &&
               quiet_count < SHIM_MAX_QUIET_FACTS) {
      plain.quiet[quiet_count++] = other.fact->read;  // a poll that finds nothing has no texts
    } else {
      return std::nullopt;
    }
  }
  return plain;
}

// These are C hooks because nothing in them throws, and without a handler they need no frame.
shim_hooks Tracer::call_hooks(Function& function) {
  if (attributes_.are_used(host_.raw())) {
    return {enter_fully, exit_with_attributes, &function};
  }
  const std::optional<shim_plain_function> plain = as_plain(function);
  if (!plain) {
    return {enter_fully, exit_fully, &function};
  }
  function.plain = *plain;
  const bool has_facts = function.is_formed() || plain->quiet[0] != nullptr;
  return {enter_plainly, has_facts ? exit_fully : exit_plainly, &function};
}

shim_hooks Tracer::counter_hooks(const shim_function& function) {
  const uint32_t name_id = shim::name_id(host_, function.name);
  return host_.hooks(
      [this, name_id](const shim::AnyCall& call) {
        writers_.of(call).counter(name_id, *call.arg(call.function().params[0]).number());
      },
      shim::NoHook{});
}

// A range that may have begun on another thread need not nest with this one's, so it gets a lane.
shim_hooks Tracer::event_hooks(const Function& function, const shim_function& source) {
  const uint32_t lane_id = shim_is_range(&source)
                               ? shim::name_id(host_, (source.api + std::string(" ranges")).c_str())
                               : 0;
  return host_.hooks(
      [this, &function, lane_id](const shim::AnyCall& call) {
        const shim::Writer& writer = writers_.of(call);
        const uint32_t name_id = SHIM_NAME_OF_FUNCTION + function.id;
        const auto since = static_cast<uint64_t>(function.since->read(&call.raw()));
        const auto kind = static_cast<shim_kind>(call.function().kind);
        if (since != 0 && !has_room(writer.raw())) {
          totals_.add_stretch(function.id, call, since);
        } else if (since != 0 ? writer.span(name_id, since, writer.now(), lane_id, kind)
                              : writer.instant(name_id)) {
          sites_.write_place(writer, read_or(function.place, call.raw(), 0));
          write_others(function, writer, call);
        }
      },
      shim::NoHook{});
}

shim_hooks Tracer::descriptor_hooks(const Function& function) {
  if (function.opened == nullptr && function.closed == nullptr) {
    return {};
  }
  const auto forget = [this](const shim_fact* fact) {
    return [this, fact](const shim::AnyCall& call) {
      if (fact != nullptr && !call.unfinished()) {
        files_.forget(fact->read(&call.raw()));
      }
    };
  };
  return host_.hooks(forget(function.closed), forget(function.opened));
}

void Tracer::enter_plainly(void* data, shim_call* call, shim_slot* slot) {
  const auto& function = *static_cast<const Function*>(data);
  shim_writer* writer = function.writers.of({*call, *slot}).raw();
  if (SHIM_UNLIKELY(function.is_formed() || writer->next + SHIM_CALL_ROOM > writer->end)) {
    enter_fully(data, call, slot);
  } else {
    shim_write_call_begin(writer, function.id, slot);
  }
}

void Tracer::exit_plainly(void* data, shim_call* call, shim_slot* slot) {
  shim_writer* writer = static_cast<const Function*>(data)->writers.of({*call, *slot}).raw();
  if (SHIM_UNLIKELY(call->flags != 0 || writer->clock != SHIM_CLOCK_COUNTER ||
                    slot->words[0] < writer->first)) {
    exit_fully(data, call, slot);
  } else {
    shim_write_call_end(writer, slot, shim_now(writer), 0);
  }
}

[[gnu::noinline]] void Tracer::enter_fully(void* data, shim_call* call, shim_slot* slot) {
  const auto& function = *static_cast<const Function*>(data);
  function.tracer->enter(function, {*call, *slot});
}

[[gnu::noinline]] void Tracer::exit_fully(void* data, shim_call* call, shim_slot* slot) {
  const auto& function = *static_cast<const Function*>(data);
  function.tracer->exit(function, {*call, *slot, true}, false);
}

void Tracer::exit_with_attributes(void* data, shim_call* call, shim_slot* slot) {
  const auto& function = *static_cast<const Function*>(data);
  function.tracer->exit(function, {*call, *slot, true}, true);
}

inline bool Tracer::has_room(shim_writer* writer) const {
  return !SHIM_UNLIKELY(writer->next + SHIM_CALL_ROOM > writer->end) ||
         capture_.make_room(writer, SHIM_CALL_ROOM);
}

inline void Tracer::write_file(const shim::Writer& writer, uint32_t key_id, int64_t descriptor,
                               uint32_t text_id) const {
  if (SHIM_UNLIKELY(text_id == FileNames::kUnstored)) {
    writer.attribute(key_id, files_.unstored_name(descriptor));
  } else if (text_id != 0) {
    writer.shared_text(key_id, text_id);
  }
}

inline void Tracer::enter(const Function& function, const shim::AnyCall& call) {
  const shim::Writer& writer = writers_.of(call);
  const bool is_traced = has_room(writer.raw());
  const bool names_files = is_traced || totals_.has_room_for_files(call);
  int64_t descriptor = read_or(function.used, call.raw(), -1);
  const int64_t source = read_or(function.source, call.raw(), -1);
  Totals::Files files{files_.text_id(descriptor, names_files), files_.text_id(source, names_files)};
  if (function.closed != nullptr) {
    // Forgotten now and not at exit, when another thread may have the number already.
    descriptor = function.closed->read(&call.raw());
    files.file_id = function.opened == nullptr ? files_.text_id(descriptor, names_files) : 0;
    files_.forget(descriptor);
  }
  if (SHIM_UNLIKELY(!is_traced)) {
    totals_.enter(function.id, call, {stored_id(files.file_id), stored_id(files.source_id)});
    return;
  }
  if (function.is_formed() && files.file_id != FileNames::kUnstored &&
      shim_write_formed_call_begin(
          writer.raw(), &forms_.of(call),
          {function.id, files.file_id, function.plain.text_key, function.plain.count_key},
          &call.raw_slot(), writer.now())) {
    return;
  }
  const std::span awaited = messages_at(read_or(function.awaits, call.raw(), 0));
  shim_write_call_begin(writer.raw(), function.id, &call.raw_slot());
  write_messages(writer.raw(), awaited);
  write_file(writer, file_key_, descriptor, files.file_id);
  write_file(writer, source_key_, source, files.source_id);
  if (function.place != nullptr) {
    sites_.write_place(writer, function.place->read(&call.raw()));
  }
}

inline void Tracer::write_others(const Function& function, const shim::Writer& writer,
                                 const shim::AnyCall& call) {
  for (const KeyedFact& other : function.others) {
    const int64_t value = other.fact->read(&call.raw());
    if (other.fact->role == SHIM_FACT_NUMBER) {
      writer.attribute(other.key_id, value);
    } else if (value != 0) {
      writer.attribute(other.key_id, reinterpret_cast<const char*>(value));
    }
  }
}

// Returns false if the end was lost.
inline bool Tracer::end_call(const shim::AnyCall& call, uint64_t now, bool has_attributes,
                             bool takes_attributes) {
  shim_writer* writer = writers_.of(call).raw();
  const bool may_have_summed_children = call.raw_slot().words[0] < writer->first;
  const bool has_flow = (call.raw().flags & SHIM_CALL_HAS_FLOW) != 0;
  const uint32_t flags =
      (call.unfinished() ? uint32_t{SHIM_END_UNFINISHED} : 0) |
      (has_attributes || takes_attributes || has_flow ? uint32_t{SHIM_END_WITH_ATTRIBUTES} : 0);
  if (!shim_write_formed_call_end(writer, &call.raw_slot(), now, flags)) {
    return false;
  }
  if (const uint64_t ticks = may_have_summed_children ? totals_.take_children_ticks(call) : 0) {
    shim_write_record(writer, SHIM_RECORD_SUMMED, 0, &ticks, sizeof ticks, 0);
  }
  if (has_flow) {
    shim_write_flow_start(writer, call.raw().flow_id);
  }
  if (takes_attributes) {
    attributes_.attach(host_.raw(), &call.raw(), writer);
  }
  return true;
}

// For a call that has neither an error nor messages. False if its word cannot hold the rest.
inline bool Tracer::exit_into_word(const Function& function, const shim::AnyCall& call,
                                   uint64_t now) {
  shim_writer* writer = function.writers.of(call).raw();
  if (function.plain.count == nullptr || function.others.size() != 1 || call.raw().flags != 0 ||
      !shim_is_formed_call(writer, &call.raw_slot())) {
    return false;
  }
  const int64_t count = function.plain.count(&call.raw());
  return count >= 0 &&
         shim_complete_formed_call(writer, &call.raw_slot(), now, static_cast<uint64_t>(count));
}

inline void Tracer::exit(const Function& function, const shim::AnyCall& call,
                         bool takes_attributes) {
  if (SHIM_UNLIKELY(call.raw_slot().words[0] == 0)) {
    exit_into_totals(function, call);
    return;
  }
  const shim::Writer& writer = writers_.of(call);
  const uint64_t now = writer.now();
  if (call.unfinished()) {
    end_call(call, now, false, takes_attributes);
    return;
  }
  if (function.awaits != nullptr) {
    take_back_awaited(writer.raw(), call.raw_slot().words[0]);
  }
  const int64_t error = read_or(function.error, call.raw(), 0);
  const int64_t messages = read_or(function.messages, call.raw(), 0);
  if (error == 0 && messages == 0 && exit_into_word(function, call, now)) {
    return;
  }
  const int64_t opened = read_or(function.opened, call.raw(), -1);
  // One that opens the descriptor that it uses has changed what that stands for.
  const bool names_opened =
      opened >= 0 && (function.used == nullptr || function.used->read(&call.raw()) == opened);
  if (opened >= 0) {
    files_.forget(opened);
  }
  if (!end_call(call, now, error != 0 || messages != 0 || names_opened || !function.others.empty(),
                takes_attributes)) {
    return;
  }
  write_others(function, writer, call);
  write_file(writer, file_key_, opened, names_opened ? files_.text_id(opened) : 0);
  write_messages(writer.raw(), messages_at(messages));
  if (error != 0) {
    write_error(writer.raw(), error_key_, *function.error, error);
  }
}

void Tracer::exit_into_totals(const Function& function, const shim::AnyCall& call) {
  const std::optional<uint64_t> self_ticks = totals_.exit(function.id, call);
  const int64_t opened = call.unfinished() ? -1 : read_or(function.opened, call.raw(), -1);
  if (opened >= 0) {
    files_.forget(opened);
  }
  if (!self_ticks || call.function().fact_count == 0) {
    return;
  }
  Totals::Files files = totals_.files_of(call);
  if (opened >= 0 && function.used == nullptr) {
    files.file_id = stored_id(files_.text_id(opened, totals_.has_room_for_files(call)));
  }
  shim_share_record* share = totals_.share_of(function.id, call, files);
  if (share == nullptr) {
    return;  // the capture says that it could not grow
  }
  ++share->calls;
  share->self_ticks += *self_ticks;
  share->errors += read_or(function.error, call.raw(), 0) != 0 ? 1U : 0U;
  shim_event messages{};
  const std::span list = messages_at(read_or(function.messages, call.raw(), 0));
  messages.messages = list.data();
  messages.message_count = list.size();
  share->bytes += shim_message_bytes(&messages);
  bool has_bytes = shim_any_has_bytes(list.data(), list.size());
  for (const KeyedFact& other : function.others) {
    if (other.sum != nullptr) {
      share->*other.sum += static_cast<uint64_t>(other.fact->read(&call.raw()));
      has_bytes = has_bytes || other.sum == &shim_share_record::bytes;
    }
  }
  share->calls_with_bytes += has_bytes ? 1 : 0;
}

}  // namespace host_profiler
