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

  // Those of a step's first span, or of its others.
  std::span<const Attribute> attributes_of(uint32_t step, bool is_first) const;

  // Makes the steps' sets, which begin with these attributes of one launch. It is not worth it for
  // a recipe that runs once.
  void share(Pen& pen, const Attributes& of_launch);

  struct StepNotes {
    uint32_t name = 0;
    uint32_t first_attribute = 0;
    uint32_t first_span_set = 0;  // or 0
    uint32_t other_spans_set = 0;
    shim_kind kind = SHIM_KIND_UNKNOWN;
    bool starts_flow = false;
  };

  std::shared_ptr<const gaudi::Recipe> recipe;
  Extras shown;
  Attributes of_recipe;
  Attributes of_steps;
  std::vector<StepNotes> steps;
  uint64_t launches = 0;
  Attributes shared_launch;  // what `share` was given
};

shim_kind kind_of(gaudi::Unit unit);

}  // namespace hw_trace
