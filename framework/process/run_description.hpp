// A run as plugins are told of it.
#pragma once

#include "capture/reader/run_reader.hpp"

namespace shim {

class RunDescription {
 public:
  RunDescription(const RunReader& run, shim_occasion occasion) : run_(run), occasion_(occasion) {}

  // As it is now. Valid until the next call.
  const shim_run* get();

 private:
  const RunReader& run_;
  shim_occasion occasion_;
  shim_run description_{};
  std::vector<const shim_process*> processes_;
  std::vector<const shim_process*> all_processes_;
  std::vector<const shim_window*> windows_;
  std::string signal_;
  std::vector<shim_unseen> unseen_;
  Strings warning_texts_;
  std::vector<const char*> warnings_;
};

}  // namespace shim
