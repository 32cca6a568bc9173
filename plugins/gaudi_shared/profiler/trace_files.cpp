#include "profiler/trace_files.hpp"

#include <shim/device.h>

#include <algorithm>

namespace gaudi {
namespace {

// A capture may come from anywhere, so what it names must stay inside the output folder.
std::string one_component(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name == ".." ? "__" : name;
}

}  // namespace

bool uses_synapse(const shim_process* process) {
  return std::ranges::count(std::span(process->apis, process->api_count),
                            std::string_view("synapse")) != 0;
}

std::filesystem::path session_stem(const shim::Host& host, const std::string& folder) {
  return std::filesystem::path(host.setting<std::string>("GeneralSettings.outdir")) /
         one_component(folder) /
         one_component(host.setting<std::string>("GeneralSettings.session"));
}

std::filesystem::path graph_data_folder(const shim::Host& host) {
  return std::filesystem::path(host.run_directory()) / "graph_data";
}

std::filesystem::path graph_data_file(const shim::Host& host, uint32_t pid, int64_t recipe_id) {
  return graph_data_folder(host) /
         (std::to_string(pid) + "_" + std::to_string(recipe_id) + ".json");
}

GraphData::GraphData(const shim::Host& host, uint32_t pid, const std::set<int64_t>& recipe_ids) {
  for (const int64_t recipe_id : recipe_ids) {
    if (const auto path = graph_data_file(host, pid, recipe_id); std::filesystem::exists(path)) {
      pointers_.push_back(paths_.emplace_back(path).c_str());
    }
  }
}

void TraceFiles::add(const shim_event& event) {
  const int64_t window = (event.track->flags & SHIM_TRACK_DEVICE) != 0
                             ? shim::number_attribute(event, SHIM_KEY_WINDOW)
                             : 0;
  if (window == 0) {
    return;
  }
  const Key key{event.track->process->index, window};
  Trace& trace = traces_[key];
  trace.process = event.track->process;
  trace.window = window;
  trace.from_ns = std::min(trace.from_ns, event.start_ns);
  trace.to_ns = std::max(trace.to_ns, event.start_ns + event.duration_ns);
  if (const int64_t recipe_id = shim::number_attribute(event, SHIM_KEY_RECIPE_ID); recipe_id != 0) {
    trace.recipe_ids.insert(recipe_id);
  }
  if (event.type == SHIM_EVENT_INSTANT && std::string_view(event.name->name) == kFileMark) {
    trace.is_raw = shim::number_attribute(event, kKeyFileIsRaw) != 0;
    trace.wants_archive = shim::number_attribute(event, kKeyWantsArchive) != 0;
    marks_.push_back({key, event.track, shim::text_attribute(event, kKeyFileFolder),
                      shim::text_attribute(event, kKeyFileName)});
  }
}

void TraceFiles::merge(TraceFiles&& other) {
  traces_.merge(other.traces_);
  marks_.insert(marks_.end(), other.marks_.begin(), other.marks_.end());
  std::ranges::stable_sort(marks_, {}, [](const Mark& mark) { return mark.key.first; });
}

std::vector<Trace> TraceFiles::due(const shim::Host& host, const shim::Run& run) const {
  const uint32_t occasion = run.info().occasion;
  if (occasion == SHIM_OCCASION_STORED) {
    return {};
  }
  std::map<const shim_track*, Key> latest;
  std::set<uint32_t> processes;
  for (const Mark& mark : marks_) {
    latest[mark.track] = mark.key;
    processes.insert(mark.key.first);
  }
  // Two processes would otherwise write to one name.
  const bool adds_pid = host.setting<bool>("GeneralSettings.addPid") || processes.size() > 1;
  std::vector<Trace> due;
  std::set<Key> taken;
  for (const Mark& mark : marks_) {
    if ((occasion == SHIM_OCCASION_RUN_ENDED || latest[mark.track] == mark.key) &&
        taken.insert(mark.key).second) {
      Trace& trace = due.emplace_back(traces_.at(mark.key));
      trace.stem = session_stem(host, mark.folder).string() + "_" + one_component(mark.name) +
                   (adds_pid ? "_" + std::to_string(trace.process->pid) : "");
    }
  }
  return due;
}

}  // namespace gaudi
