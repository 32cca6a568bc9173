// The sections about streams. Each prints its text, and adds its keys to the open JSON object.
#pragma once

#include "device/scene.hpp"

namespace trace_analyzer::device {

// Why the streams were idle.
void report_idle(const shim::Report& report, const Scene& scene, size_t most_rows);
// Whether launching holds the device back.
void report_launches(const shim::Report& report, const Scene& scene, size_t most_rows);
// The calls that wait for a device.
void report_syncs(const shim::Report& report, const Scene& scene, size_t most_rows);
void report_copies(const shim::Report& report, const Scene& scene, size_t most_rows);
// The work that was launched within each named range.
void report_ranges(const shim::Report& report, const Scene& scene, size_t most_rows);
void report_critical_path(const shim::Report& report, const Scene& scene, size_t most_rows);

}  // namespace trace_analyzer::device
