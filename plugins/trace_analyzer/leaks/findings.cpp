#include "leaks/findings.hpp"

#include <algorithm>
#include <shim/support/text.hpp>

#include "tools/frames.hpp"

namespace trace_analyzer::leaks {
namespace {

std::string_view module_name(const shim_frame& frame) {
  if (frame.module != nullptr) {
    return shim::file_name_of(frame.module->path);
  }
  return *frame.file != '\0' ? shim::file_name_of(frame.file) : "?";
}

bool is_in_runtime(const shim_frame& frame) {
  constexpr std::array kRuntimes{"libc.so",     "libstdc++.so", "libc++.so", "libc++abi.so",
                                 "libgcc_s.so", "ld-linux",     "libc-2.",   "libpthread",
                                 "libdl.so",    "libdl-2.",     "ld-2."};
  return std::string_view(frame.file).starts_with("/usr/include/") ||
         std::ranges::any_of(kRuntimes, [name = module_name(frame)](const char* runtime) {
           return name.starts_with(runtime);
         });
}

}  // namespace

Amount Findings::total(State state) const {
  Amount sum;
  for (const auto& [name, kind] : kinds) {
    sum += kind.states.at(state);
  }
  return sum;
}

Amount Findings::suppressed() const {
  Amount sum;
  for (const auto& [rule, amount] : suppressions) {
    sum += amount;
  }
  return sum;
}

const shim_frame& responsible_frame(const shim_frame& stack) {
  for (const shim_frame* frame = &stack; frame != nullptr; frame = frame->caller) {
    if (!is_in_runtime(*frame)) {
      return *frame;
    }
  }
  return stack;
}

std::string_view library_of(const Origin& origin) {
  return origin.stack != nullptr ? module_name(responsible_frame(*origin.stack)) : "?";
}

const shim_frame& telling_frame(const shim_frame& stack) {
  return own_frame(responsible_frame(stack));
}

}  // namespace trace_analyzer::leaks
