// The handles of one kind that a process holds, and the stacks that acquired them.
#pragma once

#include "hash_table.hpp"
#include "meter.hpp"

namespace leak_checker {

// It stays after its release, until it is acquired again or there are many such.
struct Holding {
  uint64_t key;  // inverted, so that the scan does not take it for a pointer to the block
  uint64_t bytes;
  uint32_t site;
  uint32_t references : 28;
  uint32_t loss : 4;  // the AcquisitionNumber that counts it besides kHeld

  uint64_t value() const { return ~key; }
  bool is_needed() const { return references != 0; }
};

struct Kind {
  std::string name;
  bool is_partly_seen;
  uint32_t counter_id;  // of its bytes if it has any, and otherwise of its number
  bool has_bytes = false;
};

// The caller keeps threads apart.
class Ledger {
 public:
  Ledger(const Kind& kind, Records& records) : kind_(kind), records_(records) {}

  void prefetch(uint64_t value) const { holdings_.prefetch(~value); }

  void acquire(uint64_t value, uint64_t bytes, const Origin& origin);

  // A handle that is not held is acquired by this.
  void retain(uint64_t value, const Origin& origin);

  // Returns the holding as it was, which is zeroed if the handle was never seen.
  Holding release(uint64_t value);
  void undo_release(const Holding& before);

  bool was_released(uint64_t value) const;

  // Counts a second release of the holding. `take_back` gets the result.
  Record count_second_release(const Holding& holding, const Origin& origin);
  static void take_back(const Record& second_release);

  // With holdings that are released, and empty ones.
  std::span<Holding> holdings() const { return holdings_.slots(); }
  void mark_lost(Holding& holding, AcquisitionNumber loss);

 private:
  struct Site {
    Record record;
    bool has_changed_since_peak = false;
    bool is_referred_to = false;
  };

  // By a hash of the function and stack, which is wide enough to stand for them.
  template <class Value>
  struct ByStack {
    uint64_t key;
    Value value;

    bool is_needed() const { return key != 0; }
  };

  uint32_t site_of(const Origin& origin);
  void count(const Holding& holding, int64_t sign);
  void note_level();
  void note_peak();
  static void show_if_of_interest(const Site& site);

  const Kind& kind_;
  Records& records_;
  HashTable<Holding> holdings_;
  MappedArray<Site> sites_;  // a site's number is one more than its index
  HashTable<ByStack<uint32_t>> site_numbers_;
  HashTable<ByStack<Record>> second_releases_;
  MappedArray<uint32_t> changed_since_peak_;
  Record use_;

  // These change with every call, so threads pass their cache line around.
  alignas(64) int64_t held_ = 0;
  int64_t held_bytes_ = 0;
  int64_t metered_ = 0;
  Meter meter_;
};

}  // namespace leak_checker
