// Keeps a flight recorder's journal from growing with the number of its processes.
#pragma once

#include <optional>

#include "config/plan.hpp"

namespace shim::ctl {

class JournalTrim {
 public:
  explicit JournalTrim(const Plan& plan);

  // Once it is large, drops the older entries of processes that have no capture, or none any more.
  void trim();

  // Their entries may go now, though an earlier trim had to keep them.
  void count_folded(size_t processes);

  // A process that had opened the journal before it was replaced may have written there since.
  void carry_over();

  uint64_t dropped_programs() const { return dropped_programs_; }

 private:
  std::string without_gone(std::string_view entries);

  Path path_;
  uint64_t least_bytes_;  // 0 if it is never trimmed
  uint64_t trimmed_bytes_ = 0;
  mode_t mode_;
  std::optional<File> replaced_;
  uint64_t carried_bytes_ = 0;
  uint64_t dropped_programs_ = 0;
};

}  // namespace shim::ctl
