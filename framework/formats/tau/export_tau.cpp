// A TAU profile: a folder with profile.NODE.0.THREAD for each thread and lane.
#include <algorithm>

#include "formats/files/whole_folder.hpp"
#include "formats/tau/tau_profile.hpp"

namespace shim {
namespace {

class TauSink : public EventSink {
 public:
  TauSink(const RunReader& run, Path folder) : run_(run), folder_(std::move(folder)) {}

  bool add(const shim_event& event) override { return profiles_[ProfileKey::of(event)].add(event); }

  // pprof stops at the first number that is missing.
  void finish() override {
    if (profiles_.empty()) {
      throw Error("there are no events, and a TAU profile needs some");
    }
    const bool nodes_are_ranks = are_ranks_whole();
    const shim_process* process = nullptr;
    int node = -1;
    int thread = 0;
    for (const auto& [key, profile] : profiles_) {
      if (key.track->process != process) {
        process = key.track->process;
        ++node;
        thread = 0;
      }
      profile.write(File::create(folder_ / format("profile.{}.0.{}", node, thread++)), *key.track,
                    metadata_of(key), nodes_are_ranks);
    }
  }

 private:
  // Whether there is each rank of one job.
  bool are_ranks_whole() const {
    const shim_process* last = nullptr;
    int32_t count = 0;
    for (const auto& [key, profile] : profiles_) {
      const shim_process* process = key.track->process;
      if (process != last && process->rank >= 0) {
        last = process;
        if (process->rank != count++) {
          return false;
        }
      }
    }
    return last != nullptr && last->rank_count == static_cast<uint32_t>(count);
  }

  TauProfile::Metadata metadata_of(const ProfileKey& key) const {
    const shim_track& track = *key.track;
    const shim_process& process = *track.process;
    TauProfile::Metadata metadata{{"Hostname", process.host_name},
                                  {"Command Line", process.command},
                                  {"pid", std::to_string(process.pid)},
                                  {"rank", process.rank >= 0 ? std::to_string(process.rank) : ""},
                                  {"device", is_device(track) ? key.device_label() : ""},
                                  {"track", key.track_label()}};
    std::ranges::copy(describe_run(run_, is_simulated(track)), std::back_inserter(metadata));
    std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
    return metadata;
  }

  const RunReader& run_;
  Path folder_;
  std::map<ProfileKey, TauProfile> profiles_;
};

// TAU's readers would take it for part of the profile.
bool is_profile_name(const std::string& name) {
  const std::string_view prefix = "profile.";
  return name.starts_with(prefix) && std::ranges::count(name, '.') == 3 &&
         name.find_first_not_of("0123456789.", prefix.size()) == std::string::npos;
}

}  // namespace

std::unique_ptr<EventSink> open_tau_sink(const RunReader& run, const Path& folder) {
  return std::make_unique<TauSink>(run, folder);
}

std::vector<Path> find_tau_export(const Path& folder) {
  std::vector<Path> paths = list_directory(folder, "");
  std::erase_if(paths, [](const Path& path) { return !is_profile_name(path.filename()); });
  for (const Path& path : paths) {
    if (!has_mark(path, TauProfile::kMark)) {
      refuse_foreign(path);
    }
  }
  return paths;
}

}  // namespace shim
