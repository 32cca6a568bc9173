#include "mpi/waits.hpp"

#include <shim/messages.h>
#include <shim/traits.h>

#include <cmath>

#include "tools/sums.hpp"

namespace trace_analyzer {
namespace {

// Two jobs may well use the same ids.
constexpr uint64_t kJobStride = 0xD6E8FEB86659FD93;

// Less than this is taken for the transfer itself, unless the other side arrives within it.
constexpr int64_t kQuickTransferNs = 100'000;

bool is_collective(uint8_t role) {
  return role == SHIM_MESSAGE_COLLECTIVE || role == SHIM_MESSAGE_COLLECTIVE_DONE ||
         role == SHIM_MESSAGE_AWAITS_COLLECTIVE;
}

bool is_non_blocking(const MpiCall& call) {
  return (call.function->name->traits & SHIM_TRAIT_NON_BLOCKING) != 0;
}

}  // namespace

void add_unknown_wait(const MpiCall& call, int64_t ns) {
  add_capped(call.rank->unknown_ns, ns);
  add_capped(call.function->unknown_ns, ns);
}

WaitFinder::Part WaitFinder::part_of(const MpiCall& call, const shim_message& message) {
  // What has no other side is matched with nothing.
  const uint64_t id = message.role == SHIM_MESSAGE_UNFOLLOWED
                          ? call.serial + call.rank->process->index * kJobStride
                          : message.id;
  return {id + call.rank->job->index * kJobStride,
          call,
          static_cast<uint32_t>(message.communicator),
          message.members,
          message.peer,
          message.tag,
          1,
          static_cast<uint8_t>(message.role),
          static_cast<uint8_t>(message.pattern),
          false};
}

void WaitFinder::add(const MpiCall& call, const shim_message& message) {
  parts_.add(part_of(call, message));
}

void WaitFinder::add_polls(const MpiCall& polls, float share, const shim_message& message) {
  Part part = part_of(polls, message);
  part.share = share;
  part.is_polls = true;
  parts_.add(part);
}

void WaitFinder::merge(const WaitFinder& other, uint64_t serial,
                       const std::function<Rank*(const Rank*)>& own) {
  const auto adopt = [&own](Rank*& rank, JobFunction*& function) {
    rank = own(rank);
    function = function->merged_into != nullptr ? function->merged_into : function;
  };
  other.parts_.for_each([&](Part& part) {
    part.call.serial += serial;
    adopt(part.call.rank, part.call.function);
    parts_.add(part);
  });
  other.waits_.for_each([&](Wait& wait) {
    wait.key += serial;
    adopt(wait.rank, wait.function);
    wait.awaited = wait.awaited != nullptr ? own(wait.awaited) : nullptr;
    waits_.add(wait);
  });
}

// A rank is read whole, so nothing more can then come.
bool WaitFinder::has_all_sides(std::span<const Part> parts) {
  if (!is_collective(parts.front().role)) {
    return parts.front().role == SHIM_MESSAGE_UNFOLLOWED ||
           (find(parts, SHIM_MESSAGE_SENT) != nullptr &&
            find(parts, SHIM_MESSAGE_RECEIVED) != nullptr);
  }
  const Part* entry = find(parts, SHIM_MESSAGE_COLLECTIVE);
  return entry != nullptr &&
         std::ranges::count(parts, SHIM_MESSAGE_COLLECTIVE, &Part::role) == entry->members;
}

void WaitFinder::match(bool has_all) {
  std::vector<uint64_t> open_calls;
  parts_.drain([&](std::span<Part> parts) {
    Job& job = *parts.front().call.rank->job;
    if (!has_all && !has_all_sides(parts)) {
      for (const Part& part : parts) {
        parts_.add(part);
        open_calls.push_back(part.call.serial);
      }
    } else if (is_collective(parts.front().role)) {
      match_collective(parts, job);
    } else {
      match_message(parts, job);
    }
  });
  std::sort(open_calls.begin(), open_calls.end());
  waits_.drain([&](std::span<Wait> waits) {
    if (!std::ranges::binary_search(open_calls, waits.front().key)) {
      count_once(waits);
      return;
    }
    for (const Wait& wait : waits) {
      waits_.add(wait);
    }
  });
}

const WaitFinder::Part* WaitFinder::find(std::span<const Part> parts, uint8_t role) {
  const auto found = std::ranges::find_if(
      parts, [role](const Part& part) { return part.role == role && !part.is_polls; });
  return found != parts.end() ? &*found : nullptr;
}

void WaitFinder::match_message(std::span<const Part> parts, Job& job) {
  const auto count = [parts](uint8_t role) {
    return static_cast<uint64_t>(std::ranges::count_if(
        parts, [role](const Part& part) { return part.role == role && !part.is_polls; }));
  };
  if (count(SHIM_MESSAGE_SENT) != 1 || count(SHIM_MESSAGE_RECEIVED) != 1) {
    job.unmatched_sends += count(SHIM_MESSAGE_SENT);
    job.unmatched_receives += count(SHIM_MESSAGE_RECEIVED);
    note_leftovers(parts, job);
    add_doubts(parts);
    return;
  }
  ++job.matched_messages;
  const Part& send = *find(parts, SHIM_MESSAGE_SENT);
  const Part& receive = *find(parts, SHIM_MESSAGE_RECEIVED);
  if (receive.call.end_ns < send.call.start_ns) {
    ++job.backward_messages;
    add_doubts(parts);
    return;
  }
  add_message_waits(parts, send, receive);
}

// Once both sides have posted, a library may still need the other side to come back into MPI, or
// may move the data without it. The calls do not tell which, so that time is in doubt.
void WaitFinder::add_message_waits(std::span<const Part> parts, const Part& send,
                                   const Part& receive) {
  const Part* done = find(parts, SHIM_MESSAGE_SEND_DONE);
  const Part& sending = done != nullptr ? *done : send;
  const Part* posting = receive.members == 0 ? &receive : find(parts, SHIM_MESSAGE_POSTED);
  for (const Part& part : parts) {
    if (part.role == SHIM_MESSAGE_RECEIVED) {
      add_wait(kLateSender, part, send.call);
      add_doubt(part, send.call.end_ns, done != nullptr ? done->call.start_ns : INT64_MAX);
    } else if (part.role == SHIM_MESSAGE_PROBED ||
               // A probe that ended before the send began has found another message.
               (part.role == kGuessedProbe && send.call.start_ns <= part.call.end_ns)) {
      add_wait(kLateSender, part, send.call);
    } else if (part.role == sending.role) {
      if (posting != nullptr && posting->call.start_ns < sending.call.end_ns) {
        add_wait(kLateReceiver, part, posting->call);
      }
      // A send that was over before the posting did not need the receiver.
      if (posting != &receive &&
          (posting == nullptr || posting->call.start_ns < sending.call.end_ns)) {
        add_doubt(part, posting != nullptr ? posting->call.start_ns : 0, receive.call.start_ns);
      }
    }
  }
}

void WaitFinder::note_leftovers(std::span<const Part> parts, Job& job) {
  const Part* send = find(parts, SHIM_MESSAGE_SENT);
  const Part* part = send != nullptr ? send : find(parts, SHIM_MESSAGE_RECEIVED);
  if (part == nullptr || !job.has_rank(part->peer)) {
    return;
  }
  Rank& rank = *part->call.rank;
  if (send == nullptr) {
    job.unsent.insert({part->communicator, part->peer, rank.number(), part->tag});
    return;
  }
  job.unreceived.insert({part->communicator, rank.number(), part->peer, part->tag});
  if (rank.is_polling() && is_non_blocking(send->call) &&
      find(parts, SHIM_MESSAGE_SEND_DONE) == nullptr) {
    rank.awaited.push_back({rank.last_poll,
                            {send->key, send->communicator, 0, send->peer, send->tag, 0,
                             SHIM_MESSAGE_AWAITS_SEND, 0}});
  }
}

void WaitFinder::match_collective(std::span<Part> parts, Job& job) {
  // Each rank's last parts are then those in which it can wait.
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tuple(part.call.rank, part.role, part.is_polls);
  });
  const Part* last = nullptr;
  const Part* root = nullptr;
  uint32_t entries = 0;
  for (const Part& part : parts) {
    if (part.role == SHIM_MESSAGE_COLLECTIVE) {
      ++entries;
      last = last == nullptr || part.call.start_ns > last->call.start_ns ? &part : last;
      root = part.peer == part.call.rank->number() ? &part : root;
    }
  }
  note_entered(parts, job);
  if (last != nullptr && entries == last->members) {
    ++job.complete_collectives;
    add_collective_waits(parts, *last, root);
  } else {
    const bool has_any_returned =
        last != nullptr || find(parts, SHIM_MESSAGE_COLLECTIVE_DONE) != nullptr;
    job.incomplete_collectives += has_any_returned ? 1 : 0;
    add_doubts(parts);
  }
}

