#include <fmt/format.h>

#include <bit>

#include "device/reports.hpp"
#include "device/wording.hpp"
#include "tools/json_rows.hpp"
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

std::string show_name(const Copies& copies) {
  return shortened(copies.direction) + (copies.is_pageable ? ", pageable" : "");
}

std::string show_rate(std::optional<double> bytes_per_s) {
  constexpr double kFastest = 1e18;
  return bytes_per_s ? show_bytes(static_cast<uint64_t>(std::min(*bytes_per_s, kFastest))) + "/s"
                     : "n/a";
}

// In steps of 32 times, to fit a line.
void print_sizes(const shim::Report& report, std::span<const Copies> rows) {
  std::vector<Cells> table{{"copies by size", "<1 KiB", "<32 KiB", "<1 MiB", "<32 MiB", "larger"}};
  for (const Copies& copies : rows) {
    std::array<uint64_t, 5> counts{};
    for (const auto& [from_bytes, count] : copies.sizes) {
      const int power = static_cast<int>(std::bit_width(from_bytes)) - 1;
      counts.at(static_cast<size_t>(std::clamp(power / 5 - 1, 0, 4))) += count;
    }
    if (!copies.sizes.empty()) {
      Cells& cells = table.emplace_back(Cells{show_name(copies)});
      for (const uint64_t count : counts) {
        cells.push_back(count != 0 ? show_count(count) : "");
      }
    }
  }
  print_rows(report, table, table.size() - 1);
}

void print(const shim::Report& report, const Scene& scene, std::span<const Copies> rows,
           size_t most_rows) {
  if (rows.empty()) {
    print_title(report, scene, "copies", "none");
    return;
  }
  const auto shown = first_rows(rows, most_rows);
  std::vector<Cells> table{{scene.is_simulated() ? "copies (simulated)" : "copies", "count",
                            "blocking", "bytes", "active", "rate"}};
  for (const Copies& copies : shown) {
    table.push_back({show_name(copies), show_count(copies.active.count()),
                     copies.blocking != 0 ? show_count(copies.blocking) : "",
                     copies.sizes.empty() ? "n/a" : show_bytes(static_cast<uint64_t>(copies.bytes)),
                     show_duration(copies.active.length_ns()), show_rate(copies.bytes_per_s())});
  }
  print_rows(report, table, rows.size());
  print_sizes(report, shown);
}

void add_copies(const shim::Report& report, const Copies& copies) {
  report.add("direction", copies.direction);
  report.add("pageable", copies.is_pageable);
  report.add("copies", copies.active.count());
  report.add("blocking", copies.blocking);
  report.add("active_ns", copies.active.length_ns());
  report.add("total_ns", copies.total_ns);
  if (!copies.sizes.empty()) {
    report.add("bytes", copies.bytes);
  }
  if (const std::optional<double> rate = copies.bytes_per_s()) {
    report.add("bytes_per_s", *rate);
  }
  add_rows(report, "sizes", copies.sizes, [&](const auto& size) {
    report.add("from_bytes", size.first);
    report.add("to_bytes", std::max<uint64_t>(2 * size.first, 1));
    report.add("copies", size.second);
  });
}

}  // namespace

void report_copies(const shim::Report& report, const Scene& scene, size_t most_rows) {
  const std::vector<Copies> rows = measure_copies(scene);
  print(report, scene, rows, most_rows);
  add_rows(report, "copies", rows, [&](const Copies& copies) { add_copies(report, copies); });
}

}  // namespace trace_analyzer::device
