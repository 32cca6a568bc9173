#include "receive_order.hpp"

namespace shim::mpi_companion {

ReceiveOrder::Ticket ReceiveOrder::post(Envelope wanted) {
  const Entry entry{wanted.key(), posted_++};
  if (wanted.source == kAny || wanted.tag == kAny) {
    undecided_.insert(entry);
  } else {
    unnumbered_.emplace(entry, false);
  }
  return {wanted, entry.second};
}

// One that has its number has its message too, since a later receive got a later one.
void ReceiveOrder::doubt(const Ticket& ticket) {
  if (const Entry entry{ticket.wanted.key(), ticket.place}; unnumbered_.erase(entry) > 0) {
    undecided_.insert(entry);
  }
}

[[gnu::noinline]] void ReceiveOrder::withdraw(const Ticket& ticket) {
  const Entry entry{ticket.wanted.key(), ticket.place};
  unnumbered_.erase(entry);
  numbers_.erase(ticket.place);
  if (undecided_.erase(entry) > 0) {
    settle_after(ticket);
  }
}

void ReceiveOrder::abandon(const Ticket& ticket) {
  if (const auto found = unnumbered_.find({ticket.wanted.key(), ticket.place});
      found != unnumbered_.end()) {
    found->second = true;
  } else {
    withdraw(ticket);
  }
}

uint64_t ReceiveOrder::complete(const Ticket& ticket, Envelope got) {
  // Mostly nothing is in doubt, and no earlier receive of this envelope is open.
  if (const auto first = unnumbered_.lower_bound({got.key(), 0});
      undecided_.empty() && first != unnumbered_.end() &&
      first->first == Entry{got.key(), ticket.place}) {
    unnumbered_.erase(first);
    return counters_[got.key()]++;
  }
  return complete_out_of_turn(ticket, got);
}

[[gnu::noinline]] uint64_t ReceiveOrder::complete_out_of_turn(const Ticket& ticket, Envelope got) {
  const bool was_undecided = undecided_.erase({ticket.wanted.key(), ticket.place}) > 0;
  if (was_undecided) {
    unnumbered_.emplace(Entry{got.key(), ticket.place}, false);
  }
  uint64_t number = kNotYetKnown;
  if (numbers_.contains(ticket.place) || !is_blocked(got, ticket.place)) {
    number = take_number(got, ticket.place);
  } else {
    waiting_.emplace(ticket.place, got);
  }
  if (was_undecided) {
    settle_after(ticket);
  }
  return number;
}

// Each receive that could have taken it has an earlier message.
std::optional<uint64_t> ReceiveOrder::peek(Envelope found) const {
  if (is_blocked(found, posted_)) {
    return std::nullopt;
  }
  const auto counter = counters_.find(found.key());
  const auto pending = std::distance(unnumbered_.lower_bound({found.key(), 0}),
                                     unnumbered_.lower_bound({found.key(), posted_}));
  return (counter != counters_.end() ? counter->second : 0) + static_cast<uint64_t>(pending);
}

[[gnu::noinline]] bool ReceiveOrder::has_undecided_before(Envelope wanted, uint64_t place) const {
  const auto first = undecided_.lower_bound({wanted.key(), 0});
  return first != undecided_.end() && *first < Entry{wanted.key(), place};
}

bool ReceiveOrder::is_blocked(Envelope got, uint64_t place) const {
  return !undecided_.empty() &&
         (has_undecided_before(got, place) || has_undecided_before({kAny, got.tag}, place) ||
          has_undecided_before({got.source, kAny}, place) ||
          has_undecided_before({kAny, kAny}, place));
}

// The receives before it have their messages, and so get their numbers too.
uint64_t ReceiveOrder::take_number(Envelope got, uint64_t place) {
  auto entry = unnumbered_.lower_bound({got.key(), 0});
  while (entry != unnumbered_.end() && entry->first <= Entry{got.key(), place}) {
    const auto [its_key, its_place] = entry->first;
    const bool is_abandoned = entry->second;
    const uint64_t number = counters_[its_key]++;
    entry = unnumbered_.erase(entry);
    if (its_place == place) {
      return number;
    }
    if (!is_abandoned) {
      numbers_.emplace(its_place, number);
    }
  }
  const auto known = numbers_.extract(place);
  return known ? known.mapped() : kNotYetKnown;
}

// It held up only the receives between itself and the next undecided one that wants the same.
[[gnu::noinline]] void ReceiveOrder::settle_after(const Ticket& decided) {
  const uint64_t key = decided.wanted.key();
  const auto like = undecided_.lower_bound({key, 0});
  const uint64_t limit = like != undecided_.end() && like->first == key ? like->second : UINT64_MAX;
  auto next = waiting_.upper_bound(decided.place);
  while (next != waiting_.end() && next->first < limit) {
    const auto [place, got] = *next;
    if (is_blocked(got, place)) {
      ++next;
    } else {
      settle_(place, got, take_number(got, place));
      next = waiting_.erase(next);
    }
  }
}

}  // namespace shim::mpi_companion
