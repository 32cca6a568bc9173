#include "totals.hpp"

#include <shim/annotate.h>
#include <shim/runtimes.h>
#include <sys/mman.h>

#include <algorithm>

namespace host_profiler {

Totals::Totals(shim::Host& host, const shim::Filter& filter) : host_(host), leases_(host) {
  host.for_each_function(filter, [this](const shim_function& function, uint32_t id) {
    if (shim_is_counter(&function)) {
      return shim_hooks{};
    }
    if (const shim_fact* since = shim_find_fact(&function, SHIM_FACT_SINCE)) {
      return host_.hooks(
          [this, id, since](const shim::AnyCall& call) {
            add_stretch(id, call, static_cast<uint64_t>(since->read(&call.raw())));
          },
          shim::NoHook{});
    }
    return host_.hooks([this, id](const shim::AnyCall& call) { enter(id, call); },
                       [this, id](const shim::AnyCall& call) { exit(id, call); });
  });
}

Totals::~Totals() {
  for (Ledger* ledger = ledgers_; ledger != nullptr;) {
    munmap(std::exchange(ledger, ledger->next), sizeof(Ledger));
  }
}

Totals::Lease::~Lease() {
  if (ledger != nullptr) {
    ledger->is_taken = false;
  }
}

Totals::Ledger& Totals::take_ledger() {
  for (Ledger* ledger = ledgers_; ledger != nullptr; ledger = ledger->next) {
    if (!ledger->is_taken.exchange(true)) {
      return *ledger;
    }
  }
  shim_writer* writer = shim::capture_of(host_).open_writer(host_.raw(), SHIM_WRITER_KEEP_MAPPED);
  void* memory =
      mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (writer == nullptr || memory == MAP_FAILED) {
    throw std::bad_alloc();
  }
  auto* ledger = static_cast<Ledger*>(memory);
  ledger->is_taken = true;
  ledger->writer = writer;
  ledger->next = ledgers_;
  while (!ledgers_.compare_exchange_weak(ledger->next, ledger)) {
  }
  return *ledger;
}

void Totals::enter(uint32_t function_id, const shim::AnyCall& call) {
  Lease& lease = leases_.of(call);
  if (SHIM_UNLIKELY(lease.ledger == nullptr)) {
    lease.ledger = &take_ledger();
  }
  Ledger& ledger = *lease.ledger;
  Entry& entry = ledger.entries[function_id];
  if (SHIM_UNLIKELY(entry.record == nullptr)) {
    entry.record = static_cast<shim_totals_record*>(shim_write_record(
        ledger.writer, SHIM_RECORD_TOTALS, function_id, nullptr, sizeof(shim_totals_record), 1));
    if (entry.record == nullptr) {
      return;
    }
    entry.record->min_ticks = INT64_MAX;
  }
  ++entry.record->entered;
  // A call at this depth or deeper cannot still be open, even if its exit hook was cut short.
  if (entry.outermost_level == 0 || entry.outermost_level > call.depth()) {
    entry.outermost_level = call.depth() + 1;
  }
  const uint64_t siblings_ticks = std::exchange(ledger.children_ticks, 0);
  call.slot<OpenCall>() = {shim_now(ledger.writer), siblings_ticks};
}

void Totals::exit(uint32_t function_id, const shim::AnyCall& call) {
  const OpenCall& open = call.slot<OpenCall>();
  if (open.start_ticks == 0) {
    return;
  }
  Ledger& ledger = *leases_.of(call).ledger;
  const uint64_t ticks = std::max(shim_now(ledger.writer), open.start_ticks) - open.start_ticks;
  const uint64_t children_ticks = std::exchange(ledger.children_ticks, open.siblings_ticks + ticks);
  Entry& entry = ledger.entries[function_id];
  const bool is_outermost = entry.outermost_level == call.depth() + 1;
  entry.outermost_level = is_outermost ? 0 : entry.outermost_level;
  if (call.unfinished()) {
    return;
  }
  shim_totals_record& record = *entry.record;
  record.total_ticks += is_outermost ? ticks : 0;
  record.self_ticks += ticks - std::min(children_ticks, ticks);
  record.min_ticks = std::min(record.min_ticks, ticks);
  record.max_ticks = std::max(record.max_ticks, ticks);
  ++record.buckets[shim_bucket_of(ticks, SHIM_TOTALS_BITS)];
}

// It counts as a call that began earlier, but as no other's child.
void Totals::add_stretch(uint32_t function_id, const shim::AnyCall& call, uint64_t since) {
  if (since == 0) {
    return;
  }
  enter(function_id, call);
  if (auto& open = call.slot<OpenCall>(); open.start_ticks != 0) {
    open.start_ticks = since;
    exit(function_id, call);
    leases_.of(call).ledger->children_ticks = open.siblings_ticks;
  }
}

}  // namespace host_profiler
