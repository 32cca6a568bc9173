// From a graph's nodes to steps: reshapes become views, and elementwise nodes are fused.
#pragma once

#include "model/recipe.hpp"

namespace gaudi {

// For each tensor: itself, or the tensor whose memory it views through reshapes.
Indexes find_storage(const Graph& graph);

// Each step comes after those that it waits for, and has no schedule or memory sources yet.
std::vector<Step> make_steps(const Graph& graph, const Indexes& storage);

}  // namespace gaudi
