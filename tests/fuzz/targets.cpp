#include "targets.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <shim/support/scratch.hpp>

namespace shim::fuzz {
namespace {

struct Target {
  std::string_view name;
  void (*run)(const Input& input);
};

constexpr std::array<Target, 12> kTargets{{{"capture", try_capture},
                                           {"chrome", try_chrome},
                                           {"config", try_config},
                                           {"csv", try_csv},
                                           {"dwarf", try_dwarf},
                                           {"elf", try_elf},
                                           {"hltv", try_hltv},
                                           {"perf_map", try_perf_map},
                                           {"ranges", try_ranges},
                                           {"rules", try_rules},
                                           {"scheme", try_scheme},
                                           {"unwind", try_unwind}}};

const Target* chosen = nullptr;
bool tries_every_export = false;

}  // namespace

Path Input::save_as(const Path& name) const {
  File::create(folder / name).write(bytes);
  return folder / name;
}

void require(bool holds, const char* promise) {
  if (!holds) {
    std::fprintf(stderr, "broken promise: %s\n", promise);
    std::abort();
  }
}

void choose_target(const Strings& arguments) {
  tries_every_export = contains(arguments, "--every-export");
  Strings names;
  for (const Target& target : kTargets) {
    names.emplace_back(target.name);
    chosen = contains(arguments, "--target=" + names.back()) ? &target : chosen;
  }
  if (chosen == nullptr) {
    std::fprintf(stderr, "give --target=NAME, one of %s\n", join(names, ", ").c_str());
    std::exit(2);
  }
}

std::string refusal_of(std::string_view bytes) {
  const ScratchFolder scratch;
  try {
    chosen->run({bytes, scratch.path(), tries_every_export});
    return "";
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal gives its cause");
    return error.what();
  }
}

}  // namespace shim::fuzz

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter): libFuzzer's own.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  shim::fuzz::choose_target({*words, *words + *count});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  shim::fuzz::refusal_of({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
