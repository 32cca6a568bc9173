#pragma once

#include "model/recipe.hpp"

namespace recipe_dumper {

std::string recipe_text(const gaudi::Recipe& recipe);

}  // namespace recipe_dumper
