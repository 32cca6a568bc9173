// One of the runs that are compared or checked, and how far it can be trusted.
#pragma once

#include "base/unseen.hpp"

namespace shim::compare {

struct Side {
  bool is_simulated() const;

  // Also commands that ran, but whose times are not known.
  int64_t lost_events() const;
  Strings warnings() const;
  std::vector<Unseen> unseen() const;

  // As in "before: run: 5 calls in 1 process; 0 lost, 0 unfinished", and a line for each warning.
  std::string describe(size_t most_warnings) const;
  Json json() const;

  std::string role;  // such as "before" or "baseline"
  Path path;
  Json report = {};
  Strings failures = {};  // of plugins
};

// Why the two may not be comparable.
Strings mismatches(const Side& one, const Side& other);

}  // namespace shim::compare
