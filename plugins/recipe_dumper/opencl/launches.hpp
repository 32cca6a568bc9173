// Counts the launches of the chosen kernels, and puts a snapshot around those in the ranges.
#pragma once

#include <shim/ranges.hpp>

#include "backlog.hpp"

namespace recipe_dumper::opencl {

class Launches {
 public:
  Launches(shim::Host& host, Programs& programs, const Ledger& ledger);

  void after_fork();
  void finish();

 private:
  struct Launching;

  template <class Call>
  void begin(Call& call);
  template <class Call>
  void end(Call& call);
  uint64_t count(const std::string& kernel);
  void check_size(size_t bytes) const;

  const Ledger& ledger_;
  shim::Ranges ranges_;
  uint64_t max_bytes_;
  Kernels kernels_;
  Backlog backlog_;  // its hooks enclose those of this class
  std::mutex mutex_;
  std::map<std::string, uint64_t> counts_;
};

}  // namespace recipe_dumper::opencl
