// One process's capture in an open run.
#pragma once

#include "capture/reader/crew.hpp"
#include "capture/reader/definitions.hpp"

namespace shim::capture {

struct OpenedCapture {
  // Throws an Error if it cannot be read.
  explicit OpenedCapture(const Path& path);

  // What the other members of a team need of it, and a capture of which only that is known.
  std::string outline() const;
  OpenedCapture(const Path& path, std::string_view outline);
  bool is_outline() const { return outlined_.has_value(); }
  // Opens the file after all, if it is an outline.
  void fill_in();
  bool may_run_elsewhere() const;

  File open() const {
    return File::open(still ? Path(format("/proc/self/fd/{}", still->descriptor())) : index.path);
  }

  // What reading it costs, as bytes of events.
  uint64_t weight() const;

  // Where a flight recorder has dropped its earlier events, or else 0.
  uint64_t kept_from_ticks() const;

  CaptureIndex index;
  int64_t running_unix_ns = 0;  // when it was opened, if its process was recording then
  std::shared_ptr<File> still;  // a copy in memory, if it is a ring that may turn

  // The run sets these when it is opened.
  ClockFit* clock = nullptr;
  const shim_process* process = nullptr;
  int64_t launcher_saw_unix_ns = 0;  // when the launcher saw it end, if it is the first process

  // Kept between readings, unless they are large.
  std::unique_ptr<Definitions> definitions;
  std::optional<uint64_t> timed_events;

  int64_t last_seen_ns() const;
  void keep(std::unique_ptr<Definitions> read);

 private:
  struct Outlined {
    uint64_t weight;
    uint64_t kept_from_ticks;
  };

  void hold_still();

  std::optional<Outlined> outlined_;
};

// By process. They are too large to be moved about quickly.
using CaptureList = std::span<const std::reference_wrapper<OpenedCapture>>;

}  // namespace shim::capture
