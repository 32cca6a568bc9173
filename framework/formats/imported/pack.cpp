#include <malloc.h>

#include "formats/imported/in_order.hpp"
#include "formats/imported/packed_row.hpp"

namespace shim::imported {
namespace {

constexpr size_t kRowsInBlock = 4096;
// Fewer are not worth a thread, or giving their memory back.
constexpr uint64_t kManyRows = 50'000;

void pack_flows(const Trace& trace, const Row& row, GrowingArray<std::byte>& block) {
  uint32_t count = 0;
  for (uint32_t link = row.last_flow; link != 0; link = trace.flows[link - 1].previous) {
    ++count;
  }
  std::byte* bytes = block.extend(sizeof count + count * sizeof(PackedFlow));
  put_packed(bytes, count);
  for (uint32_t link = row.last_flow; link != 0; link = trace.flows[link - 1].previous) {
    put_packed(bytes, PackedFlow{trace.flows[link - 1].id, trace.flows[link - 1].name});
  }
}

void pack_rows(const Trace& trace, std::span<const Row> rows, GrowingArray<std::byte>& block) {
  uint64_t previous_ns = 0;
  for (const Row& row : rows) {
    const auto start_ns = static_cast<uint64_t>(row.start_ns);
    const uint64_t gap_ns = start_ns - std::exchange(previous_ns, start_ns);
    const bool is_wide = (gap_ns | static_cast<uint64_t>(row.duration_ns)) > UINT32_MAX;
    std::byte* bytes = block.extend(sizeof(PackedRow) + (is_wide ? 2 * sizeof(int64_t) : 0));
    put_packed(bytes,
               PackedRow{static_cast<uint32_t>(gap_ns), static_cast<uint32_t>(row.duration_ns),
                         row.subject, row.shape, row.flags,
                         static_cast<uint8_t>((is_wide ? PackedRow::kWideTimes : 0) |
                                              (row.last_flow != 0 ? PackedRow::kFlows : 0))});
    if (is_wide) {
      put_packed(bytes, row.start_ns);
      put_packed(bytes, row.duration_ns);
    }
    if (row.last_flow != 0) {
      pack_flows(trace, row, block);
    }
    const std::span list = trace.attributes.packed(row.attributes);
    std::memcpy(block.extend(list.size()), list.data(), list.size());
  }
}

}  // namespace

void pack(Trace& trace, const std::shared_ptr<Shelf>& shelf, size_t threads) {
  struct Job {
    Lane* lane = nullptr;
    std::span<const Row> rows;
    GrowingArray<std::byte> bytes;
    Shelf::Block block{};
  };
  for (const Lane& lane : trace.lanes) {
    trace.row_count += lane.rows.size();
  }
  auto lane = trace.lanes.begin();
  size_t taken = 0;
  const auto take = [&](Job& job) {
    for (; lane != trace.lanes.end() && taken == lane->rows.size(); ++lane) {
      taken = 0;
    }
    if (lane == trace.lanes.end()) {
      return false;
    }
    job.lane = &*lane;
    job.rows = {&lane->rows[taken], std::min(lane->rows.size() - taken, kRowsInBlock)};
    taken += job.rows.size();
    return true;
  };
  const auto work = [&](Job& job) {
    job.bytes.shrink(0);
    pack_rows(trace, job.rows, job.bytes);
    job.block = shelf->put({job.bytes.begin(), job.bytes.size()});
  };
  in_order<Job>(trace.row_count < kManyRows ? 1 : threads, take, work,
                [](Job& job) { job.lane->blocks.push_back(job.block); });

  trace.shelf = shelf;
  trace.flow_count = trace.flows.size();
  for (Lane& each : trace.lanes) {
    each.rows.free();
  }
  trace.flows.free();
  trace.attributes.close();
  trace.texts.close();
  if (trace.row_count >= kManyRows) {
    malloc_trim(0);
  }
}

}  // namespace shim::imported
