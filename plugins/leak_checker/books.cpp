#include "books.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <link.h>
#include <unistd.h>

#include <cstdio>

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

Books::Books(const shim::Host& host, bool checks_heap)
    : records_(host),
      run_directory_(host.run_directory()),
      exit_function_(libc_function("exit")),
      has_other_allocator_(checks_heap && is_malloc_replaced()) {}

Ledger& Books::open(Account& account) {
  const BlockedSignals blocked;
  write_check_once();
  if (account.kind.name == SHIM_HANDLE_HEAP && !is_forked_ && !has_other_allocator_) {
    early_heap_.remember();
  }
  account.next_open = std::exchange(open_accounts_, &account);
  Ledger& ledger = account.ledger.emplace(account.kind, records_);
  account.is_open = true;
  return ledger;
}

void Books::write_check_once() {
  if (!are_open()) {
    outcome_ = records_.check();
    are_open_ = true;
  }
}

void Books::check(const void* marker) {
  const shim::Uncancellable uncancellable;
  const ThreadState caller = state_before_exit(exit_function_, marker);
  const Lock lock(mutex_);
  if (are_open() ? outcome_[0] != SHIM_LEAKS_NOT_ENDED : is_forked_) {
    return;
  }
  write_check_once();
  shim_leaks_outcome outcome =
      has_other_allocator_ ? SHIM_LEAKS_OTHER_ALLOCATOR : SHIM_LEAKS_CHECKED;
  for (Account* account = open_accounts_; account != nullptr; account = account->next_open) {
    if (account->kind.name == SHIM_HANDLE_DESCRIPTOR) {
      check_descriptors(ledger_of(*account));
    } else if (account->kind.name == SHIM_HANDLE_HEAP && !has_other_allocator_) {
      outcome = find_lost_blocks(ledger_of(*account), early_heap_, caller, run_directory_);
    }
  }
  outcome_[0] = outcome;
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

// Another thread may have been changing anything, so nothing is freed. The arrays are wiped.
void Books::restart_after_fork() {
  mutex_.reset_after_fork();
  are_open_ = false;
  is_forked_ = true;
  for (Account* account = std::exchange(open_accounts_, nullptr); account != nullptr;
       account = account->next_open) {
    account->is_open = false;
    new (&account->ledger) std::optional<Ledger>();
  }
}

}  // namespace leak_checker
