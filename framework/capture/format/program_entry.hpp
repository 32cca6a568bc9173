// What a journal says of one program: the life of a process from its start or an exec to its end or
// the next exec.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/raw_file.hpp"

namespace shim::capture {

constexpr const char* kProgramEntry = "program";  // by the program itself, as it ends
// By whoever has waited for it. The CPU time and the peak take in those of the process's children.
constexpr const char* kReapedEntry = "reaped";

constexpr std::string_view kReplaced = "became another program";

// A longer journal takes no more of these entries.
constexpr uint64_t kMostProgramBytes = 64 << 20;

struct ProgramFigures {
  int64_t pid = 0;
  int64_t parent_pid = 0;
  int64_t began_unix_ns = 0;  // as in its capture; 0 if it is not known
  int64_t early_cpu_ns = 0;   // the same
  int64_t ended_unix_ns = 0;  // 0 if it is not known
  int64_t cpu_ns = -1;        // of the process so far, with its earlier programs
  int64_t peak_bytes = -1;
};

// In the order of an entry's fields. The ending and the command follow.
inline constexpr std::array kProgramFields{
    &ProgramFigures::pid,          &ProgramFigures::parent_pid,    &ProgramFigures::began_unix_ns,
    &ProgramFigures::early_cpu_ns, &ProgramFigures::ended_unix_ns, &ProgramFigures::cpu_ns,
    &ProgramFigures::peak_bytes};

// Those fields, with NULs between them.
inline auto fields_of(const ProgramFigures& figures) {
  FixedText<24 * kProgramFields.size()> text;
  for (const auto field : kProgramFields) {
    text.add(std::string_view("\0", field != kProgramFields.front() ? 1 : 0));
    text.add(figures.*field);
  }
  return text;
}

}  // namespace shim::capture
