#include "mpi/call_history.hpp"

#include <shim/messages.h>
#include <shim/traits.h>

#include <utility>

#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

bool ends_polling(const shim_message& message) {
  return message.role == SHIM_MESSAGE_RECEIVED || message.role == SHIM_MESSAGE_SEND_DONE ||
         message.role == SHIM_MESSAGE_COLLECTIVE_DONE || message.role == SHIM_MESSAGE_PROBED ||
         message.role == SHIM_MESSAGE_UNFOLLOWED;
}

// The two may be on different threads, and so come in either order.
void join_posting(MpiCall call, const shim_message& message, WaitFinder& waits) {
  const auto [other, is_first] =
      call.rank->postings.try_emplace(message.members, Posting{message, call.start_ns});
  if (is_first) {
    return;
  }
  const bool is_posting = message.role == SHIM_MESSAGE_POSTED;
  if (shim_message end = is_posting ? other->second.message : message;
      end.role == SHIM_MESSAGE_RECEIVED) {
    call.start_ns = call.end_ns = is_posting ? call.start_ns : other->second.start_ns;
    end.role = SHIM_MESSAGE_POSTED;
    waits.add(call, end);
  }
  call.rank->postings.erase(other);
}

}  // namespace

void CallHistory::add(const MpiCall& call, const shim_event& event, WaitFinder& waits) {
  rank_ = call.rank;
  awaited_.clear();  // an exception has left that call
  if (event.message_count == 0) {
    add_silent(call, event);
    return;
  }
  hand_over_polls(call, event, waits);
  for (shim_message message : shim::messages_of(event)) {
    if (message.role == SHIM_MESSAGE_RECEIVED && message.members == 0 &&
        event.kind == SHIM_KIND_SYNC) {
      message.members = 1;  // a wait, in a capture that has no postings
      waits.add(call, message);
    } else {
      add_message(call, message, waits);
    }
    if (probe_ && message.role == SHIM_MESSAGE_RECEIVED) {
      message.role = WaitFinder::kGuessedProbe;
      waits.add(*probe_, message);
      probe_.reset();
    }
  }
}

void CallHistory::add_silent(const MpiCall& call, const shim_event& event) {
  if (is_poll(event)) {
    add_polls(call, event.duration_ns);
  } else if ((event.flags & SHIM_EVENT_UNFINISHED) != 0) {
    drop_polls();
  } else if (call.function->role == JobFunction::kProbe) {
    if (probe_) {
      add_unknown_wait(*probe_, probe_->end_ns - probe_->start_ns);
    }
    probe_ = call;
  } else if ((event.name->traits & SHIM_TRAIT_COLLECTIVE_IO) != 0) {
    add_capped(call.rank->unknown_outside_ns, event.duration_ns);
    add_capped(call.function->unknown_ns, event.duration_ns);
  } else if ((event.kind == SHIM_KIND_SYNC || event.kind == SHIM_KIND_COMMUNICATION) &&
             (event.name->traits & SHIM_TRAIT_NON_BLOCKING) == 0) {
    add_unknown_wait(call, event.duration_ns);
  }
}

void CallHistory::add_message(const MpiCall& call, shim_message message, WaitFinder& waits) {
  const bool is_of_posting =
      message.role == SHIM_MESSAGE_POSTED || message.role == SHIM_MESSAGE_WITHDRAWN;
  if (is_of_posting || (message.role == SHIM_MESSAGE_RECEIVED && message.members != 0)) {
    join_posting(call, message, waits);
  }
  if (shim_is_awaited(&message)) {
    awaited_.push_back({call.function->name, message});
  }
  if (message.role == SHIM_MESSAGE_MEMBER) {
    call.rank->communicators.push_back(message.communicator);
  } else if (message.role == SHIM_MESSAGE_AWAITS_COLLECTIVE ||
             (message.role <= SHIM_MESSAGE_UNFOLLOWED && !is_of_posting)) {
    waits.add(call, message);
  }
}

// A blocking receive is not what the polls before it were for.
void CallHistory::hand_over_polls(const MpiCall& call, const shim_event& event, WaitFinder& waits) {
  const std::span messages = shim::messages_of(event);
  if (!polls_ || event.kind != SHIM_KIND_SYNC || std::ranges::none_of(messages, ends_polling)) {
    drop_polls();
    return;
  }
  polls_->serial = call.serial - 1;
  polls_->end_ns = is_poll(event) ? call.start_ns : polls_->end_ns;
  const int64_t span_ns = std::max<int64_t>({polls_->end_ns - polls_->start_ns, polls_ns_, 1});
  for (const shim_message& message : messages) {
    if (ends_polling(message)) {
      waits.add_polls(*polls_, static_cast<float>(polls_ns_) / static_cast<float>(span_ns),
                      message);
    }
  }
  polls_.reset();
  polls_ns_ = 0;
}

int64_t CallHistory::take_polls_of_file(const shim_event& event, const JobFunction& function) {
  if (polls_ && polls_->function == &function) {
    polls_.reset();
    return std::exchange(polls_ns_, 0);
  }
  if (event.kind == SHIM_KIND_SYNC || (event.name->traits & SHIM_TRAIT_NON_BLOCKING) != 0) {
    drop_polls();
  }
  return 0;
}

void CallHistory::drop_polls() {
  if (polls_) {
    add_unknown_wait(*polls_, std::exchange(polls_ns_, 0));
    polls_.reset();
  }
}

void CallHistory::end() {
  if (polls_) {
    rank_->last_poll = polls_->function->name;
  }
  drop_polls();
  for (const Awaited& awaited : std::exchange(awaited_, {})) {
    rank_->awaited.push_back(awaited);
  }
}

}  // namespace trace_analyzer
