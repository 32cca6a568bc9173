#include "run/snapshots.hpp"

#include <sys/stat.h>

#include <cstring>

#include "capture/reader/journal.hpp"
#include "capture/seal/seal.hpp"
#include "config/plan.hpp"
#include "console/output.hpp"
#include "live/live_run.hpp"
#include "run/delivery.hpp"
#include "runtime/recorder/snapshot.hpp"

namespace shim::ctl {
namespace {

Path make_snapshot_folder(const Path& output, const RunFolder& run) {
  if (output.empty()) {
    return claim_folder(
        std::filesystem::absolute(run.final_directory().filename().native() + "_snapshot"));
  }
  if (is_present(output) &&
      (!std::filesystem::is_directory(output) || !list_directory(output, "").empty())) {
    throw Error("{}: it exists, and is no empty folder", printable(output.string()));
  }
  make_directories(output);
  return std::filesystem::absolute(output);
}

// So that in a folder with both, the run itself is the newest.
void date_before_run(const Path& folder, const RunFolder& run) {
  Json manifest = run.manifest;
  manifest.member("created_unix_ns") = run.created_unix_ns() - 1;
  write_manifest(folder, to_raw_json(manifest));
}

}  // namespace

int snapshot(const SnapshotOptions& options) {
  const RunFolder run = RunFolder::locate(find_live_run(options.target));
  const Json general = Plan::from_json(run.manifest["plan"]).general;
  const RawFile source(run.directory.c_str(), O_RDONLY | O_DIRECTORY);
  if (!source.is_open()) {
    throw Error("{}: {}", run.directory.string(), std::strerror(errno));
  }
  const bool was_there = !options.output.empty() && is_present(options.output);
  const Path place = make_snapshot_folder(options.output, run);
  const RawFile folder(place.c_str(), O_RDONLY | O_DIRECTORY);
  std::string failure = folder.is_open() ? "" : std::strerror(errno);
  if (failure.empty() && capture::snapshot_bytes(source) > room_at(place, general)) {
    failure = "it would take the free space that is kept for the program; give -o another disk";
  }
  if (failure.empty()) {
    const int error_number =
        capture::save_snapshot({source, folder, file_mode(general), "shim_ctl snapshot"});
    failure = error_number != 0 ? std::strerror(error_number) : "";
  }
  if (std::error_code ignored; !failure.empty()) {
    static_cast<void>(was_there || std::filesystem::remove(place, ignored));
    throw Error("cannot save a snapshot in {}: {}", printable(short_path(place)), failure);
  }
  if (!was_there) {
    chmod(place.c_str(), capture::folder_mode(file_mode(general)));
  }
  date_before_run(place, run);
  capture::seal_captures(RunFolder::locate(place));
  print(short_path(place) + "\n");
  return 0;
}

void tell_snapshots(const Path& run_directory) {
  constexpr size_t kMostNamed = 5;
  std::vector<Path> folders = list_directory(run_directory / capture::kSnapshotsName, "");
  std::ranges::stable_sort(folders, {}, [](const Path& path) { return path.native().size(); });
  for (size_t index = 0; index < std::min(folders.size(), kMostNamed); ++index) {
    tell(printable(format("Snapshot: {}: {}", short_path(folders[index]),
                          cause_of_snapshot(folders[index]).value_or("it was not finished"))) +
         "\n");
  }
  if (folders.size() > kMostNamed) {
    tell(format("          and {} more\n", folders.size() - kMostNamed));
  }
}

}  // namespace shim::ctl
