#include "books.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <shim/support/text.hpp>

#include "scan/reachability.hpp"

namespace leak_checker {
namespace {

void* libc_function(const char* name) { return dlsym(dlopen(LIBC_SO, RTLD_LAZY), name); }

bool is_other_malloc(void* used) {
  Dl_info place;
  void* symbol = nullptr;
  // A program at a fixed address has a stub for each function whose address it takes.
  return used != libc_function("malloc") && dladdr1(used, &place, &symbol, RTLD_DL_SYMENT) != 0 &&
         symbol != nullptr && static_cast<const Elf64_Sym*>(symbol)->st_shndx != SHN_UNDEF;
}

// Each of the two misses some libraries.
bool is_malloc_replaced() {
  return is_other_malloc(dlsym(RTLD_DEFAULT, "malloc")) ||
         is_other_malloc(dlvsym(RTLD_DEFAULT, "malloc", "GLIBC_2.2.5"));
}

}  // namespace

Account::~Account() {
  for (Ledger* ledger : ledgers) {
    if (ledger != nullptr) {
      ledger->~Ledger();
      munmap(ledger, sizeof(Ledger));
    }
  }
}

Books::Books(const shim::Host& host, bool checks_heap)
    : records_(host),
      run_name_(shim::file_name_of(host.run_directory())),
      exit_function_(libc_function("exit")),
      has_other_allocator_(checks_heap && is_malloc_replaced()) {}

void Books::add(Account& account) {
  account.next = accounts_;
  accounts_ = &account;
}

template <class Visit>
void Books::for_each_ledger(Visit visit) const {
  for (Account* account = accounts_; account != nullptr; account = account->next) {
    for (Ledger* ledger : account->ledgers) {
      if (ledger != nullptr) {
        visit(*ledger);
      }
    }
  }
}

Ledger& Books::open(Account& account, uint32_t part) {
  const shim::BlockedSignals blocked;
  const Lock lock(opening_);
  if (account.ledgers[part] == nullptr) {
    write_check_once();
    if (account.is_heap && !is_forked_ && !has_other_allocator_) {
      early_heap_.remember();
    }
    account.ledgers[part] =
        new (map_memory(sizeof(Ledger))) Ledger(account.kind, account.level, part, records_);
  }
  return *account.ledgers[part];
}

void Books::write_check_once() {
  if (!outcome_.is_written()) {
    outcome_ = records_.check();
  }
}

void Books::give_up_locks() {
  records_.mutex().unlock();
  for_each_ledger([](Ledger& ledger) { ledger.mutex().unlock(); });
}

void Books::check(const void* marker) {
  const shim::Uncancellable uncancellable;
  const shim::BlockedSignals blocked;
  const ThreadState caller = state_before_exit(exit_function_, marker);
  give_up_locks();
  const Lock lock(opening_);
  if (outcome_.is_written() ? outcome_[0] != SHIM_LEAKS_NOT_ENDED : is_forked_) {
    return;
  }
  write_check_once();
  for_each_ledger([](Ledger& ledger) { ledger.mutex().lock(); });
  shim_leaks_outcome outcome = SHIM_LEAKS_CHECKED;
  for (const Account* account = accounts_; account != nullptr; account = account->next) {
    if (account->is_heap) {
      outcome = check_heap(*account, caller);
    } else if (account->kind.name == SHIM_HANDLE_DESCRIPTOR && account->ledgers[0] != nullptr) {
      check_descriptors(*account->ledgers[0]);
    }
  }
  outcome_[0] = outcome;
  give_up_locks();
}

shim_leaks_outcome Books::check_heap(const Account& heap, const ThreadState& caller) const {
  if (has_other_allocator_) {
    return SHIM_LEAKS_OTHER_ALLOCATOR;
  }
  MappedArray<Ledger*> holders;
  for (Ledger* ledger : heap.ledgers) {
    if (ledger != nullptr && std::ranges::any_of(ledger->holdings(), &Holding::is_needed)) {
      holders.push_back(ledger);
    }
  }
  return holders.empty() ? SHIM_LEAKS_CHECKED
                         : find_lost_blocks(holders, early_heap_, caller, run_name_);
}

// Some were closed unseen, as by close_range.
void Books::check_descriptors(Ledger& descriptors) {
  constexpr size_t kMostNamed = 1000;
  size_t named = 0;
  for (const Holding& holding : descriptors.holdings()) {
    if (holding.references == 0) {
      continue;
    }
    const auto descriptor = static_cast<int>(holding.value());
    std::array<char, 40> link;
    static_cast<void>(snprintf(link.data(), link.size(), "/proc/thread-self/fd/%d", descriptor));
    std::array<char, 512> path{};
    if (fcntl(descriptor, F_GETFD) < 0) {
      descriptors.release(holding.value());
    } else if (++named <= kMostNamed && readlink(link.data(), path.data(), path.size() - 1) > 0) {
      records_.left_open(path.data(), holding.site);
    }
  }
}

// The ledgers' memory is wiped, and not freed: another thread may have been changing it.
void Books::restart_after_fork() {
  opening_.reset_after_fork();
  records_.mutex().reset_after_fork();
  outcome_ = {};
  is_forked_ = true;
  for (Account* account = accounts_; account != nullptr; account = account->next) {
    std::fill(account->ledgers.begin(), account->ledgers.end(), nullptr);
    new (&account->level) Level();
  }
}

}  // namespace leak_checker
