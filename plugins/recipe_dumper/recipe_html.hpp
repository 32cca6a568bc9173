#pragma once

#include "model/recipe.hpp"

namespace recipe_dumper {

// One page that needs no script and no network.
std::string recipe_html(const gaudi::Recipe& recipe);

}  // namespace recipe_dumper
