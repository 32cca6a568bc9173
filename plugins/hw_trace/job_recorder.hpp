// Records one traced launch or copy as the simulator plays it.
#pragma once

#include <functional>

#include "model/simulator.hpp"
#include "window.hpp"

namespace hw_trace {

struct Extras {
  bool data_flow = false;
  bool memory_reuse = false;
  bool fuser_metadata = false;
};

using Attribute = uint64_t;  // a short record
using Attributes = std::vector<Attribute>;

// What the spans of a recipe's steps say. It is worked out once, at the first traced launch.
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

struct Submission {
  std::shared_ptr<Window> window;
  int64_t number = 0;  // in the process
  const void* stream = nullptr;
  uint32_t stream_lane = 0;
  uint64_t enqueue_flow = 0;  // 0 for none
  // Told of each unit whose work is missing, because it is switched off.
  std::function<void(gaudi::Unit)> missed;
};

std::unique_ptr<gaudi::Audience> record_launch(Pen& pen, Submission submission,
                                               std::shared_ptr<const RecipeNotes> notes);
std::unique_ptr<gaudi::Audience> record_copy(Pen& pen, Submission submission, gaudi::Copy copy);

}  // namespace hw_trace
