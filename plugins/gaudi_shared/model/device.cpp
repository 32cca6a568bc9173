#include "model/device.hpp"

#include <algorithm>
#include <numeric>

namespace gaudi {
namespace {

// Returns when the last ends.
int64_t add_parts(const Work& work, const Chip& chip, std::vector<Busy>& parts) {
  int64_t end_ns = 0;
  for (size_t part = 0; part < work.engines.size(); ++part) {
    const int64_t start_ns = static_cast<int64_t>(part) * chip.stagger_ns;
    parts.push_back({work.engines[part], start_ns, start_ns + work.part_ns(part)});
    end_ns = std::max(end_ns, parts.back().end_ns);
  }
  return end_ns;
}

}  // namespace

Load::Load(const Work& work, const Chip& chip, std::vector<Busy>& parts)
    : first_part(static_cast<uint32_t>(parts.size())),
      part_count(static_cast<uint32_t>(work.engines.size())),
      compute_ns(add_parts(work, chip, parts)),
      dram(work.dram_read_bytes + work.dram_write_bytes, compute_ns),
      sram(work.sram_bytes, compute_ns) {}

void Device::choose_engines(Work& work) const {
  if (!work.engines.empty()) {
    return;
  }
  const EngineGroup& group = chip_.group(work.unit);
  Indexes engines(group.count);
  std::iota(engines.begin(), engines.end(), group.first);
  std::ranges::nth_element(engines, engines.begin() + work.most_engines - 1, {},
                           [this](uint32_t engine) { return std::pair(free_ns_[engine], engine); });
  work.engines.assign(engines.begin(), engines.begin() + work.most_engines);
  std::ranges::sort(work.engines);
}

int64_t Device::earliest_start(const Work& work, int64_t ready_ns) const {
  for (const uint32_t engine : work.engines) {
    ready_ns = std::max(ready_ns, free_ns_[engine]);
  }
  return ready_ns;
}

const Played& Device::play(const Load& load, std::span<const Busy> all_parts, int64_t ready_ns) {
  const std::span parts = all_parts.subspan(load.first_part, load.part_count);
  int64_t start_ns = ready_ns;
  for (const Busy& part : parts) {
    start_ns = std::max(start_ns, free_ns_[part.engine]);
  }
  const int64_t end_ns =
      std::max({start_ns + load.compute_ns, dram_.claim(start_ns, load.dram, played_.dram),
                sram_.claim(start_ns, load.sram, played_.sram)});
  played_.start_ns = start_ns;
  played_.end_ns = end_ns;
  played_.busy.resize(parts.size());
  auto busy = played_.busy.begin();
  for (const Busy& part : parts) {
    // Work that memory holds back holds back all its engines.
    const int64_t own_end_ns = end_ns - load.compute_ns + part.end_ns;
    *busy++ = {part.engine, start_ns + part.start_ns, own_end_ns};
    free_ns_[part.engine] = own_end_ns + chip_.stagger_ns;
  }
  return played_;
}

void Device::forget_before(int64_t time_ns) {
  dram_.forget_before(time_ns);
  sram_.forget_before(time_ns);
}

}  // namespace gaudi
