#include "tools/frames.hpp"

#include <fmt/core.h>

#include "common/text.hpp"

namespace trace_analyzer {
namespace {

bool is_system_path(std::string_view path) {
  return path.starts_with("/usr/lib") || path.starts_with("/lib") ||
         path.starts_with("/usr/include/") || path.ends_with("/shim/annotate.h");
}

}  // namespace

bool is_own(const shim_frame& frame) {
  return frame.module != nullptr && *frame.module->path == '/' &&
         !is_system_path(frame.module->path) && !is_system_path(frame.file);
}

const shim_frame& own_frame(const shim_frame& stack) {
  for (const shim_frame* frame = &stack; frame != nullptr; frame = frame->caller) {
    if (is_own(*frame)) {
      return *frame;
    }
  }
  return stack;
}

std::string show_place(const shim_frame& frame) {
  if (frame.line != 0) {
    return fmt::format("{}:{}", common::file_name_of(frame.file), frame.line);
  }
  return std::string(frame.module != nullptr ? common::file_name_of(frame.module->path) : "");
}

}  // namespace trace_analyzer
