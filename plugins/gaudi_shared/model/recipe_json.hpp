// A recipe as JSON: RecipeDumper's format, and that of HwTrace's graph data files.
#pragma once

#include "model/recipe.hpp"

namespace gaudi {

std::string recipe_json(const Recipe& recipe, bool with_command_buffers);

}  // namespace gaudi
