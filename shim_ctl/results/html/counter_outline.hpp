// A counter's shape over time, in a bounded number of its values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace shim::ctl {

class CounterOutline {
 public:
  struct Point {
    int64_t time_ns;
    double value;
  };

  // Values may come in any order.
  void add(Point point);

  bool is_empty() const { return points_.empty(); }

  // In order of time: the lowest, the highest and the last value of each stretch.
  std::vector<Point> points(size_t most) const;

 private:
  std::vector<Point> points_;
};

}  // namespace shim::ctl
