// The engines and memories of one device over time. Each engine takes work in the order given.
#pragma once

#include <span>

#include "model/bandwidth.hpp"
#include "model/work.hpp"

namespace gaudi {

struct Busy {
  uint32_t engine;
  int64_t start_ns;
  int64_t end_ns;
};

struct Played {
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  std::vector<Busy> busy;
  std::vector<Bandwidth::Piece> dram;
  std::vector<Bandwidth::Piece> sram;
};

// What playing some work needs, apart from when. A recipe works it out once for all its launches.
struct Load {
  // Adds to `parts` each engine's time on an idle device, from 0. The work must have its engines.
  Load(const Work& work, const Chip& chip, std::vector<Busy>& parts);

  uint32_t first_part;
  uint32_t part_count;
  int64_t compute_ns;
  Bandwidth::Demand dram;
  Bandwidth::Demand sram;
};

class Device {
 public:
  explicit Device(const Chip& chip)
      : chip_(chip),
        free_ns_(chip.engines.size(), INT64_MIN),
        dram_(chip.dram_gb_s),
        sram_(chip.sram_gb_s) {}

  const Chip& chip() const { return chip_; }

  // Gives the work the engines that are free first, unless it has some.
  void choose_engines(Work& work) const;

  int64_t earliest_start(const Work& work, int64_t ready_ns) const;

  // The result lasts until the next call.
  const Played& play(const Load& load, std::span<const Busy> all_parts, int64_t ready_ns);

  // No later work may be ready before this.
  void forget_before(int64_t time_ns);

 private:
  const Chip& chip_;
  std::vector<int64_t> free_ns_;
  Bandwidth dram_;
  Bandwidth sram_;
  Played played_;
};

}  // namespace gaudi
