#include "tools/frames.hpp"

#include <fmt/core.h>
#include <shim/samples.h>

#include <shim/support/text.hpp>

namespace trace_analyzer {

bool is_own(const shim_frame& frame) {
  if (shim_is_script_frame(&frame)) {
    return !shim_is_system_frame(&frame);
  }
  return frame.module != nullptr && *frame.module->path == '/' && !shim_is_system_frame(&frame) &&
         !std::string_view(frame.file).ends_with("/shim/annotate.h");
}

const shim_frame& own_frame(const shim_frame& stack) {
  for (const shim_frame* frame = &stack; frame != nullptr; frame = frame->caller) {
    if (is_own(*frame)) {
      return *frame;
    }
  }
  return stack;
}

const shim_frame* script_frame(const shim_frame* stack) {
  const shim_frame* innermost = nullptr;
  for (const shim_frame* frame = stack; frame != nullptr; frame = frame->caller) {
    if (shim_is_script_frame(frame) && frame->line != 0) {
      if (is_own(*frame)) {
        return frame;
      }
      innermost = innermost != nullptr ? innermost : frame;
    }
  }
  return innermost;
}

std::string show_place(const shim_frame& frame) {
  if (frame.line != 0) {
    return fmt::format("{}:{}", shim::file_name_of(frame.file), frame.line);
  }
  return std::string(frame.module != nullptr ? shim::file_name_of(frame.module->path) : "");
}

}  // namespace trace_analyzer
