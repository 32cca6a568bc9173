// The sections about streams. Each adds to the open section and object.
#pragma once

#include "device/scene.hpp"

namespace trace_analyzer::device {

// Why the streams were idle.
void report_idle(const shim::Report& report, const Scene& scene);
// Whether launching holds the device back.
void report_launches(const shim::Report& report, const Scene& scene);
void report_copies(const shim::Report& report, const Scene& scene);
// The work that was launched within each named range.
void report_ranges(const shim::Report& report, const Scene& scene);
void report_critical_path(const shim::Report& report, const Scene& scene);

}  // namespace trace_analyzer::device
