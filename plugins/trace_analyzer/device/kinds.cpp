#include "device/kinds.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer::device {

void Kinds::add(Interval time, uint16_t kind) {
  static_assert(SHIM_KIND_COMPUTE == 1 && SHIM_KIND_COPY == 2 && SHIM_KIND_COMMUNICATION == 3);
  advance(time.start_ns);
  int64_t& end_ns = ends_ns_.at(kind >= 1 && kind < kCount ? kind - 1U : kCount - 1);
  end_ns = std::max(end_ns, time.end_ns);
}

void Kinds::advance(int64_t until_ns) {
  while (now_ns_ < until_ns) {
    size_t running = 0;
    int64_t next_ns = until_ns;
    for (size_t kind = 0; kind < kCount; ++kind) {
      if (ends_ns_.at(kind) > now_ns_) {
        running |= size_t{1} << kind;
        next_ns = std::min(next_ns, ends_ns_.at(kind));
      }
    }
    if (running != 0) {
      times_ns_.at(running) += next_ns - now_ns_;
    }
    now_ns_ = next_ns;
  }
}

std::vector<Kinds::Row> Kinds::rows() const {
  constexpr std::array kNames{"compute", "copy", "communication", "other"};
  Kinds ended = *this;
  ended.advance(INT64_MAX);
  std::vector<Row> found;
  for (size_t running = 1; running < times_ns_.size(); ++running) {
    Row row{{}, ended.times_ns_.at(running)};
    for (size_t kind = 0; kind < kCount; ++kind) {
      if ((running >> kind & 1U) != 0) {
        row.names.push_back(kNames.at(kind));
      }
    }
    if (row.time_ns != 0) {
      found.push_back(std::move(row));
    }
  }
  std::ranges::stable_sort(found, std::greater(), &Row::time_ns);
  return found;
}

void Kinds::note(const shim::Report& report) const {
  constexpr size_t kMostShown = 3;
  std::vector<std::string> parts;
  for (const Row& row : rows()) {
    if (row.names.size() > 1 && parts.size() < kMostShown) {
      parts.push_back(fmt::format("{} {}", fmt::join(row.names, "+"), show_duration(row.time_ns)));
    }
  }
  if (!parts.empty()) {
    report.note(fmt::format("  at once: {}", fmt::join(parts, ", ")));
  }
}

void Kinds::report(const shim::Report& report) const {
  report.table({"kinds", "By what ran at once", SHIM_SORTED | SHIM_DETAIL}, rows(),
               [&](const Row& row) {
                 report.name({"name", "kinds"}, fmt::format("{}", fmt::join(row.names, "+")));
                 report.time({"time_ns", SHIM_WEIGHS}, row.time_ns);
               });
}

}  // namespace trace_analyzer::device
