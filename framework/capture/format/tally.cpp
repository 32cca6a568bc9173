#include "capture/format/tally.hpp"

#include <shim/writer.h>

#include <algorithm>

namespace shim::capture {
namespace {

constexpr size_t kSumsWords = sizeof(shim_sums_record) / 8;

// So that a record fits any chunk of a ring.
constexpr size_t kMostCellsInRecord = 256;

}  // namespace

void add_record(Words& words, uint32_t code, uint32_t b, const void* body, size_t body_bytes) {
  words.push_back(shim_short_record(code, static_cast<uint32_t>(body_bytes / 8), b));
  words.append(body, body_bytes / 8);
}

bool Tally::give_cells(Row& row, uint32_t bits) {
  uint64_t* cells = cells_.extend(size_t{1} << bits);
  if (cells == nullptr) {
    return false;
  }
  std::fill(cells, cells_.end(), 0);
  if (row.used_cells != 0) {
    for (const uint64_t cell : this->cells(row)) {
      if (cell != 0) {
        *shim_find_cell(cells, bits, shim_cell_bucket(cell)) = cell;
      }
    }
  }
  row.first_cell = static_cast<size_t>(cells - cells_.data());
  row.cell_bits = bits;
  return true;
}

Tally::Row* Tally::add_row(uint32_t function_id) {
  Row fresh{{0, 0, 0, INT64_MAX, 0}, function_id, 0, 0, 0};
  if (function_id > SHIM_MAX_WIDE_FUNCTION_ID || !places_.reach(function_id + 1) ||
      !give_cells(fresh, 3) || rows_.extend(1) == nullptr) {
    return nullptr;
  }
  places_[function_id] = static_cast<uint32_t>(rows_.size());
  return &(rows_.back() = fresh);
}

void Tally::add_cell(Row& row, uint32_t bucket, uint64_t calls) {
  if (2 * row.used_cells < 1U << row.cell_bits || give_cells(row, row.cell_bits + 2)) {
    ++row.used_cells;
    *shim_find_cell(&cells_[row.first_cell], row.cell_bits, bucket) =
        shim_empty_cell(bucket) + calls;
  }
}

uint32_t& Tally::share_place(uint32_t function_id, uint32_t file_id, uint32_t source_id) {
  const uint64_t key = uint64_t{function_id} << 40 ^ uint64_t { source_id } << 20 ^ file_id;
  for (uint64_t hash = key * 0x9E3779B97F4A7C15U >> 40;; ++hash) {
    uint32_t& place = share_places_[hash & (share_places_.size() - 1)];
    if (place == 0) {
      return place;
    }
    if (const Share& share = shares_[place - 1]; share.function_id == function_id &&
                                                 share.record.file_id == file_id &&
                                                 share.record.source_id == source_id) {
      return place;
    }
  }
}

shim_share_record* Tally::share(uint32_t function_id, uint32_t file_id, uint32_t source_id) {
  if (2 * shares_.size() >= share_places_.size()) {
    if (!share_places_.reach(std::max<size_t>(2 * share_places_.size(), 256))) {
      return nullptr;
    }
    std::ranges::fill(share_places_, 0);
    uint32_t count = 0;
    for (const Share& each : shares_) {
      share_place(each.function_id, each.record.file_id, each.record.source_id) = ++count;
    }
  }
  uint32_t& place = share_place(function_id, file_id, source_id);
  if (place == 0) {
    if (shares_.extend(1) == nullptr) {
      return nullptr;
    }
    shares_.back() = {function_id, {file_id, source_id, 0, 0, 0, 0, 0, 0, 0}};
    place = static_cast<uint32_t>(shares_.size());
  }
  return &shares_[place - 1].record;
}

void Tally::add_sums(uint32_t function_id, std::span<const uint64_t> body) {
  Row* found = row(function_id);
  if (found == nullptr) {
    return;
  }
  shim_sums_record more{};
  std::memcpy(&more, body.data(), sizeof more);
  if (shim_sums_record& sums = found->sums; more.entered != 0) {
    sums = {sums.entered + more.entered, sums.total_ticks + more.total_ticks,
            sums.self_ticks + more.self_ticks, std::min(sums.min_ticks, more.min_ticks),
            std::max(sums.max_ticks, more.max_ticks)};
  }
  for (const uint64_t cell : body.subspan(kSumsWords)) {
    if (shim_cell_bucket(cell) < SHIM_BUCKET_COUNT(SHIM_TOTALS_BITS)) {
      count(*found, shim_cell_bucket(cell), shim_cell_calls(cell));
    }
  }
}

void Tally::add(uint16_t code, uint32_t function_id, std::span<const uint64_t> body) {
  if (code == SHIM_RECORD_SUMS && body.size() >= kSumsWords) {
    add_sums(function_id, body);
  } else if (shim_share_record more{};
             code == SHIM_RECORD_SHARE && body.size() * 8 >= sizeof more) {
    std::memcpy(&more, body.data(), sizeof more);
    add_share(function_id, more);
  }
}

void Tally::add_share(uint32_t function_id, const shim_share_record& more) {
  if (shim_share_record* sum = share(function_id, more.file_id, more.source_id)) {
    sum->calls += more.calls;
    sum->self_ticks += more.self_ticks;
    sum->errors += more.errors;
    sum->calls_with_bytes += more.calls_with_bytes;
    sum->bytes += more.bytes;
    sum->mapped_bytes += more.mapped_bytes;
    sum->stream_bytes += more.stream_bytes;
  }
}

void Tally::move_into(Words& words) {
  for (const Row& each : rows_) {
    shim_sums_record sums = each.sums;
    std::span rest = cells(each);
    while (!rest.empty()) {
      const size_t first = words.size();
      add_record(words, SHIM_RECORD_SUMS, each.function_id, &sums, sizeof sums);
      for (; !rest.empty() && words.size() - first < kMostCellsInRecord; rest = rest.subspan(1)) {
        if (rest.front() != 0) {
          words.push_back(rest.front());
        }
      }
      if (!words.has_failed()) {
        words[first] = shim_short_record(
            SHIM_RECORD_SUMS, static_cast<uint32_t>(words.size() - first - 1), each.function_id);
      }
      sums = {};
    }
  }
  for (const Share& each : shares_) {
    add_record(words, SHIM_RECORD_SHARE, each.function_id, &each.record, sizeof each.record);
  }
  clear();
}

void Tally::clear() {
  for (const Row& each : rows_) {
    places_[each.function_id] = 0;
  }
  if (!shares_.empty()) {
    std::ranges::fill(share_places_, 0);
  }
  rows_.shrink(0);
  cells_.shrink(0);
  shares_.shrink(0);
}

bool Tally::has_failed() const {
  return places_.has_failed() || rows_.has_failed() || cells_.has_failed() ||
         share_places_.has_failed() || shares_.has_failed();
}

Tally& Tallies::of(uint32_t instance, uint32_t thread_id, const ThreadName& name) {
  Owner* further = nullptr;
  for (Owner& owner : owners()) {
    if (owner.instance == instance && owner.thread_id == thread_id) {
      owner.thread_name = name;
      return owner.tally;
    }
    further = owner.instance == instance && owner.thread_id == 0 ? &owner : further;
  }
  const auto apart = static_cast<size_t>(
      std::ranges::count_if(owners(), [](const Owner& owner) { return owner.thread_id != 0; }));
  if (count_ == owners_.size() || (apart == kThreadsApart && further != nullptr)) {
    return (further != nullptr ? *further : owners_.back()).tally;
  }
  Owner& owner = owners_.at(count_++);
  owner.instance = instance;
  owner.thread_id = apart < kThreadsApart ? thread_id : 0;
  owner.thread_name = name;
  return owner.tally;
}

void Tallies::read(std::span<const uint64_t> words) {
  while (!words.empty() && words.front() != 0) {
    const std::span record = take_record(words);
    if (ThreadName name{}; code_of(record[0]) == kTallyOwner && record.size() >= 4) {
      std::memcpy(name.data(), &record[2], sizeof name);
      reading_ = &of(static_cast<uint32_t>(record[1]), b_of(record[0]), name);
    } else if (reading_ != nullptr) {
      reading_->add(code_of(record[0]), b_of(record[0]), record.subspan(1));
    }
  }
}

void Tallies::move_into(Words& words) {
  for (Owner& owner : owners()) {
    if (!owner.tally.rows().empty()) {
      words.push_back(shim_short_record(kTallyOwner, 3, owner.thread_id));
      words.push_back(owner.instance);
      words.append(owner.thread_name.data(), 2);
      owner.tally.move_into(words);
    }
  }
}

void Tallies::forget_owners() {
  for (Owner& owner : owners()) {
    owner.tally.clear();
  }
  count_ = 0;
  reading_ = nullptr;
}

bool Tallies::has_failed() const {
  return std::ranges::any_of(owners_, [](const Owner& owner) { return owner.tally.has_failed(); });
}

}  // namespace shim::capture