void WaitFinder::add_collective_waits(std::span<const Part> parts, const Part& last,
                                      const Part* root) {
  std::vector<int64_t> arrivals;
  for (const Part& part : parts) {
    if (!part.is_polls) {
      arrivals.push_back(part.call.start_ns);
    }
  }
  std::ranges::sort(arrivals);
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part& part = parts[index];
    if (part.role == SHIM_MESSAGE_AWAITS_COLLECTIVE ||
        (part.role == SHIM_MESSAGE_COLLECTIVE && index + 1 < parts.size() &&
         parts[index + 1].call.rank == part.call.rank)) {
      continue;
    }
    int64_t known_until_ns = part.call.start_ns;
    const auto wait_for = [&](WaitKind kind, const Part& awaited) {
      add_wait(kind, part, awaited.call);
      known_until_ns = std::max(known_until_ns, awaited.call.start_ns);
    };
    if (part.pattern == SHIM_PATTERN_ALL_TO_ALL) {
      wait_for(kAllToAll, last);
    } else if (part.pattern == SHIM_PATTERN_FROM_ROOT && root != nullptr) {
      wait_for(kLateBroadcast, *root);
    } else if (part.pattern == SHIM_PATTERN_TO_ROOT && root != nullptr &&
               part.call.rank == root->call.rank) {
      wait_for(kEarlyReduce, last);
    }
    // Whether it needed the others that came meanwhile depends on the library's algorithm.
    const auto later = std::ranges::upper_bound(arrivals, part.call.end_ns);
    if (part.is_polls && later != arrivals.end()) {
      add_doubt(part, known_until_ns, arrivals.back());
    } else if (later != arrivals.begin() && later[-1] > known_until_ns) {
      add_doubt(part, known_until_ns, later[-1]);
    }
  }
}

