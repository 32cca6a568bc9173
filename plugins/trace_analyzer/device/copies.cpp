#include <fmt/format.h>

#include <bit>

#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {
namespace {

struct Copies {
  void add(const Command& copy) {
    active.add(copy.time);
    add_capped(total_ns, copy.time.length_ns());
    blocking += copy.is_blocking ? 1U : 0U;
    if (copy.bytes >= 0) {
      sized.add(copy.time);
      add_capped(bytes, copy.bytes);
      ++sizes[std::bit_floor(static_cast<uint64_t>(copy.bytes))];
    }
  }

  std::optional<double> bytes_per_s() const {
    if (sized.length_ns() == 0) {
      return std::nullopt;
    }
    return static_cast<double>(bytes) * 1e9 / static_cast<double>(sized.length_ns());
  }

  std::string_view direction;
  bool is_pageable = false;
  Coverage active;
  Coverage sized;  // those whose size is known
  int64_t total_ns = 0;
  int64_t bytes = 0;
  uint64_t blocking = 0;
  std::map<uint64_t, uint64_t> sizes;  // by the power of two at or below
};

std::vector<Copies> measure_copies(const Scene& scene) {
  std::map<std::pair<std::string_view, bool>, Copies> groups;
  for (const Command& command : scene.commands.all()) {
    if (command.kind == SHIM_KIND_COPY) {
      groups[{command.direction != nullptr ? command.direction : "unknown", command.is_pageable}]
          .add(command);
    }
  }
  std::vector<Copies> rows;
  for (auto& [key, copies] : groups) {
    std::tie(copies.direction, copies.is_pageable) = key;
    rows.push_back(std::move(copies));
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Copies& copies) { return copies.active.length_ns(); });
  return rows;
}

// A copy is in the bin of the power of two at or below its size.
void add_sizes(const shim::Report& report, const Copies& copies) {
  report.table({"sizes", "Copies by size", SHIM_HISTOGRAM}, copies.sizes, [&](const auto& size) {
    report.bytes({"from_bytes", SHIM_QUALIFIES}, size.first);
    report.bytes("to_bytes", std::max<uint64_t>(2 * size.first, 1));
    report.count("copies", size.second);
  });
}

}  // namespace

void report_copies(const shim::Report& report, const Scene& scene) {
  const std::vector<Copies> rows = measure_copies(scene);
  if (rows.empty()) {
    report.note("copies: none", SHIM_IF_NAMED);
  }
  report.table({"copies", SHIM_SORTED}, rows, [&](const Copies& copies) {
    const bool has_sizes = !copies.sizes.empty();
    report.name({"direction", "copies"}, copies.direction);
    report.flag({"pageable", SHIM_QUALIFIES | SHIM_OPTIONAL}, copies.is_pageable);
    report.count({"copies", "count"}, copies.active.count());
    report.count({"blocking", SHIM_OPTIONAL}, copies.blocking);
    report.bytes("bytes", has_sizes ? std::optional(copies.bytes) : std::nullopt);
    if (has_sizes) {
      report.bytes({"mean_bytes", "mean size"},
                   mean_of(static_cast<uint64_t>(copies.bytes), copies.sized.count()));
    }
    report.time({"active_ns", SHIM_WEIGHS}, copies.active.length_ns());
    report.time({"total_ns", SHIM_DETAIL}, copies.total_ns);
    report.value({"bytes_per_s", "rate"}, SHIM_UNIT_BYTES_PER_S, copies.bytes_per_s());
    add_sizes(report, copies);
  });
}

}  // namespace trace_analyzer::device
