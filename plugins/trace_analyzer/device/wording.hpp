// How the device analyses name things.
#pragma once

#include "device/scene.hpp"
#include "sections.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer::device {

std::string show_device(const shim_track& track, bool names_process);
// With its device and process, where the run has several.
std::string show_stream(const Scene& scene, const Stream& stream);
// As in "clFinish in step", with the range or else the caller that it was made in.
std::string show_call(const Scene& scene, const HostCall& call);

// A section's first note. The title says if the figures are simulated.
void note_title(const shim::Report& report, const Scene& scene, const char* title,
                const std::string& rest);
// Says why a figure is missing.
std::string explain_no_calls(const Scene& scene);

// These add to the open object or row.
void add_stream(const shim::Report& report, const Stream& stream, uint32_t flags);
void add_call(const shim::Report& report, const Scene& scene, const HostCall& call);

}  // namespace trace_analyzer::device
