#include "totals.hpp"

#include <shim/annotate.h>
#include <shim/runtimes.h>
#include <shim/traits.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <shim/support/memory.hpp>

namespace host_profiler {

void Totals::subscribe(const shim::Filter& filter) {
  host_.for_each_function(
      filter,
      [this](const shim_function& function, uint32_t id) {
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
      },
      SHIM_INTERNAL_CALLS);
}

Totals::~Totals() {
  for (Ledger* ledger = ledgers_; ledger != nullptr;) {
    for (Page* page : ledger->pages) {
      if (page != nullptr) {
        munmap(page, sizeof(Page));
      }
    }
    munmap(std::exchange(ledger, ledger->next), sizeof(Ledger));
  }
}

Totals::Lease::~Lease() {
  if (ledger != nullptr) {
    ledger->is_taken = false;
  }
}

Totals::Ledger* Totals::take_ledger() {
  for (Ledger* ledger = ledgers_; ledger != nullptr; ledger = ledger->next) {
    if (!ledger->is_taken.exchange(true)) {
      ledger->children_ticks = 0;
      return ledger;
    }
  }
  shim_writer* writer = shim::capture_of(host_).open_writer(host_.raw(), SHIM_WRITER_KEEP_MAPPED);
  void* memory = writer != nullptr ? shim::map_unlocked(sizeof(Ledger)) : nullptr;
  if (memory == nullptr) {
    shim::capture_of(host_).count_lost(host_.raw(), 1);
    return nullptr;
  }
  auto* ledger = static_cast<Ledger*>(memory);
  ledger->is_taken = true;
  ledger->writer = writer;
  ledger->next = ledgers_;
  while (!ledgers_.compare_exchange_weak(ledger->next, ledger)) {
  }
  return ledger;
}

shim_sums_record* Totals::add_cells(const Ledger& ledger, uint32_t function_id, Entry& entry,
                                    uint32_t events) {
  const auto bits = static_cast<uint16_t>(std::max(entry.cell_bits + 1, 2));
  auto* record = static_cast<shim_sums_record*>(
      shim_write_record(ledger.writer, SHIM_RECORD_SUMS, function_id, nullptr,
                        sizeof(shim_sums_record) + (sizeof(uint64_t) << bits), events));
  if (record != nullptr) {
    entry.cells = reinterpret_cast<uint64_t*>(record + 1);
    entry.cell_bits = bits;
    entry.free_cells = static_cast<uint16_t>((3U << bits) / 4);
  }
  return record;
}

[[gnu::noinline]] void Totals::count_in_new_cell(Ledger& ledger, uint32_t function_id,
                                                 uint32_t bucket) {
  Entry& entry = ledger.entry(function_id);
  if (entry.free_cells != 0 || add_cells(ledger, function_id, entry, 0) != nullptr) {
    --entry.free_cells;
    *shim_find_cell(entry.cells, entry.cell_bits, bucket) = shim_empty_cell(bucket) + 1;
    return;
  }
  // The capture says that it could not grow. The call still counts, with the nearest duration.
  const auto distance = [bucket](uint64_t cell) {
    return std::abs(int64_t{shim_cell_bucket(cell)} - bucket);
  };
  ++*std::ranges::min_element(entry.cells, entry.cells + (1U << entry.cell_bits), {}, distance);
}

void Totals::enter(uint32_t function_id, const shim::AnyCall& call, Files files) {
  Lease& lease = leases_.of(call);
  if (SHIM_UNLIKELY(lease.ledger == nullptr) && (lease.ledger = take_ledger()) == nullptr) {
    return;
  }
  Ledger& ledger = *lease.ledger;
  Page*& page = ledger.pages[function_id / kPageEntries];
  if (SHIM_UNLIKELY(page == nullptr) &&
      (page = static_cast<Page*>(shim::map_unlocked(sizeof(Page)))) == nullptr) {
    shim::capture_of(host_).count_lost(host_.raw(), 1);
    return;
  }
  Entry& entry = ledger.entry(function_id);
  if (SHIM_UNLIKELY(entry.record == nullptr)) {
    entry.record = add_cells(ledger, function_id, entry, 1);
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
  ledger.open_calls[call.depth()] = {std::exchange(ledger.children_ticks, 0), files};
  start_ticks_of(call) = shim_now(ledger.writer);
}

std::optional<uint64_t> Totals::exit(uint32_t function_id, const shim::AnyCall& call) {
  const uint64_t start_ticks = start_ticks_of(call);
  if (start_ticks == 0) {
    return std::nullopt;
  }
  Ledger& ledger = *leases_.of(call).ledger;
  constexpr uint64_t kLongCallTicks = 1 << 14;  // some microseconds
  uint64_t ticks = std::max(shim_now(ledger.writer), start_ticks) - start_ticks;
  if (SHIM_UNLIKELY(ticks >= kLongCallTicks) && gaps_ != nullptr) {
    ticks -= gaps_->ticks_within(start_ticks, start_ticks + ticks);
  }
  const OpenCall& open = ledger.open_calls[call.depth()];
  const uint64_t children_ticks = std::exchange(ledger.children_ticks, open.siblings_ticks + ticks);
  Entry& entry = ledger.entry(function_id);
  const bool is_outermost = entry.outermost_level == call.depth() + 1;
  entry.outermost_level = is_outermost ? 0 : entry.outermost_level;
  if (call.unfinished()) {
    start_ticks_of(call) = 0;  // the hook may be repeated
    // As in a trace, only the program's own functions keep their time.
    if ((shim_traits_of(call.raw().function) & SHIM_TRAIT_FRAME) == 0) {
      return std::nullopt;
    }
  }
  const uint64_t self_ticks = ticks - std::min(children_ticks, ticks);
  shim_sums_record& record = *entry.record;
  record.total_ticks += is_outermost ? ticks : 0;
  record.self_ticks += self_ticks;
  if (call.unfinished()) {
    return std::nullopt;
  }
  record.min_ticks = std::min(record.min_ticks, ticks);
  record.max_ticks = std::max(record.max_ticks, ticks);
  const uint32_t bucket = shim_bucket_of(ticks, SHIM_TOTALS_BITS);
  if (uint64_t& cell = *shim_find_cell(entry.cells, entry.cell_bits, bucket);
      SHIM_UNLIKELY(cell == 0)) {
    count_in_new_cell(ledger, function_id, bucket);
  } else {
    ++cell;
  }
  return self_ticks;
}

// It counts as a call that began earlier, but as no other's child.
void Totals::add_stretch(uint32_t function_id, const shim::AnyCall& call, uint64_t since) {
  if (since == 0) {
    return;
  }
  enter(function_id, call);
  if (start_ticks_of(call) != 0) {
    start_ticks_of(call) = since;
    exit(function_id, call);
    Ledger& ledger = *leases_.of(call).ledger;
    ledger.children_ticks = ledger.open_calls[call.depth()].siblings_ticks;
  }
}

Totals::Files Totals::files_of(const shim::AnyCall& call) const {
  return leases_.of(call).ledger->open_calls[call.depth()].files;
}

bool Totals::has_room_for_files(const shim::AnyCall& call) const {
  const Ledger* ledger = leases_.of(call).ledger;
  return ledger == nullptr || ledger->file_share_count < kMostFileShares;
}

shim_share_record* Totals::share_of(uint32_t function_id, const shim::AnyCall& call, Files files) {
  Ledger& ledger = *leases_.of(call).ledger;
  const auto add = [&](Files named) {
    const shim_share_record share{named.file_id, named.source_id, 0, 0, 0, 0, 0, 0, 0};
    return static_cast<shim_share_record*>(
        shim_write_record(ledger.writer, SHIM_RECORD_SHARE, function_id, &share, sizeof share, 0));
  };
  for (size_t place = function_id * 1021 + files.file_id * 31 + files.source_id;
       (files.file_id | files.source_id) != 0; ++place) {
    FileShare& share = ledger.file_shares[place % kSharePlaces];
    if (share.record == nullptr && has_room_for_files(call)) {
      share = {function_id, add(files)};
      ledger.file_share_count += share.record != nullptr ? 1 : 0;
    }
    if (share.record == nullptr) {
      break;
    }
    if (share.function_id == function_id && share.record->file_id == files.file_id &&
        share.record->source_id == files.source_id) {
      return share.record;
    }
  }
  shim_share_record*& rest = ledger.entry(function_id).share_without_file;
  return rest != nullptr ? rest : rest = add({});
}

uint64_t Totals::take_children_ticks(const shim::AnyCall& call) {
  Ledger* ledger = leases_.of(call).ledger;
  return ledger != nullptr ? std::exchange(ledger->children_ticks, 0) : 0;
}

}  // namespace host_profiler
