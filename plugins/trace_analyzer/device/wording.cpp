#include "device/wording.hpp"

#include <fmt/format.h>

namespace trace_analyzer::device {
namespace {

std::string show_process(const shim_process& process) {
  return process.rank >= 0 ? fmt::format(" of rank {}", process.rank)
                           : fmt::format(" in process {}", process.pid);
}

}  // namespace

std::string show_device(const shim_track& track, bool names_process) {
  return shortened(*track.device != 0 ? track.device : "device") +
         (*track.model != 0 ? fmt::format(" ({})", shortened(track.model)) : "") +
         (names_process ? show_process(*track.process) : "");
}

std::string show_stream(const Scene& scene, const Stream& stream) {
  const std::vector<const shim_track*>& devices = scene.work.devices();
  if (devices.size() == 1) {
    return shortened(stream.name);
  }
  const bool has_processes = std::ranges::any_of(devices, [&stream](const shim_track* track) {
    return track->process != stream.track->process;
  });
  return fmt::format("{} on {}{}", shortened(stream.name), shortened(stream.track->device),
                     has_processes ? show_process(*stream.track->process) : "");
}

std::string show_call(const Scene& scene, const HostCall& call) {
  const Place& place = scene.calls.place_of(call);
  const char* around = place.range != nullptr ? place.range : place.caller;
  return shortened(call.name->name) + (around != nullptr ? " in " + shortened(around) : "");
}

void note_title(const shim::Report& report, const Scene& scene, const char* title,
                const std::string& rest) {
  report.note(fmt::format("{}{}: {}", title, scene.is_simulated() ? ", simulated" : "", rest));
}

std::string explain_no_calls(const Scene& scene) {
  return std::string("n/a, since the trace links no work to a host call") +
         (scene.is_simulated() ? "; HwTrace does with parseOptions.addEnqueuesFlow" : "");
}

void add_stream(const shim::Report& report, const Stream& stream, uint32_t flags) {
  const uint32_t where = SHIM_IF_VARIED | (flags & SHIM_DETAIL);
  report.text({"stream", flags}, stream.name);
  report.text({"device", SHIM_QUALIFIES | where}, stream.track->device);
  report.text({"host", where}, stream.track->process->host_name);
  add_rank_and_pid(report, *stream.track->process, where);
}

void add_call(const shim::Report& report, const Scene& scene, const HostCall& call) {
  const Place& place = scene.calls.place_of(call);
  report.add("call", call.name->name);
  if (place.caller != nullptr) {
    report.add("caller", place.caller);
  }
  if (place.range != nullptr) {
    report.add("range", place.range);
  }
}

}  // namespace trace_analyzer::device
