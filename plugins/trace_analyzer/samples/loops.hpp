// The loops that sampled instructions lie in. A loop is found as the shortest way from an
// instruction back to itself, which needs neither symbols nor debug information.
#pragma once

#include <map>
#include <set>

#include "samples/tally.hpp"

namespace trace_analyzer::samples {

struct Loop {
  // "vector", "mixed" or "scalar".
  const char* kind() const;

  const shim_module* module;
  uint64_t address;  // its lowest
  // The instructions on the sampled ways round it.
  uint32_t instructions = 0;
  uint32_t vector_instructions = 0;
  uint32_t scalar_float_instructions = 0;
  uint32_t calls = 0;
  uint16_t vector_bits = 0;
};

class Loops {
 public:
  explicit Loops(const Tally& tally);

  // Null if the frame's instruction is in none, or its code was not read.
  const Loop* around(const shim_frame& frame) const;

  // Whether it follows a `pause`, or is in a short loop with one or that watches the clock.
  bool is_spinning(const shim_frame& frame) const;

  // Those whose files have changed or gone since the run.
  const std::set<std::string_view>& unread_modules() const { return unread_modules_; }

 private:
  using Place = std::pair<const shim_module*, uint64_t>;

  void read_module(const shim_module& module, const std::vector<uint64_t>& addresses);

  std::map<Place, Loop> loops_;
  std::map<Place, const Loop*> loop_of_instruction_;
  std::set<Place> spinning_;
  std::set<std::string_view> unread_modules_;
};

}  // namespace trace_analyzer::samples
