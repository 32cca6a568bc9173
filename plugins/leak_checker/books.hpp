// One process's ledgers, and the check when it ends.
#pragma once

#include <atomic>

#include "ledger.hpp"
#include "scan/early_heap.hpp"
#include "scan/glibc.hpp"

namespace leak_checker {

// The ledgers of one kind. Each is made when it gets its first handle.
struct Account {
  Account() = default;
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  ~Account();

  Kind kind;
  bool is_heap = false;
  std::array<std::atomic<Ledger*>, 64> ledgers{};
  Account* next = nullptr;
  Level level;

  // Threads mostly allocate from arenas of their own.
  uint32_t part_of(uint64_t value) const {
    return is_heap ? static_cast<uint32_t>(glibc::arena_number(value) % ledgers.size()) : 0;
  }
  Ledger* find_ledger(uint64_t value) const { return ledgers[part_of(value)]; }
};

class Books {
 public:
  Books(const shim::Host& host, bool checks_heap);

  // One thread at a time. The account must last.
  void add(Account& account);

  Ledger& ledger_for(Account& account, uint64_t value) {
    Ledger* ledger = account.find_ledger(value);
    return ledger != nullptr ? *ledger : open(account, account.part_of(value));
  }

  // For a thread whose hook a signal handler has left for good.
  void give_up_locks();

  // Runs once. For _exit, `marker` lies in its wrapper's frame.
  void check(const void* marker);

  void restart_after_fork();

 private:
  template <class Visit>
  void for_each_ledger(Visit visit) const;

  Ledger& open(Account& account, uint32_t part);
  void write_check_once();
  void check_descriptors(Ledger& descriptors);
  shim_leaks_outcome check_heap(const Account& heap, const ThreadState& caller) const;

  Records records_;
  std::string_view run_name_;  // of its folder
  const void* exit_function_;
  bool has_other_allocator_;
  std::atomic<Account*> accounts_ = nullptr;
  OwnedMutex opening_;  // take it before a ledger's, never after
  bool is_forked_ = false;
  Record outcome_;
  EarlyHeap early_heap_;
};

}  // namespace leak_checker
