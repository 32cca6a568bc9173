// One process's ledgers, the lock around them, and the check when the process ends.
#pragma once

#include <atomic>
#include <optional>

#include "ledger.hpp"
#include "scan/early_heap.hpp"

namespace leak_checker {

// The ledger of a kind is made when the process first acquires one.
struct Account {
  Kind kind;
  std::optional<Ledger> ledger{};
  std::atomic<bool> is_open = false;
  Account* next_open = nullptr;

  void prefetch(uint64_t value) const {
    if (is_open.load(std::memory_order_acquire) && ledger) {
      ledger->prefetch(value);
    }
  }
};

class Books {
 public:
  Books(const shim::Host& host, bool checks_heap);

  OwnedMutex& mutex() { return mutex_; }

  // Whether the capture exists and has the process's check. It needs no lock.
  bool are_open() const { return are_open_.load(std::memory_order_relaxed); }

  Ledger& ledger_of(Account& account) { return account.ledger ? *account.ledger : open(account); }

  // Runs once, and takes the lock itself. For _exit, `marker` lies in its wrapper's frame.
  void check(const void* marker);

  void restart_after_fork();

 private:
  Ledger& open(Account& account);
  void write_check_once();
  void check_descriptors(Ledger& descriptors);

  Records records_;
  std::string_view run_directory_;
  const void* exit_function_;
  bool has_other_allocator_;
  OwnedMutex mutex_;
  std::atomic<bool> are_open_ = false;
  bool is_forked_ = false;
  Record outcome_;
  EarlyHeap early_heap_;
  Account* open_accounts_ = nullptr;
};

}  // namespace leak_checker
