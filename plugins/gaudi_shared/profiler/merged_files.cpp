#include "profiler/merged_files.hpp"

#include <shim/device.h>

#include <algorithm>

#include "profiler/merged_output.hpp"
#include "profiler/profiler_api.hpp"
#include "profiler/synapse_control.hpp"
#include "profiler/trace_files.hpp"

namespace gaudi {
namespace {

struct Findings {
  bool has_events = false;
  bool is_program_controlled = false;
  bool is_requested = false;
  std::set<int64_t> recipe_ids;
};

std::map<const shim_process*, Findings> look_through(const shim::Run& run) {
  std::map<const shim_process*, Findings> all;
  run.for_each_event([&all](const shim_event& event) {
    Findings& findings = all[event.track->process];
    const std::string_view name = event.type == SHIM_EVENT_CALL ? "" : event.name->name;
    const bool is_device = (event.track->flags & SHIM_TRACK_DEVICE) != 0;
    findings.has_events |= is_device || event.name->api == std::string_view("synapse");
    findings.is_program_controlled |= name == kHostTraceMark || name == kDeviceTraceMark;
    findings.is_requested |= name == kRequestMark || name == kFileMark;
    if (is_device) {
      findings.recipe_ids.insert(shim::number_attribute(event, SHIM_KEY_RECIPE_ID));
    }
  });
  return all;
}

class MergedFiles {
 public:
  MergedFiles(const shim::Host& host, const shim::Run& run) : host_(host), run_(run) {}

  void request() const {
    const bool is_end = run_.info().occasion == SHIM_OCCASION_RUN_ENDED;
    const bool adds_pid = host_.setting<bool>("GeneralSettings.addPid");
    if (std::ranges::none_of(run_.processes(), uses_synapse)) {
      request_text_files(nullptr);
      return;
    }
    bool is_any_due = false;
    for (const auto& [process, findings] : look_through(run_)) {
      // A program that takes its traces into memory has asked for no file.
      const bool is_automatic =
          is_end && findings.has_events &&
          !(findings.is_program_controlled && host_.setting<bool>("start_disabled"));
      if (uses_synapse(process) && (findings.is_requested || is_automatic)) {
        is_any_due = true;
        request_archive(*process, findings);
        if (adds_pid) {
          request_text_files(process);
        }
      }
    }
    if (is_any_due && !adds_pid) {
      request_text_files(nullptr);
    }
  }

 private:
  void request_file(const shim_process* process, const char* ending, shim_file file) const {
    const std::string path = session_stem(host_).string() +
                             (process != nullptr ? "_" + std::to_string(process->pid) : "") +
                             ending;
    file.flags |=
        SHIM_FILE_HOST | (with_device() && (!is_raw() || (file.flags & SHIM_FILE_RAW) != 0)
                              ? uint32_t{SHIM_FILE_DEVICE}
                              : 0);
    file.path = path.c_str();
    file.process = process;
    run_.write_later(file);
  }

  void request_archive(const shim_process& process, const Findings& findings) const {
    if (host_.setting<bool>("output.hltv")) {
      shim_file file{};
      file.format = "hltv";
      file.flags = is_raw() ? uint32_t{SHIM_FILE_RAW} : 0;
      const GraphData graphs(host_, process.pid,
                             with_device() ? findings.recipe_ids : std::set<int64_t>());
      graphs.attach_to(file);
      request_file(&process, ".hltv", file);
    }
  }

  // For all processes if it is null.
  void request_text_files(const shim_process* process) const {
    for (const std::string ending : {"json", "csv"}) {
      if (host_.setting<bool>(("output." + ending).c_str())) {
        const std::string format = "gaudi-" + ending;
        shim_file file{};
        file.format = format.c_str();
        request_file(process, ("." + ending).c_str(), file);
      }
    }
  }

  bool with_device() const { return host_.setting<bool>("output.with_device"); }
  bool is_raw() const { return host_.setting<bool>("output.raw"); }

  const shim::Host& host_;
  const shim::Run& run_;
};

}  // namespace

void announce_merged_files(const shim::Host& host) {
  static constexpr MergedOutput kWithDevice{sizeof kWithDevice, true};
  const auto is_on = [&host](const char* field) { return host.setting<bool>(field); };
  if (is_on("output.with_device") &&
      (is_on("output.hltv") || is_on("output.json") || is_on("output.csv"))) {
    // It is taken if another instance has said the same.
    host.raw()->offer_extension(host.raw(), kMergedOutputExtension, &kWithDevice);
  }
}

void request_merged_files(const shim::Host& host, const shim::Run& run) {
  if (run.info().occasion != SHIM_OCCASION_STORED) {
    MergedFiles(host, run).request();
  }
}

}  // namespace gaudi
