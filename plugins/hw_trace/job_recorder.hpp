// Records one traced launch or copy as the simulator plays it.
#pragma once

#include <functional>

#include "model/simulator.hpp"
#include "recipe_notes.hpp"
#include "window.hpp"

namespace hw_trace {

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
                                               std::shared_ptr<RecipeNotes> notes);
std::unique_ptr<gaudi::Audience> record_copy(Pen& pen, Submission submission, gaudi::Copy copy);

}  // namespace hw_trace
