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

}  // namespace

void Ledger::acquire(uint64_t value, uint64_t bytes, const Origin& origin) {
  if (!use_.is_written()) {
    use_ = records_.use(kind_.name.c_str());
  }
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
  if (holding->references != 0 && --holding->references == 0) {
    count(*holding, -1);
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
    record = records_.released_twice(origin, holding.site);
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
    sites_.push_back({records_.acquisition(origin, static_cast<uint32_t>(sites_.size() + 1))});
    number = static_cast<uint32_t>(sites_.size());
  }
  return number;
}

void Ledger::count(const Holding& holding, int64_t sign) {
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
  held_ += sign;
  held_bytes_ += bytes;
  note_level();
}

void Ledger::note_level() {
  constexpr int64_t kStepsToPeak = 256;  // a smaller change would not show on the track
  const int64_t level = kind_.has_bytes ? held_bytes_ : held_;
  const int64_t peak = use_[kind_.has_bytes ? kPeakBytes : kPeak];
  if (level > peak || level == 0 || std::abs(level - metered_) > peak / kStepsToPeak) {
    metered_ = level;
    meter_.set(records_, kind_.counter_id, level);
  }
  if (held_ > use_[kPeak]) {
    use_[kPeak] = held_;
  }
  if (held_bytes_ > use_[kPeakBytes]) {
    note_peak();
  }
}

void Ledger::note_peak() {
  use_[kPeakBytes] = held_bytes_;
  for (const uint32_t number : changed_since_peak_) {
    Site& site = sites_[number - 1];
    site.has_changed_since_peak = false;
    site.record[kBytesAtPeak] = site.record[kHeld + 1];
    show_if_of_interest(site);
  }
  changed_since_peak_.shrink_to(0);
}

// Most stacks give back all they took, and are then not worth naming or drawing.
void Ledger::show_if_of_interest(const Site& site) {
  site.record.show(site.record[kHeld] != 0 || site.record[kBytesAtPeak] != 0 ||
                   site.is_referred_to);
}

}  // namespace leak_checker
