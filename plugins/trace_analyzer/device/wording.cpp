#include "device/wording.hpp"

#include <fmt/format.h>

namespace trace_analyzer::device {
namespace {

std::string show_process(const shim_process& process) {
  return process.rank >= 0 ? fmt::format(" of rank {}", process.rank)
                           : fmt::format(" in process {}", process.pid);
}

// Up to `most_bytes` of a C++ function's name and template arguments, without their namespaces.
std::string unqualified(std::string_view name, size_t most_bytes) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  std::string plain;
  name.remove_prefix(name.starts_with("void ") ? 5 : 0);
  while (!name.empty() && plain.size() <= most_bytes) {
    const size_t word = std::min(name.find_first_of(":<>(), "), name.size());
    if (name.starts_with(kAnonymous) || name.substr(word).starts_with("::")) {
      name.remove_prefix(name.starts_with(kAnonymous) ? kAnonymous.size() : word + 2);
    } else if (name.front() == '(' && plain.find('<') == std::string::npos) {
      break;
    } else {
      plain += name.substr(0, std::max<size_t>(word, 1));
      name.remove_prefix(std::max<size_t>(word, 1));
    }
  }
  return plain;
}

}  // namespace

std::string show_moment(int64_t time_ns) {
  return fmt::format("{:.6f} s", static_cast<double>(time_ns) / 1e9);
}

std::string show_kernel(std::string_view name) {
  constexpr size_t kMostBytes = 43;
  if (name.size() <= kMostBytes || name.find_first_of("<(") == std::string_view::npos) {
    return shortened(name);
  }
  std::string plain = unqualified(name, kMostBytes);
  if (plain.size() > kMostBytes) {
    plain.replace(shim::first_bytes(plain, kMostBytes - 3).size(), std::string::npos, "...");
  }
  return plain.empty() ? shortened(name) : plain;
}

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

void print_title(const shim::Report& report, const Scene& scene, const char* title,
                 const std::string& rest) {
  report.line("");
  report.line(fmt::format("{}{}: {}", title, scene.is_simulated() ? ", simulated" : "", rest));
}

std::string explain_no_calls(const Scene& scene) {
  return std::string("n/a, since the trace links no work to a host call") +
         (scene.is_simulated() ? "; HwTrace does with parseOptions.addEnqueuesFlow" : "");
}

void add_stream(const shim::Report& report, const Stream& stream) {
  const shim_process& process = *stream.track->process;
  report.add("stream", stream.name);
  report.add("device", stream.track->device);
  report.add("host", process.host_name);
  report.add("pid", process.pid);
  if (process.rank >= 0) {
    report.add("rank", process.rank);
  }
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
