#include "mpi/waits.hpp"

#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

// Beside the values of shim_message_role.
constexpr uint8_t kProbed = 0xFF;

bool is_collective(uint8_t role) {
  return role == SHIM_MESSAGE_COLLECTIVE || role == SHIM_MESSAGE_COLLECTIVE_DONE;
}

}  // namespace

void WaitFinder::add(const MpiCall& call, const shim_message& message) {
  // Two jobs may well use the same ids.
  constexpr uint64_t kJobStride = 0xD6E8FEB86659FD93;
  parts_.add({message.id + call.rank->job->index * kJobStride, call, message.members,
              static_cast<uint8_t>(message.role), static_cast<uint8_t>(message.pattern),
              message.peer == call.rank->number()});
}

void WaitFinder::add_probe(const MpiCall& probe, shim_message message) {
  message.role = kProbed;
  add(probe, message);
}

void WaitFinder::finish() {
  parts_.drain([this](std::span<Part> parts) {
    Job& job = *parts.front().call.rank->job;
    if (is_collective(parts.front().role)) {
      match_collective(parts, job);
    } else {
      match_message(parts, job);
    }
  });
  waits_.drain(count_once);
}

void WaitFinder::match_message(std::span<const Part> parts, Job& job) {
  const auto count = [parts](uint8_t role) {
    return static_cast<uint64_t>(std::ranges::count(parts, role, &Part::role));
  };
  const auto call_with = [parts](uint8_t role) {
    const auto found = std::ranges::find(parts, role, &Part::role);
    return found != parts.end() ? &found->call : nullptr;
  };
  if (count(SHIM_MESSAGE_SENT) != 1 || count(SHIM_MESSAGE_RECEIVED) != 1) {
    job.unmatched_sends += count(SHIM_MESSAGE_SENT);
    job.unmatched_receives += count(SHIM_MESSAGE_RECEIVED);
    return;
  }
  ++job.matched_messages;
  const MpiCall& send = *call_with(SHIM_MESSAGE_SENT);
  const MpiCall& receive = *call_with(SHIM_MESSAGE_RECEIVED);
  if (receive.end_ns < send.start_ns) {
    ++job.backward_messages;
    return;
  }
  add_wait(kLateSender, receive, send);
  // A probe that ended before the send began has found another message.
  if (const MpiCall* probe = call_with(kProbed);
      probe != nullptr && send.start_ns <= probe->end_ns) {
    add_wait(kLateSender, *probe, send);
  }
  const MpiCall* done = call_with(SHIM_MESSAGE_SEND_DONE);
  if (const MpiCall& sending = done != nullptr ? *done : send; receive.start_ns < sending.end_ns) {
    add_wait(kLateReceiver, sending, receive);
  }
}

void WaitFinder::match_collective(std::span<Part> parts, Job& job) {
  // Each rank's last part is then the call in which it can wait.
  std::ranges::sort(parts, {},
                    [](const Part& part) { return std::pair(part.call.rank, part.role); });
  const Part* last = nullptr;
  const Part* root = nullptr;
  uint32_t entries = 0;
  for (const Part& part : parts) {
    if (part.role == SHIM_MESSAGE_COLLECTIVE) {
      ++entries;
      last = last == nullptr || part.call.start_ns > last->call.start_ns ? &part : last;
      root = part.is_root ? &part : root;
    }
  }
  if (last == nullptr || entries != last->members) {
    ++job.incomplete_collectives;
    return;
  }
  ++job.complete_collectives;
  for (size_t index = 0; index < parts.size(); ++index) {
    const MpiCall& call = parts[index].call;
    if (index + 1 < parts.size() && parts[index + 1].call.rank == call.rank) {
      continue;
    }
    if (last->pattern == SHIM_PATTERN_ALL_TO_ALL) {
      add_wait(kAllToAll, call, last->call);
    } else if (last->pattern == SHIM_PATTERN_FROM_ROOT && root != nullptr) {
      add_wait(kLateBroadcast, call, root->call);
    } else if (last->pattern == SHIM_PATTERN_TO_ROOT && root != nullptr &&
               call.rank == root->call.rank) {
      add_wait(kEarlyReduce, call, last->call);
    }
  }
}

void WaitFinder::add_wait(WaitKind kind, const MpiCall& waiting, const MpiCall& awaited) {
  const int64_t length_ns = std::min(awaited.start_ns, waiting.end_ns) - waiting.start_ns;
  if (length_ns > 0) {
    waits_.add({waiting.serial, length_ns, waiting.rank, waiting.function, awaited.rank, kind});
  }
}

// All of a call's waits begin with the call, so each adds only what it lasts beyond the others.
void WaitFinder::count_once(std::span<Wait> waits) {
  std::ranges::sort(waits, {}, [](const Wait& wait) {
    return std::tuple(wait.kind, -wait.length_ns, wait.awaited->number());
  });
  int64_t counted_ns = 0;
  for (const Wait& wait : waits) {
    const int64_t added_ns = std::max<int64_t>(wait.length_ns - counted_ns, 0);
    counted_ns += added_ns;
    add_capped(wait.rank->waited[wait.kind], added_ns);
    add_capped(wait.function->waited[wait.kind], added_ns);
    add_capped(wait.awaited->caused[wait.kind], added_ns);
  }
}

}  // namespace trace_analyzer
