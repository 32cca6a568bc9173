// How a capture names the programs and libraries of its stacks.
#pragma once

#include <sys/stat.h>

#include <compare>
#include <cstdint>

namespace shim::capture {

// A word of a stack record has a module's id above these, or 0 for code in no file.
constexpr int kModuleAddressBits = 48;

// Tells whether a file is still the one that ran. Zero for a module that is no file.
struct ModuleStamp {
  static ModuleStamp of(const struct stat& status) {
    return {status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
  }
  auto operator<=>(const ModuleStamp&) const = default;

  int64_t bytes;
  int64_t modified_ns;
};

}  // namespace shim::capture
