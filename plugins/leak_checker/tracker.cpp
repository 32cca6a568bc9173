#include "tracker.hpp"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>

#include <span>

#include "scan/glibc.hpp"

namespace leak_checker {
namespace {

Range range_of_loader() {
  const uintptr_t start = _r_debug.r_ldbase;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(start);
  uintptr_t bytes = 0;
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(start + header.e_phoff), header.e_phnum)) {
    bytes = segment.p_type == PT_LOAD ? segment.p_vaddr + segment.p_memsz : bytes;
  }
  return {start, start + bytes};
}

template <class Visit>
void for_each_handle(const Use& use, const shim_call& call, Visit visit) {
  const uint64_t count = use.handles->count(&call);
  for (uint64_t index = 0; index < count; ++index) {
    if (use.handles->exists(&call, index)) {
      visit(index, use.handles->value(&call, index));
    }
  }
}

// glibc aborts at most second frees, but misses some of its smallest blocks.
bool is_on_free_list(const Ledger& heap, const Holding& block) {
  constexpr uint64_t kLargestUnchecked = 120;
  if (block.bytes > kLargestUnchecked) {
    return false;
  }
  const uintptr_t link = glibc::link_in(block.value());
  return link == 0 || heap.was_released(link) || heap.was_released(link + glibc::kHeaderBytes);
}

}  // namespace

Tracking::Tracking(shim::Host& host, bool checks_heap)
    : books(host, checks_heap),
      stacks(host),
      stack_depth(host.setting<uint32_t>("stack_depth")),
      loader(range_of_loader()),
      pending(host) {}

Tracker::Tracker(Tracking& tracking, const shim_function& function)
    : tracking_(tracking),
      function_(function.alias_of != nullptr ? function.alias_of : function.name),
      is_allocator_(std::string_view(function.api) == "allocator") {
  for (const shim_fact& fact : shim::facts_of(function)) {
    error_ = fact.role == SHIM_FACT_ERROR ? &fact : error_;
  }
}

[[gnu::flatten]] void Tracker::enter(const shim::AnyCall& call) const {
  if (call.raw().thread_memory == nullptr) {
    enter_hidden(call.raw());
    return;
  }
  MappedArray<PendingRelease>& pending = tracking_.pending.of(call);
  call.slot<OpenCall>().first_pending = pending.size();
  for (const Use& use : releases_) {
    for_each_handle(use, call.raw(), [&](uint64_t index, uint64_t value) {
      Ledger* ledger = use.account->find_ledger(value);
      if (ledger != nullptr) {
        pending.push_back(release(use, *ledger, index, value));
      }
      const bool is_held = ledger != nullptr && pending.back().before.references != 0;
      if (is_allocator_ && !acquisitions_.empty()) {
        call.slot<OpenCall>().kept_bytes =
            is_held ? malloc_usable_size(reinterpret_cast<void*>(value)) : UINT64_MAX;
      }
    });
  }
}

// A plugin's call into a library may free blocks that the program's calls allocated there.
void Tracker::enter_hidden(const shim_call& call) const {
  for (const Use& use : releases_) {
    for_each_handle(use, call, [&](uint64_t, uint64_t value) {
      if (Ledger* ledger = use.account->find_ledger(value)) {
        if (const Lock lock(ledger->mutex()); lock.is_taken()) {
          ledger->release(value);
        }
      }
    });
  }
}

PendingRelease Tracker::release(const Use& use, Ledger& ledger, uint64_t index,
                                uint64_t value) const {
  ledger.prefetch(value);
  if (is_allocator_) {
    __builtin_prefetch(reinterpret_cast<void*>(value - sizeof value), 1);  // free begins there
  }
  const Lock lock(ledger.mutex());
  PendingRelease made{&use, &ledger, index, ledger.release(value), {}, false};
  if (made.before.key != 0 && made.before.references == 0) {
    // Now, since the call may well crash.
    made.second_release = ledger.count_second_release(
        made.before,
        {use.handles->kind, function_, tracking_.stacks.unwind(tracking_.stack_depth)});
    made.is_surely_second = is_allocator_ && is_on_free_list(ledger, made.before);
  }
  return made;
}

void Tracker::settle(const PendingRelease& release, const shim_call& call) const {
  const Use& use = *release.use;
  const bool is_released = use.handles->is_released(&call, release.index);
  if (release.second_release.is_written()) {
    const bool is_accepted = error_ == nullptr || error_->read(&call) == 0;
    if (is_accepted && !release.is_surely_second &&
        (use.account->kind.is_partly_seen || !is_released)) {
      const Lock lock(release.ledger->mutex());
      Ledger::take_back(release.second_release);
    }
  } else if (!is_released && release.before.references != 0) {
    const Lock lock(release.ledger->mutex());
    release.ledger->undo_release(release.before);
  }
}

// Flattened, since each frame of ours must be unwound.
[[gnu::flatten]] void Tracker::exit(const shim::AnyCall& call) const {
  if (call.unfinished()) {
    tracking_.books.give_up_locks();
  }
  if (has_releases()) {
    MappedArray<PendingRelease>& pending = tracking_.pending.of(call);
    const size_t first = std::min(call.slot<OpenCall>().first_pending, pending.size());
    for (size_t index = first; index < pending.size() && !call.unfinished(); ++index) {
      settle(pending[index], call.raw());
    }
    pending.shrink(first);
  }
  for (const Use& use : acquisitions_) {
    if (!call.unfinished()) {
      acquire(use, call);
    }
  }
}

void Tracker::acquire(const Use& use, const shim::AnyCall& call) const {
  for_each_handle(use, call.raw(), [&](uint64_t index, uint64_t value) {
    Ledger& ledger = tracking_.books.ledger_for(*use.account, value);
    ledger.prefetch(value);
    const uint64_t bytes =
        use.handles->bytes != nullptr ? use.handles->bytes(&call.raw(), index) : 0;
    if (is_allocator_ && !call.answered()) {
      glibc::clear_new_block(value, call.slot<OpenCall>().kept_bytes, bytes);
    }
    const shim::Stack stack = tracking_.stacks.unwind(tracking_.stack_depth);
    // The loader keeps its blocks in ways of its own. Most of its calls bypass the adapter anyway.
    if (is_allocator_ && stack.count != 0 && tracking_.loader.contains(stack.addresses[0])) {
      return;
    }
    const Origin origin{use.handles->kind, function_, stack};
    const Lock lock(ledger.mutex());
    if (use.is_retain) {
      ledger.retain(value, origin);
    } else {
      ledger.acquire(value, bytes, origin);
    }
  });
}

}  // namespace leak_checker
