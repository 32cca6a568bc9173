// Follows this host's part of a run that is going on. It changes nothing in the run.
#pragma once

#include <memory>

#include "capture/live/live_capture.hpp"

namespace shim::live {

class RunWatch {
 public:
  // It reads up to `bytes_per_s` of events, and begins with as much of the past, for the calls that
  // are open. Throws an Error if that is no run.
  RunWatch(const Path& folder, int64_t interval_ns, uint64_t bytes_per_s);

  // Reads the rings that turn fast. It is for every few hundredths of a second between frames.
  void keep_up();

  // Since the last one. What it points to lasts as long as this does.
  Frame take_frame();

 private:
  struct Followed {
    std::unique_ptr<LiveCapture> capture;
    bool has_told_end = false;
  };

  void follow(const std::string& name);
  void follow_if_live(const Path& path);
  void read_journal();
  void read(bool takes_all);
  void survey();
  std::optional<uint64_t> window_state() const;

  File directory_;
  Path here_;  // leads to the folder even after it has moved
  RunFacts facts_;
  EventTables tables_;
  StackTable stacks_;
  int64_t interval_ns_;
  double bytes_per_ns_;
  double allowance_bytes_;
  int64_t read_ns_;
  int64_t frame_ns_ = 0;
  int64_t next_survey_ns_ = 0;
  int64_t created_unix_ns_ = 0;
  Path destination_;
  std::optional<File> journal_;
  uint64_t journal_offset_ = 0;
  std::set<std::string> known_;
  std::vector<Followed> followed_;
  std::optional<uint64_t> window_;
  uint64_t unread_processes_ = 0;
  uint64_t other_hosts_ = 0;
  std::string ending_;
  bool is_over_ = false;
};

}  // namespace shim::live
