// Saves a run that is going on as a run of its own. All of it works in a signal handler.
#pragma once

#include <atomic>
#include <string_view>

#include "capture/format/capture_image.hpp"
#include "runtime/recorder/recorder.hpp"

namespace shim::capture {

struct SnapshotRequest {
  const RawFile& run;     // its folder
  const RawFile& folder;  // an empty one
  mode_t mode;            // of the files
  std::string_view cause;
  // A capture that has been taken already, and its file's name.
  CaptureImage* taken = nullptr;
  std::string_view taken_name{};
};

// Returns 0, or the errno; the folder is then empty again.
int save_snapshot(const SnapshotRequest& request);

// What a snapshot of that run's folder takes, at most.
uint64_t snapshot_bytes(const RawFile& run);

// Those that plugins ask for, which go into the run's folder. The bounds hold for the whole run.
class RequestedSnapshots {
 public:
  RequestedSnapshots(Recorder& recorder, int64_t most, int64_t gap_ns, mode_t mode)
      : recorder_(recorder), most_(most), gap_ns_(gap_ns), mode_(mode) {}

  // See shim_snapshots.
  bool save(std::string_view cause);

 private:
  int64_t claim_number(const RawFile& snapshots);
  bool fail(int error_number);

  Recorder& recorder_;
  int64_t most_;
  int64_t gap_ns_;
  mode_t mode_;
  std::atomic<int64_t> earliest_unix_ns_ = 0;  // spares most refusals the file system
};

}  // namespace shim::capture
