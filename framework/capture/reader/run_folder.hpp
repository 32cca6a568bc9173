// A run's folder: its manifest and its captures.
#pragma once

#include <memory>

#include "base/json.hpp"
#include "capture/reader/team.hpp"

namespace shim {

class ScratchFolder;

// True in a manifest if the run's start is no date, but a time on an imported trace's clock.
constexpr const char* kUndatedKey = "undated";

struct RunFolder {
  // `input` is a run's folder, a folder of runs (meaning the newest), or one capture file.
  // Throws an Error if it is none of these.
  static RunFolder locate(const Path& input);

  int64_t created_unix_ns() const;

  // Where a run that is going on will be in the end.
  Path final_directory() const {
    const Path destination = manifest["plan"]["destination"].string();
    return destination.empty() ? directory : destination;
  }

  // Whether reading may add files to it. One from elsewhere could have links that lead anywhere.
  bool is_writable() const;

  // Null if this process reads the run alone, or does so by now.
  Team* team_at_work() const { return team != nullptr && !team->is_disbanded() ? team : nullptr; }
  // Those that this process opens, as places in `captures`.
  std::pair<size_t, size_t> own_captures() const {
    return team != nullptr ? share : std::pair(size_t{0}, captures.size());
  }

  Path directory;
  std::vector<Path> captures;
  Json manifest;  // null if there is none
  Strings warnings;
  std::shared_ptr<const ScratchFolder> scratch{};  // holds a run that was unpacked
  Team* team = nullptr;
  std::pair<size_t, size_t> share{};  // with a team
};

// "plan" is the run's plan. A launcher adds "launched", "warnings", "unseen" and "if_empty".
Json make_manifest(Json plan);

void write_manifest(const Path& directory, std::string_view text);

// For a rank that joins a run. The time orders runs, and another rank may be in the next by now.
void keep_creation_time(const Path& directory, Json& manifest);

// make_manifest from text to text, which saves every process writing the plan out again.
std::string make_manifest_text(std::string_view plan);

}  // namespace shim
