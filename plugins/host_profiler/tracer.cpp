#include "tracer.hpp"

#include <shim/annotate.h>
#include <shim/runtimes.h>

namespace host_profiler {
namespace {

// These are C hooks because nothing in them throws, and without a handler they need no frame.
shim_writer* writer_of(void* data, shim_call* call, shim_slot* slot) {
  return static_cast<const PlainFunction*>(data)->writers.of({*call, *slot}).raw();
}

void enter_plainly(void* data, shim_call* call, shim_slot* slot) {
  shim_write_call_begin(writer_of(data, call, slot), static_cast<const PlainFunction*>(data)->id,
                        slot);
}

// Returns false if the call was lost.
bool end_call(shim_writer* writer, const shim_call* call, const shim_slot* slot, uint64_t now,
              bool has_attributes) {
  const bool has_flow = (call->flags & SHIM_CALL_HAS_FLOW) != 0;
  const uint32_t flags =
      ((call->flags & SHIM_CALL_UNFINISHED) != 0 ? uint32_t{SHIM_END_UNFINISHED} : 0) |
      (has_attributes || has_flow ? uint32_t{SHIM_END_WITH_ATTRIBUTES} : 0);
  const bool is_written = shim_write_call_end(writer, slot, now, flags);
  if (is_written && has_flow) {
    shim_write_flow_start(writer, call->flow_id);
  }
  return is_written;
}

[[gnu::noinline]] void exit_unusually(shim_writer* writer, const shim_call* call, shim_slot* slot) {
  end_call(writer, call, slot, shim_now(writer), false);
}

void exit_plainly(void* data, shim_call* call, shim_slot* slot) {
  shim_writer* writer = writer_of(data, call, slot);
  if (SHIM_UNLIKELY(call->flags != 0 || writer->clock != SHIM_CLOCK_COUNTER)) {
    exit_unusually(writer, call, slot);
  } else {
    shim_write_call_end(writer, slot, shim_now(writer), 0);
  }
}

int64_t read_or_zero(const shim_fact* fact, const shim_call* call) {
  return fact != nullptr ? fact->read(call) : 0;
}

void write_error(shim_writer* writer, uint32_t key_id, const shim_fact& fact, int64_t code) {
  if (const char* name = shim_constant_name(fact.type, code)) {
    shim_write_text(writer, key_id, name);
  } else {
    shim_write_number(writer, key_id, code);
  }
}

void write_messages(shim_writer* writer, int64_t list_address) {
  if (const auto* list = reinterpret_cast<const shim_message_list*>(list_address)) {
    for (const shim_message& message : std::span(list->items, list->count)) {
      shim_write_message(writer, &message);
    }
  }
}

void exit_quietly(void* data, shim_call* call, shim_slot* slot) {
  const auto& function = *static_cast<const QuietFunction*>(data);
  shim_writer* writer = writer_of(data, call, slot);
  const uint64_t now = shim_now(writer);
  const bool has_facts = (call->flags & SHIM_CALL_UNFINISHED) == 0;
  const int64_t error = has_facts ? read_or_zero(function.error, call) : 0;
  const int64_t messages = has_facts ? read_or_zero(function.messages, call) : 0;
  if (!SHIM_UNLIKELY((error | messages | call->flags) != 0)) {
    shim_write_call_end(writer, slot, now, 0);
  } else if (end_call(writer, call, slot, now, (error | messages) != 0)) {
    write_messages(writer, messages);
    if (error != 0) {
      write_error(writer, function.error_key, *function.error, error);
    }
  }
}

}  // namespace

Tracer::Tracer(shim::Host& host, const shim::Filter& filter)
    : host_(host),
      writers_(host),
      sites_(host, writers_),
      files_(host),
      file_key_(shim::name_id(host, "file")),
      error_key_(shim::name_id(host, "error")) {
  host.for_each_function(
      filter,
      [this](const shim_function& function, uint32_t id) {
        if (shim_is_counter(&function)) {
          return counter_hooks(function);
        }
        if (shim_find_fact(&function, SHIM_FACT_SINCE) != nullptr) {
          return event_hooks(function, id);
        }
        const bool has_place = shim_find_fact(&function, SHIM_FACT_PLACE) != nullptr;
        return has_place ? call_hooks(function, id) : sites_.around(call_hooks(function, id));
      },
      SHIM_REPEAT_INTERRUPTED_EXIT);
  // A call that is filtered out may still give a descriptor another file.
  if (!filter.functions.empty()) {
    host.for_each_function({filter.apis, ""}, [this](const shim_function& function, uint32_t) {
      return traced_.contains(&function) ? shim_hooks{} : descriptor_hooks(sort_facts(function));
    });
  }
}

Tracer::Facts Tracer::sort_facts(const shim_function& function) const {
  Facts facts;
  for (const shim_fact& fact : shim::facts_of(function)) {
    if (fact.role == SHIM_FACT_DESCRIPTOR) {
      facts.used = &fact;
    } else if (fact.role == SHIM_FACT_OPENS) {
      facts.opened = &fact;
    } else if (fact.role == SHIM_FACT_CLOSES) {
      facts.closed = &fact;
    } else if (fact.role == SHIM_FACT_ERROR) {
      facts.error = &fact;
    } else if (fact.role == SHIM_FACT_MESSAGES) {
      facts.messages = &fact;
    } else if (fact.role == SHIM_FACT_PLACE) {
      facts.place = &fact;
    } else if (fact.role == SHIM_FACT_SINCE) {
      facts.since = &fact;
    } else if (fact.role == SHIM_FACT_NUMBER || fact.role == SHIM_FACT_TEXT) {
      facts.others.push_back({&fact, shim::name_id(host_, fact.name)});
    }
  }
  return facts;
}

shim_hooks Tracer::call_hooks(const shim_function& function, uint32_t function_id) {
  if (function.fact_count == 0) {
    return plain_hooks(function_id);
  }
  traced_.insert(&function);
  const auto facts = std::make_shared<const Facts>(sort_facts(function));
  if (facts->used == nullptr && facts->opened == nullptr && facts->closed == nullptr &&
      facts->place == nullptr && facts->others.empty()) {
    return quiet_hooks(*facts, function_id);
  }
  return host_.hooks(
      [this, facts, function_id](const shim::AnyCall& call) {
        enter_with_facts(*facts, function_id, call);
      },
      [this, facts](const shim::AnyCall& call) { exit_with_facts(*facts, call); });
}

shim_hooks Tracer::plain_hooks(uint32_t function_id) {
  return {enter_plainly, exit_plainly,
          &plain_functions_.emplace_back(PlainFunction{writers_, function_id})};
}

shim_hooks Tracer::quiet_hooks(const Facts& facts, uint32_t function_id) {
  return {enter_plainly, exit_quietly,
          &quiet_functions_.emplace_back(
              QuietFunction{{writers_, function_id}, facts.error, facts.messages, error_key_})};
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
shim_hooks Tracer::event_hooks(const shim_function& function, uint32_t function_id) {
  const uint32_t lane_id =
      shim_is_range_api(function.api)
          ? shim::name_id(host_, (function.api + std::string(" ranges")).c_str())
          : 0;
  return host_.hooks(
      [this, facts = sort_facts(function), name_id = SHIM_NAME_OF_FUNCTION | function_id,
       lane_id](const shim::AnyCall& call) {
        const shim::Writer& writer = writers_.of(call);
        const auto since = static_cast<uint64_t>(facts.since->read(&call.raw()));
        const auto kind = static_cast<shim_kind>(call.function().kind);
        if (since != 0 ? writer.span(name_id, since, writer.now(), lane_id, kind)
                       : writer.instant(name_id)) {
          sites_.write_place(writer, read_or_zero(facts.place, &call.raw()));
          write_others(facts, writer, call);
        }
      },
      shim::NoHook{});
}

shim_hooks Tracer::descriptor_hooks(const Facts& facts) {
  if (facts.opened == nullptr && facts.closed == nullptr) {
    return {};
  }
  const auto forget = [this](const shim_fact* fact) {
    return [this, fact](const shim::AnyCall& call) {
      if (fact != nullptr && !call.unfinished()) {
        files_.forget(fact->read(&call.raw()));
      }
    };
  };
  return host_.hooks(forget(facts.closed), forget(facts.opened));
}

void Tracer::enter_with_facts(const Facts& facts, uint32_t function_id, const shim::AnyCall& call) {
  uint32_t file_id = 0;
  if (facts.used != nullptr) {
    file_id = files_.text_id(facts.used->read(&call.raw()));
  } else if (facts.closed != nullptr) {
    // Forgotten now and not at exit, when another thread may have the number already.
    const int64_t descriptor = facts.closed->read(&call.raw());
    file_id = facts.opened == nullptr ? files_.text_id(descriptor) : 0;
    files_.forget(descriptor);
  }
  const shim::Writer& writer = writers_.of(call);
  if (!shim_write_call_begin(writer.raw(), function_id, &call.raw_slot())) {
    return;
  }
  if (file_id != 0) {
    writer.shared_text(file_key_, file_id);
  }
  if (facts.place != nullptr) {
    sites_.write_place(writer, facts.place->read(&call.raw()));
  }
}

inline void Tracer::write_others(const Facts& facts, const shim::Writer& writer,
                                 const shim::AnyCall& call) {
  for (const KeyedFact& other : facts.others) {
    const int64_t value = other.fact->read(&call.raw());
    if (other.fact->role == SHIM_FACT_NUMBER) {
      writer.attribute(other.key_id, value);
    } else if (value != 0) {
      writer.attribute(other.key_id, reinterpret_cast<const char*>(value));
    }
  }
}

void Tracer::exit_with_facts(const Facts& facts, const shim::AnyCall& call) {
  const shim::Writer& writer = writers_.of(call);
  const uint64_t now = writer.now();
  if (call.unfinished()) {
    end_call(writer.raw(), &call.raw(), &call.raw_slot(), now, false);
    return;
  }
  const int64_t error = read_or_zero(facts.error, &call.raw());
  const int64_t messages = read_or_zero(facts.messages, &call.raw());
  const int64_t opened = facts.opened != nullptr ? facts.opened->read(&call.raw()) : -1;
  const bool names_opened = opened >= 0 && facts.used == nullptr;
  const bool has_attributes = error != 0 || messages != 0 || names_opened || !facts.others.empty();
  if (opened >= 0) {
    files_.forget(opened);
  }
  if (!end_call(writer.raw(), &call.raw(), &call.raw_slot(), now, has_attributes)) {
    return;
  }
  write_others(facts, writer, call);
  if (const uint32_t file_id = names_opened ? files_.text_id(opened) : 0; file_id != 0) {
    shim_write_text_id(writer.raw(), file_key_, file_id);
  }
  write_messages(writer.raw(), messages);
  if (error != 0) {
    write_error(writer.raw(), error_key_, *facts.error, error);
  }
}

}  // namespace host_profiler
