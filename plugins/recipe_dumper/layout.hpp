// Places the boxes of an acyclic graph in rows, with every edge pointing down. Graphviz would do
// it better, but its libraries would have to be loaded into the profiled program.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace recipe_dumper {

constexpr double kBoxWidth = 160;
constexpr double kBoxHeight = 34;

struct Edge {
  uint32_t from;
  uint32_t to;
};

struct Point {
  double x = 0;
  double y = 0;
};

struct Layout {
  double width = 0;
  double height = 0;
  std::vector<Point> centres;
  std::vector<std::vector<Point>> routes;  // by edge; they pass between the boxes
};

Layout lay_out(size_t box_count, const std::vector<Edge>& edges);

}  // namespace recipe_dumper
