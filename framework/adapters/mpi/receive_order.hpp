// Which of a sender's messages each receive on one communicator got.
//
// Messages with one source and tag never overtake each other, so the n-th of them goes to the n-th
// receive that takes one, in the order of posting. A receive with a wildcard, or one that is being
// cancelled, shows what it took only when it completes. Until then the receives after it that it
// may have preceded have no number.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

namespace shim::mpi_companion {

constexpr int kAny = -1;

struct Envelope {
  int source;
  int tag;

  bool operator==(const Envelope&) const = default;
  uint64_t key() const {
    return uint64_t{static_cast<uint32_t>(source)} << 32 | static_cast<uint32_t>(tag);
  }
};

class ReceiveOrder {
 public:
  struct Ticket {
    Envelope wanted;
    uint64_t place;  // in the order of posting
  };

  // Is told the number of a receive that had none when it completed.
  using Settle = std::function<void(uint64_t place, Envelope envelope, uint64_t number)>;

  explicit ReceiveOrder(Settle settle) : settle_(std::move(settle)) {}

  Ticket post(Envelope wanted);

  // It may now end without a message.
  void doubt(const Ticket& ticket);

  // It ended without a message.
  void withdraw(const Ticket& ticket);

  // The message's number among those with its envelope, or kNotYetKnown.
  static constexpr uint64_t kNotYetKnown = UINT64_MAX;
  uint64_t complete(const Ticket& ticket, Envelope got);

  // The number of a message that a probe has found, if that is known.
  std::optional<uint64_t> peek(Envelope found) const;

  // It will take a message, but will never be completed.
  void abandon(const Ticket& ticket);

 private:
  using Entry = std::pair<uint64_t, uint64_t>;  // an envelope's key, and a place

  uint64_t complete_out_of_turn(const Ticket& ticket, Envelope got);
  bool has_undecided_before(Envelope wanted, uint64_t place) const;
  bool is_blocked(Envelope got, uint64_t place) const;
  uint64_t take_number(Envelope got, uint64_t place);
  void settle_after(const Ticket& decided);

  Settle settle_;
  uint64_t posted_ = 0;
  std::set<Entry> undecided_;
  std::map<Entry, bool> unnumbered_;                 // true for those that are abandoned
  std::map<uint64_t, Envelope> waiting_;             // completed and unnumbered, by place
  std::unordered_map<uint64_t, uint64_t> numbers_;   // by place, until they are asked for
  std::unordered_map<uint64_t, uint64_t> counters_;  // by envelope
};

}  // namespace shim::mpi_companion
