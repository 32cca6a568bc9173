// The settings that decide what is traced.
#pragma once

#include <shim/host.hpp>
#include <shim/phases.hpp>

namespace hw_trace {

struct TraceSettings {
  explicit TraceSettings(const shim::Host& host);

  std::string phase_name;
  std::string ranges_text;
  shim::Phases phases;
  uint64_t buffer_bytes;
  bool is_per_recipe;
  bool adds_pci;
  bool is_raw;
};

// Logs each setting that the others leave without effect.
void tell_idle_settings(const shim::Host& host, const TraceSettings& settings);

}  // namespace hw_trace
