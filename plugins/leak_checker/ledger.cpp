#include "ledger.hpp"

namespace leak_checker {
namespace {

uint64_t hash_of(const Origin& origin, uint64_t seed) {
  uint64_t hash = reinterpret_cast<uintptr_t>(origin.function) + seed * kScatter;
  for (const uintptr_t address : std::span(origin.stack.addresses).first(origin.stack.count)) {
    const __uint128_t product = __uint128_t{hash ^ address} * kScatter;
    hash = static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }
  return hash | 1;
}

// Returns whether it was lower.
bool raise_to(std::atomic<int64_t>& peak, int64_t level) {
  int64_t known = peak;
  while (known < level && !peak.compare_exchange_weak(known, level)) {
  }
  return known < level;
}

}  // namespace

void Ledger::acquire(uint64_t value, uint64_t bytes, const Origin& origin) {
  ++use_[kAcquired];
  Holding& holding = holdings_.find_or_add(~value);
  if (holding.references != 0 && !kind_.is_partly_seen) {
    ++holding.references;  // MPI gives one handle for all the requests that are complete at once
    return;
  }
  if (holding.references != 0) {
    count(holding, -1);
  }
  holding = {~value, bytes, site_of(origin), 1, kHeld};
  count(holding, 1);
}

void Ledger::retain(uint64_t value, const Origin& origin) {
  if (Holding* holding = holdings_.find(~value); holding != nullptr && holding->references != 0) {
    ++holding->references;
  } else {
    acquire(value, 0, origin);
  }
}

Holding Ledger::release(uint64_t value) {
  Holding* holding = holdings_.find(~value);
  if (holding == nullptr || holding->site == 0) {  // a signal handler may have cut its entry short
    return {};
  }
  const Holding before = *holding;
  if (before.references != 0) {
    --holding->references;
  }
  if (before.references == 1) {
    count(before, -1);
  }
  return before;
}

void Ledger::undo_release(const Holding& before) {
  Holding& holding = holdings_.find_or_add(before.key);
  if (holding.references != 0) {
    ++holding.references;
  } else {
    holding = before;
    holding.references = 1;
    count(holding, 1);
  }
}

bool Ledger::was_released(uint64_t value) const {
  const Holding* holding = holdings_.find(~value);
  return holding != nullptr && holding->references == 0;
}

Record Ledger::count_second_release(const Holding& holding, const Origin& origin) {
  Record& record = second_releases_.find_or_add(hash_of(origin, holding.site)).value;
  if (!record.is_written()) {
    record = records_.released_twice(origin, {part_, holding.site});
  }
  ++record[0];
  record.show(true);
  Site& site = sites_[holding.site - 1];
  site.is_referred_to = true;
  show_if_of_interest(site);
  return record;
}

void Ledger::take_back(const Record& second_release) {
  second_release.show(--second_release[0] != 0);
}

void Ledger::mark_lost(Holding& holding, AcquisitionNumber loss) {
  const Record& record = sites_[holding.site - 1].record;
  holding.loss = loss & 0xFU;
  record[loss] += 1;
  record[loss + 1] += static_cast<int64_t>(holding.bytes);
}

uint32_t Ledger::site_of(const Origin& origin) {
  uint32_t& number = site_numbers_.find_or_add(hash_of(origin, 0)).value;
  if (number == 0) {
    sites_.push_back(
        {records_.acquisition(origin, {part_, static_cast<uint32_t>(sites_.size() + 1)})});
    number = static_cast<uint32_t>(sites_.size());
  }
  return number;
}

void Ledger::count(const Holding& holding, int64_t sign) {
  catch_up_with_peak();
  const int64_t bytes = sign * static_cast<int64_t>(holding.bytes);
  Site& site = sites_[holding.site - 1];
  site.record[kHeld] += sign;
  site.record[kHeld + 1] += bytes;
  if (holding.loss != kHeld) {
    site.record[holding.loss] += sign;
    site.record[holding.loss + 1U] += bytes;
  }
  if (site.record[kHeld] <= 1) {
    show_if_of_interest(site);
  }
  if (!site.has_changed_since_peak) {
    site.has_changed_since_peak = true;
    changed_since_peak_.push_back(holding.site);
  }
  change_level(sign, bytes);
}

void Ledger::change_level(int64_t handles, int64_t bytes) {
  constexpr int64_t kStepsToPeak = 256;  // a smaller change would not show on the track
  const int64_t held = level_.held += handles;
  const int64_t held_bytes = level_.bytes += bytes;
  const int64_t level = kind_.has_bytes ? held_bytes : held;
  const int64_t peak = kind_.has_bytes ? level_.peak_bytes : level_.peak;
  if (level > peak || level == 0 || std::abs(level - level_.metered) > peak / kStepsToPeak) {
    level_.metered.store(level, std::memory_order_relaxed);
    level_.meter.set(records_, kind_.counter_id, level);
  }
  if (raise_to(level_.peak, held)) {
    use_[kPeak] = held;
  }
  if (raise_to(level_.peak_bytes, held_bytes)) {
    catch_up_with_peak();
  }
}

// What this ledger holds is what it held at the latest peak, or it would know of that already.
void Ledger::catch_up_with_peak() {
  const int64_t peak_bytes = level_.peak_bytes;
  if (peak_bytes <= use_[kPeakBytes]) {
    return;
  }
  for (const uint32_t number : changed_since_peak_) {
    Site& site = sites_[number - 1];
    site.has_changed_since_peak = false;
    site.record[kBytesAtPeak] = site.record[kHeld + 1];
    show_if_of_interest(site);
  }
  changed_since_peak_.shrink(0);
  use_[kPeakBytes] = peak_bytes;
}

// Most stacks give back all they took, and are then not worth naming or drawing.
void Ledger::show_if_of_interest(const Site& site) {
  site.record.show(site.record[kHeld] != 0 || site.record[kBytesAtPeak] != 0 ||
                   site.is_referred_to);
}

}  // namespace leak_checker
