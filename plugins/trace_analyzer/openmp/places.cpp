#include "openmp/places.hpp"

#include <fmt/core.h>

#include "tools/frames.hpp"

namespace trace_analyzer::openmp {
namespace {

// Compilers make functions of regions and tasks. GCC's names tell where from, and clang's do not.
std::string source_function(std::string_view name) {
  return std::string(name.starts_with(".omp_")
                         ? ""
                         : name.substr(0, std::min(name.find("._omp_fn."), name.find(" [clone "))));
}

// In GCC's code the place is that function's start, where another may be inlined.
const shim_frame& frame_of_body(const shim_frame& stack) {
  const shim_frame* frame = &stack;
  while (frame->is_inlined && frame->caller != nullptr) {
    frame = frame->caller;
  }
  return std::string_view(frame->function).find("._omp_fn.") != std::string_view::npos
             ? *frame
             : own_frame(stack);
}

}  // namespace

void Place::report(const shim::Report& report) const {
  report.value({"function", "in", SHIM_QUALIFIES}, SHIM_UNIT_FUNCTION, function);
  report.text({"file", SHIM_DETAIL}, file);
  report.add("line", line);
}

const Place* Places::of(const shim_event& event, bool has_body) {
  if (event.stack == nullptr) {
    return nullptr;
  }
  by_stack_.resize(std::max<size_t>(by_stack_.size(), event.stack->index + 1));
  auto& [process, known] = by_stack_[event.stack->index];
  if (process != event.track->process) {
    process = event.track->process;
    known = find(has_body ? frame_of_body(*event.stack) : own_frame(*event.stack), process->index);
  }
  return known;
}

OwnPlaces Places::merge(const Places& other) {
  OwnPlaces own{{&other.unknown_, &unknown_}};
  for (const auto& [key, theirs] : other.by_file_and_name_) {
    Place& place = by_file_and_name_.try_emplace(key, theirs).first->second;
    if (theirs.process < place.process) {
      place = theirs;
    }
    own[&theirs] = &place;
  }
  return own;
}

const Place* Places::find(const shim_frame& frame, uint32_t process) {
  const std::string name = frame.line != 0
                               ? show_place(frame)
                               : fmt::format("{}+{:#x}", show_place(frame), frame.address);
  return &by_file_and_name_
              .try_emplace({frame.file, name}, Place{name, source_function(frame.function),
                                                     frame.file, frame.line, process})
              .first->second;
}

}  // namespace trace_analyzer::openmp
