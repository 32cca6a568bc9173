#include "host/files.hpp"

#include <shim/traits.h>

#include <cmath>

#include "tools/merging.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr std::array<const char*, 3> kDirections{"read", "write", "other"};

constexpr const char* kOtherFiles = "(other files)";

size_t direction_of(Access access) {
  if (is_reading(access)) {
    return 0;
  }
  return access == Access::kOther ? 2 : 1;
}

}  // namespace

Access access_of(const shim_name& function) {
  constexpr std::array<std::pair<uint64_t, Access>, 8> kByTrait{
      {{SHIM_TRAIT_READS, Access::kRead},
       {SHIM_TRAIT_WRITES, Access::kWrite},
       {SHIM_TRAIT_READS_BUFFERED, Access::kBufferedRead},
       {SHIM_TRAIT_WRITES_BUFFERED, Access::kBufferedWrite},
       {SHIM_TRAIT_REFILLS, Access::kRefill},
       {SHIM_TRAIT_DRAINS, Access::kDrain},
       {SHIM_TRAIT_FLUSHES, Access::kFlush},
       {SHIM_TRAIT_SYNCS, Access::kSync}}};
  for (const auto& [trait, access] : kByTrait) {
    if ((function.traits & trait) != 0) {
      return access;
    }
  }
  return Access::kOther;
}

void FileTable::Traffic::add(uint64_t more_bytes, uint64_t calls) {
  bytes += more_bytes;
  sizes.add(static_cast<int64_t>(more_bytes / std::max<uint64_t>(calls, 1)), calls);
}

void FileTable::Traffic::add(const Traffic& other) {
  bytes += other.bytes;
  sizes.merge(other.sizes);
}

void FileTable::add(const shim_event& event, const CallFacts& facts, Access access) {
  if (facts.source != nullptr) {
    add_to_row(facts.source, direction_of(Access::kRead), event, facts, Access::kRead);
  }
  if (facts.file != nullptr || (facts.source == nullptr && access != Access::kOther)) {
    add_to_row(facts.file != nullptr ? facts.file : kOtherFiles, direction_of(access), event, facts,
               access);
  }
}

void FileTable::note_refill(const char* file) {
  if (const auto row = rows_.find({file, direction_of(Access::kRefill)}); row != rows_.end()) {
    row->second.has_refills_or_drains = true;
  }
}

void FileTable::add_to_row(const char* file, size_t direction, const shim_event& event,
                           const CallFacts& facts, Access access) {
  Row& row = rows_[{file, direction}];
  row.file = file;
  row.direction = kDirections.at(direction);
  // One that a stream's function caused is part of that call.
  const bool is_streams_own = access == Access::kRefill || access == Access::kDrain;
  if (!is_streams_own || event.caller_count == 0 ||
      shim::callers_of(event).back().name->api != event.name->api) {
    row.calls += facts.calls;
    row.errors += facts.errors;
  }
  row.mapped_bytes += facts.mapped_bytes;
  row.has_refills_or_drains |= is_streams_own;
  add_to(row.total_ns, facts.self_ns);

  const auto bytes = static_cast<uint64_t>(std::max<int64_t>(facts.bytes.value_or(0), 0));
  if (!is_buffered(access)) {
    if (facts.bytes) {
      row.moved.add(bytes, facts.calls);
    }
    row.has_uncounted_moves |=
        !facts.bytes && (access == Access::kRead || access == Access::kWrite);
  } else if (has_holes_ || (event.track->process->flags & SHIM_PROCESS_HAS_ALL_BYTES) == 0) {
    row.buffered.add(bytes, facts.calls);
    row.has_uncounted_buffering |= !facts.bytes;
  } else if (access == Access::kBufferedRead && bytes != 0 && file != kOtherFiles) {
    row.has_uncounted_buffering = true;  // a stream that maps its file has no refills to count
  }
}

void FileTable::merge(FileTable&& other) { merge_rows(rows_, other.rows_); }

