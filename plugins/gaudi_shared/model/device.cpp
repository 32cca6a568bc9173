#include "model/device.hpp"

#include <algorithm>
#include <numeric>

namespace gaudi {

void Device::choose_engines(Work& work) const {
  if (!work.engines.empty()) {
    return;
  }
  const EngineGroup& group = chip_.group(work.unit);
  Indexes engines(group.count);
  std::iota(engines.begin(), engines.end(), group.first);
  std::ranges::stable_sort(engines, {}, [this](uint32_t engine) { return free_ns_[engine]; });
  work.engines.assign(engines.begin(), engines.begin() + work.most_engines);
  std::ranges::sort(work.engines);
}

int64_t Device::earliest_start(const Work& work, int64_t ready_ns) const {
  for (const uint32_t engine : work.engines) {
    ready_ns = std::max(ready_ns, free_ns_[engine]);
  }
  return ready_ns;
}

const Played& Device::play(const Work& work, int64_t ready_ns) {
  const int64_t start_ns = earliest_start(work, ready_ns);
  played_.start_ns = played_.end_ns = start_ns;
  played_.busy.clear();
  for (size_t part = 0; part < work.engines.size(); ++part) {
    const int64_t own_start_ns = start_ns + static_cast<int64_t>(part) * chip_.stagger_ns;
    played_.busy.push_back({work.engines[part], own_start_ns, own_start_ns + work.part_ns(part)});
    played_.end_ns = std::max(played_.end_ns, played_.busy.back().end_ns);
  }
  const int64_t compute_ns = played_.end_ns - start_ns;
  const int64_t moved_ns = std::max(
      dram_.claim(start_ns, work.dram_read_bytes + work.dram_write_bytes, compute_ns, played_.dram),
      sram_.claim(start_ns, work.sram_bytes, compute_ns, played_.sram));
  // Work that memory holds back holds back all its engines.
  const int64_t delay_ns = std::max<int64_t>(moved_ns - played_.end_ns, 0);
  played_.end_ns += delay_ns;
  for (Busy& busy : played_.busy) {
    busy.end_ns += delay_ns;
    free_ns_[busy.engine] = busy.end_ns + chip_.stagger_ns;
  }
  return played_;
}

void Device::forget_before(int64_t time_ns) {
  dram_.forget_before(time_ns);
  sram_.forget_before(time_ns);
}

}  // namespace gaudi
