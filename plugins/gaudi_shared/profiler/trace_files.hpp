// Which device traces get files of their own, and what the Gaudi profiler would name them.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <shim/run.hpp>
#include <shim/saving.hpp>

namespace gaudi {

// HwTrace records this instant for each window that is to have files.
constexpr const char* kFileMark = "trace file";
constexpr const char* kKeyFileName = "name";         // as in "accel0_001"
constexpr const char* kKeyFileFolder = "folder";     // within the output folder; may be absent
constexpr const char* kKeyFileIsRaw = "raw";         // 1 if it is not to be parsed
constexpr const char* kKeyWantsArchive = "archive";  // 1 if the program fetched it into memory

bool uses_synapse(const shim_process* process);

// The session's name, in the output folder.
std::filesystem::path session_stem(const shim::Host& host, const std::string& folder = "");

// A process's graph data files, in the run's folder.
std::filesystem::path graph_data_file(const shim::Host& host, uint32_t pid, int64_t recipe_id);
std::filesystem::path graph_data_folder(const shim::Host& host);

// Those that exist, for an archive.
class GraphData {
 public:
  GraphData(const shim::Host& host, uint32_t pid, const std::set<int64_t>& recipe_ids);

  // For as long as this lives.
  void attach_to(shim_file& file) const {
    file.attachments = pointers_.data();
    file.attachment_count = pointers_.size();
  }

 private:
  std::deque<std::string> paths_;
  std::vector<const char*> pointers_;
};

struct Trace {
  const shim_process* process = nullptr;
  int64_t window = 0;
  std::string stem;  // a path that lacks only its ending
  bool is_raw = false;
  bool wants_archive = false;
  int64_t from_ns = INT64_MAX;
  int64_t to_ns = 0;
  std::set<int64_t> recipe_ids;
};

class TraceFiles {
 public:
  // Takes every event of the run.
  void add(const shim_event& event);
  // With one that took the events of other processes.
  void merge(TraceFiles&& other);

  // The traces whose files are to be written now: none for a stored run, each device's latest
  // when the program has asked, and all when the run has ended.
  std::vector<Trace> due(const shim::Host& host, const shim::Run& run) const;

 private:
  using Key = std::pair<uint32_t, int64_t>;  // process and window

  struct Mark {
    Key key;
    const shim_track* track;
    std::string folder;
    std::string name;
  };

  std::map<Key, Trace> traces_;
  std::vector<Mark> marks_;

  SHIM_SAVED(traces_, marks_);
};

}  // namespace gaudi
