// Writing a run's events in other formats.
#pragma once

#include "capture/reader/run_reader.hpp"

namespace shim {

// As in shim_file.
struct Selection {
  auto operator<=>(const Selection&) const = default;

  bool wants_side_of(const shim_event& event) const {
    return (event.track->flags & SHIM_TRACK_DEVICE) != 0 ? has_device : has_host;
  }

  bool has_host = true;
  bool has_device = true;
  const shim_process* process = nullptr;
  int64_t window = 0;
  int64_t from_ns = 0;
  int64_t to_ns = 0;
};

struct Exported {
  uint64_t events = 0;
  bool is_simulated = false;
};

struct ExportRequest;
using TakeEvent = std::function<void(const shim_event&)>;
using FeedEvents = std::function<void(const TakeEvent&)>;
using WriteExport =
    std::function<Exported(const RunReader&, const ExportRequest&, const FeedEvents&)>;

struct ExportRequest {
  std::string format;
  Path path;
  Selection selection{};
  bool is_raw = false;
  std::vector<Path> attachments{};
  uint64_t most_bytes = UINT64_MAX;  // of Chrome's JSON, past which TooLarge is thrown
  WriteExport by_plugin{};           // for a format that is not Shim's own
};

Strings export_formats();

// False for one whose library was absent when Shim was built.
bool is_format_built(std::string_view name);

// `feed` gives the selected events. An earlier file or folder is replaced only by a whole one.
Exported export_selection(const RunReader& run, const ExportRequest& request,
                          const FeedEvents& feed);

Exported export_run(RunReader& run, const std::string& format_name, const Path& path,
                    WriteExport by_plugin = {});

}  // namespace shim
