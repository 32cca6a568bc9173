// How the device analyses name things, in text and in JSON.
#pragma once

#include "device/scene.hpp"
#include "tools/text_table.hpp"

namespace trace_analyzer::device {

// Since the run's start, and exact enough for --from and --to.
std::string show_moment(int64_t time_ns);
// A long C++ name loses its namespaces and its end.
std::string show_kernel(std::string_view name);
std::string show_device(const shim_track& track, bool names_process);
// With its device and process, where the run has several.
std::string show_stream(const Scene& scene, const Stream& stream);
// As in "clFinish in step", with the range or else the caller that it was made in.
std::string show_call(const Scene& scene, const HostCall& call);

// Begins a section. The title says if the figures are simulated.
void print_title(const shim::Report& report, const Scene& scene, const char* title,
                 const std::string& rest);
// Says why a figure is missing.
std::string explain_no_calls(const Scene& scene);

// These add to the open JSON object.
void add_stream(const shim::Report& report, const Stream& stream);
void add_call(const shim::Report& report, const Scene& scene, const HostCall& call);

}  // namespace trace_analyzer::device
