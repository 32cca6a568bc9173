// What the model knows of a node from its guid.
#pragma once

#include <algorithm>
#include <cstring>

#include "model/chip.hpp"
#include "model/graph.hpp"

namespace gaudi {

struct Operation {
  Unit unit;
  bool is_elementwise;
  uint32_t instructions;    // for each vector that a TPC works through
  bool has_window = false;  // each output is made from a window of the input
};

// A guid that it does not know is a user's TPC kernel.
Operation operation_of(const Node& node);

// What the program did not give keeps its default.
template <class Params>
Params params_of(const Node& node) {
  Params params{};
  std::copy_n(node.params.data(), std::min(sizeof params, node.params.size()),
              reinterpret_cast<char*>(&params));
  return params;
}

}  // namespace gaudi
