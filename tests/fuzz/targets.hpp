// The fuzz targets. Each returns if its input is accepted, and throws an Error if it is refused.
// Any other end is a finding.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim::fuzz {

struct Input {
  // Returns the path of the file, which is in `folder`.
  Path save_as(const Path& name) const;

  std::string_view bytes;
  Path folder;              // empty at first
  bool tries_every_export;  // or else one, which the bytes choose
};

void try_capture(const Input& input);
void try_chrome(const Input& input);
void try_config(const Input& input);
void try_csv(const Input& input);
void try_dwarf(const Input& input);
void try_elf(const Input& input);
void try_hltv(const Input& input);
void try_perf_map(const Input& input);
void try_ranges(const Input& input);
void try_rules(const Input& input);
void try_scheme(const Input& input);
void try_unwind(const Input& input);

// Aborts unless it holds.
void require(bool holds, const char* promise);

// Takes --target=NAME and --every-export, which libFuzzer passes over. Exits if there is no target.
void choose_target(const Strings& arguments);

// Why the chosen target refuses the bytes, or nothing if it accepts them.
std::string refusal_of(std::string_view bytes);

}  // namespace shim::fuzz
