// A recipe as SVG, for the HTML dump. Boxes link to the rows #node0, #tensor0 and so on.
#pragma once

#include "model/recipe.hpp"

namespace recipe_dumper {

std::string escaped(std::string_view text);

std::string draw_graph(const gaudi::Recipe& recipe);
std::string draw_schedule(const gaudi::Recipe& recipe);

}  // namespace recipe_dumper