void WaitFinder::note_entered(std::span<const Part> parts, Job& job) {
  const uint64_t id = parts.front().key - job.index * kJobStride;
  bool is_awaited = false;
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part& part = parts[index];
    Rank& rank = *part.call.rank;
    const bool is_open = part.role == SHIM_MESSAGE_COLLECTIVE && is_non_blocking(part.call) &&
                         (index + 1 == parts.size() || parts[index + 1].call.rank != &rank);
    if (is_open && rank.is_polling()) {
      rank.awaited.push_back(
          {rank.last_poll,
           {id, part.communicator, 0, -1, 0, part.members, SHIM_MESSAGE_AWAITS_COLLECTIVE, 0}});
      is_awaited = true;
    }
    is_awaited = is_awaited || part.role == SHIM_MESSAGE_AWAITS_COLLECTIVE;
  }
  if (is_awaited) {
    std::vector<int32_t>& entered = job.entered[id];
    for (const Part& part : parts) {
      if (entered.empty() || entered.back() != part.call.rank->number()) {
        entered.push_back(part.call.rank->number());
      }
    }
  }
}

void WaitFinder::add_wait(WaitKind kind, const Part& waiting, const MpiCall& awaited) {
  const MpiCall& call = waiting.call;
  if (const int64_t length_ns = std::min(awaited.start_ns, call.end_ns) - call.start_ns;
      length_ns > 0) {
    waits_.add(
        {call.serial, length_ns, call.rank, call.function, awaited.rank, waiting.share, kind});
  }
}

// The other side came back at `until_ns`, and what is before `from_ns` is known.
void WaitFinder::add_doubt(const Part& waiting, int64_t from_ns, int64_t until_ns) {
  const MpiCall& call = waiting.call;
  const int64_t end_ns = std::min(until_ns, call.end_ns);
  if (end_ns - std::max(from_ns, call.start_ns) >
      (until_ns <= call.end_ns ? 0 : kQuickTransferNs)) {
    waits_.add({call.serial, end_ns - call.start_ns, call.rank, call.function, nullptr,
                waiting.share, kLateSender});
  }
}

void WaitFinder::add_doubts(std::span<const Part> parts) {
  for (const Part& part : parts) {
    if (part.role != SHIM_MESSAGE_POSTED && part.role != SHIM_MESSAGE_AWAITS_COLLECTIVE) {
      add_doubt(part, 0, INT64_MAX);
    }
  }
}

// All of a call's waits begin with the call, so each adds only what it lasts beyond the others.
void WaitFinder::count_once(std::span<Wait> waits) {
  std::ranges::sort(waits, {}, [](const Wait& wait) {
    return std::tuple(wait.awaited == nullptr, wait.kind, -wait.length_ns,
                      wait.awaited != nullptr ? wait.awaited->number() : 0);
  });
  int64_t counted_ns = 0;
  for (const Wait& wait : waits) {
    const int64_t longer_ns = std::max<int64_t>(wait.length_ns - counted_ns, 0);
    counted_ns += longer_ns;
    const int64_t between_ns =
        std::llround(static_cast<double>(longer_ns) * (1.0 - static_cast<double>(wait.share)));
    const int64_t added_ns = longer_ns - between_ns;
    add_capped(wait.rank->unknown_outside_ns, between_ns);
    add_capped(wait.function->unknown_ns, between_ns);
    if (wait.awaited == nullptr) {
      add_unknown_wait({0, 0, 0, wait.rank, wait.function}, added_ns);
    } else {
      add_capped(wait.function->waited[wait.kind], added_ns);
      wait.awaited->hold_up(*wait.rank, wait.kind, added_ns);
    }
  }
}

}  // namespace trace_analyzer
