// The sampled stacks as one tree of functions, for a flame graph.
#pragma once

#include <deque>

#include "samples/hotspots.hpp"

namespace trace_analyzer::samples {

class Paths {
 public:
  // The functions come innermost first.
  void add(const std::vector<Place>& functions, int64_t cpu_ns);

  // Without those too narrow to see; their callers' totals still count them.
  std::vector<PathRow> rows() const;

 private:
  struct Node {
    Place place;
    int64_t total_ns = 0;
    int64_t self_ns = 0;
    std::map<Place, Node*> children{};
  };

  std::deque<Node> nodes_{1};  // the first stands above all
};

}  // namespace trace_analyzer::samples
