// Some or all of the handles of one kind that a process holds, and the stacks that acquired them.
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

// How much of a kind is held over all its ledgers. It is the one cache line that threads pass
// around.
struct alignas(64) Level {
  std::atomic<int64_t> held = 0;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> peak = 0;
  std::atomic<int64_t> peak_bytes = 0;
  std::atomic<int64_t> metered = 0;
  Meter meter;
};

class Ledger {
 public:
  Ledger(const Kind& kind, Level& level, uint32_t part, Records& records)
      : kind_(kind),
        level_(level),
        part_(part),
        records_(records),
        use_(records.use(kind.name.c_str(), part)) {}

  // All but `prefetch` need it held.
  OwnedMutex& mutex() { return mutex_; }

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
  void change_level(int64_t handles, int64_t bytes);
  void catch_up_with_peak();
  static void show_if_of_interest(const Site& site);

  OwnedMutex mutex_;
  const Kind& kind_;
  Level& level_;
  uint32_t part_;
  Records& records_;
  HashTable<Holding> holdings_;
  MappedArray<Site> sites_;  // a site's number is one more than its index
  HashTable<ByStack<uint32_t>> site_numbers_;
  HashTable<ByStack<Record>> second_releases_;
  MappedArray<uint32_t> changed_since_peak_;
  Record use_;
};

}  // namespace leak_checker
