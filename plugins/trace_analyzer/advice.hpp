// What to fix first: the analyses' findings, ranked by the time at stake.
#pragma once

#include <shim/run.hpp>

namespace trace_analyzer {

struct Finding {
  const char* id;          // stable, for scripts: "tiny-writes"
  std::string title;       // what is wrong, in a few words
  int64_t stake_ns;        // about what mending it could save
  std::string suggestion;  // one sentence
  // Measured facts, a short line each. The summary has the first.
  std::vector<std::string> evidence;
  int64_t whole_ns = 0;  // what the stake must be a notable part of; 0 for the whole run
  bool is_simulated = false;
};

class Advice {
 public:
  void add(Finding finding) { findings_.push_back(std::move(finding)); }

  // The summary is brief: it has the first few, and is silent if there are none. Returns how many
  // there are.
  size_t report(const shim::Report& report, int64_t elapsed_ns, bool is_brief);

 private:
  std::vector<Finding> findings_;
};

}  // namespace trace_analyzer
