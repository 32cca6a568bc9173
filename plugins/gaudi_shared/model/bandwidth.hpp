// One memory's bandwidth over time, of which earlier claims get their share first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace gaudi {

class Bandwidth {
 public:
  struct Piece {
    int64_t start_ns;
    int64_t end_ns;
    double gb_s;
  };

  // Bytes that are to move evenly over `least_ns`, and how they do where nothing hinders them.
  struct Demand {
    Demand(uint64_t amount, int64_t least_ns);

    double bytes;
    double wanted_gb_s = 0;
    double free_ns = 0;
    double free_gb_s = 0;
  };

  explicit Bandwidth(double peak_gb_s) : peak_gb_s_(peak_gb_s) {}

  // Moves the bytes, more slowly where too little is left. Returns the end, and puts the rates into
  // `pieces`.
  int64_t claim(int64_t start_ns, const Demand& demand, std::vector<Piece>& pieces) {
    pieces.clear();
    return demand.bytes == 0 ? start_ns : move(start_ns, demand, pieces);
  }

  // No later claim may start before this.
  void forget_before(int64_t time_ns);

 private:
  // It holds until the next one.
  struct Step {
    int64_t from_ns;
    double taken_gb_s;
  };

  int64_t move(int64_t start_ns, const Demand& demand, std::vector<Piece>& pieces);
  // Returns the step that then begins at that time.
  size_t split_at(int64_t time_ns);
  void split(size_t holder, int64_t time_ns);

  double peak_gb_s_;
  std::vector<Step> steps_{{INT64_MIN, 0}};  // nearly all claims are close to the end
};

}  // namespace gaudi
