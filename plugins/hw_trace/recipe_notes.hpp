// What the spans of a recipe's steps say. It is worked out once, at the first traced launch.
#pragma once

#include "model/recipe.hpp"
#include "pen.hpp"

namespace hw_trace {

struct Extras {
  bool data_flow = false;
  bool memory_reuse = false;
  bool fuser_metadata = false;
};

struct RecipeNotes {
  RecipeNotes(Pen& pen, std::shared_ptr<const gaudi::Recipe> source, const void* handle,
              const Extras& extras);

  struct StepNotes {
    uint32_t name = 0;
    Attributes on_every_span;
    Attributes on_first_span;
    bool starts_flow = false;
  };

  std::shared_ptr<const gaudi::Recipe> recipe;
  Extras shown;
  Attributes of_recipe;
  std::vector<StepNotes> steps;
};

}  // namespace hw_trace
