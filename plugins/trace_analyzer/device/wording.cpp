#include "device/wording.hpp"

#include <fmt/format.h>

namespace trace_analyzer::device {
namespace {

std::string show_process(const shim_process& process) {
  return process.rank >= 0 ? fmt::format(" of rank {}", process.rank)
                           : fmt::format(" in process {}", process.pid);
}

std::string without_brackets(std::string_view name) {
  std::string plain;
  size_t depth = 0;
  for (const char letter : name.substr(name.starts_with("void ") ? 5 : 0)) {
    depth += letter == '<' || letter == '(' ? 1 : 0;
    if (depth == 0) {
      plain += letter;
    }
    depth -= depth > 0 && (letter == '>' || letter == ')') ? 1 : 0;
  }
  // What is left of an anonymous namespace.
  for (size_t at = plain.find("::::"); at != std::string::npos; at = plain.find("::::", at)) {
    plain.erase(at, 2);
  }
  return plain.substr(plain.starts_with("::") ? 2 : 0);
}

}  // namespace

std::string show_share(int64_t part_ns, int64_t whole_ns) {
  return fmt::format(
      "{:.1f}%",
      whole_ns == 0 ? 0 : 100 * static_cast<double>(part_ns) / static_cast<double>(whole_ns));
}

std::string show_moment(int64_t time_ns) {
  return fmt::format("{:.6f} s", static_cast<double>(time_ns) / 1e9);
}

std::string show_kernel(std::string_view name) {
  constexpr size_t kMostBytesRead = 8192;
  std::string cut = shortened(name);
  if (cut == name || name.size() > kMostBytesRead) {
    return cut;
  }
  const std::string plain = without_brackets(name);
  return plain.empty() ? cut : shortened(plain);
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

void print_rows(const shim::Report& report, const std::vector<Cells>& table, size_t all_rows,
                size_t name_columns) {
  if (table.size() > 1) {
    report.line("");
    print_table(report, table, name_columns);
    print_rest(report, all_rows - (table.size() - 1));
  }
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