void FileTable::Row::merge(const Row& other) {
  calls += other.calls;
  errors += other.errors;
  mapped_bytes += other.mapped_bytes;
  add_to(total_ns, other.total_ns);
  moved.add(other.moved);
  buffered.add(other.buffered);
  has_refills_or_drains |= other.has_refills_or_drains;
  has_uncounted_buffering |= other.has_uncounted_buffering;
  has_uncounted_moves |= other.has_uncounted_moves;
}

bool FileTable::Row::has_bytes() const {
  return (has_refills_or_drains || !has_uncounted_buffering) &&
         (moved.bytes != 0 || !has_uncounted_moves);
}

double FileTable::Row::bytes_per_s() const {
  return total_ns <= 0 ? 0 : static_cast<double>(moved.bytes) * 1e9 / static_cast<double>(total_ns);
}

void FileTable::Row::report(const shim::Report& report) const {
  if (file != nullptr) {
    report.name("file", file);
  }
  report.text({"direction", file != nullptr ? "direction" : "all files",
               file != nullptr ? SHIM_QUALIFIES : SHIM_NAMES},
              direction);
  report.count("calls", calls);
  report.time({"total_ns", "time", SHIM_WEIGHS}, total_ns);
  report.bytes({"bytes", SHIM_OPTIONAL}, has_bytes() ? std::optional(moved.bytes) : std::nullopt);
  if (moved.bytes != 0 && has_bytes()) {
    report.bytes({"mean_bytes", "mean size"}, mean_of(moved.bytes, moved.sizes.count()));
    report.value({"bytes_per_s", "rate"}, SHIM_UNIT_BYTES_PER_S, std::round(bytes_per_s()));
    report.table({"sizes", "Calls by size", SHIM_HISTOGRAM}, moved.sizes.bins(0),
                 [&](const Histogram::Bin& bin) {
                   report.bytes({"from_bytes", SHIM_QUALIFIES}, bin.from);
                   report.bytes("to_bytes", bin.to);
                   report.count("calls", bin.count);
                 });
  }
  if (mapped_bytes != 0) {
    report.bytes({"mapped_bytes", "mapped"}, mapped_bytes);
  }
  report.count({"errors", SHIM_OPTIONAL}, errors);
}

// Each has the bytes that are known.
std::array<FileTable::Row, 3> FileTable::sum_directions() {
  std::array<Row, 3> sums;
  for (auto& [key, row] : rows_) {
    if (!row.has_refills_or_drains) {
      row.moved.add(row.buffered);
    }
    Row& sum = sums.at(key.second);
    sum.direction = row.direction;
    sum.calls += row.calls;
    sum.errors += row.errors;
    sum.mapped_bytes += row.mapped_bytes;
    sum.has_uncounted_moves |= !row.has_bytes();
    add_to(sum.total_ns, row.total_ns);
    if (row.has_bytes()) {
      sum.moved.add(row.moved);
    }
  }
  return sums;
}

void FileTable::report(const shim::Report& report) {
  const std::array<Row, 3> directions = sum_directions();
  std::vector<const Row*> rows;
  for (const Row& row : directions) {
    if (row.direction != nullptr) {
      rows.push_back(&row);
    }
  }
  const size_t direction_count = rows.size();
  for (const auto& [key, row] : rows_) {
    rows.push_back(&row);
  }
  const std::span files = std::span(rows).subspan(direction_count);
  std::ranges::stable_sort(files, {}, [](const Row* row) {
    return std::pair(~row->total_ns, std::string_view(row->file));
  });

  if (rows.empty()) {
    report.note("no call named a file", SHIM_IF_NAMED);
  }
  const auto add_row = [&report](const Row* row) { row->report(report); };
  report.object("io", [&] {
    report.table({"directions", SHIM_ORDERED}, std::span(rows).first(direction_count), add_row);
    report.table({"files", "By file", SHIM_SORTED}, files, add_row);
  });
}

}  // namespace trace_analyzer
