// The sections of the report, with what --show calls them and the keys that they fill.
#pragma once

#include <array>
#include <shim/report.hpp>

namespace trace_analyzer::section {

constexpr uint32_t kCompared = SHIM_UNTITLED;
constexpr uint32_t kInSummary = SHIM_UNTITLED | SHIM_UNCOMPARED;
constexpr uint32_t kOnRequest = kInSummary | SHIM_EXTRA;

constexpr shim::Section kTrust{SHIM_SECTION_TRUST, "Trust", kCompared};
constexpr shim::Section kAdvice{SHIM_SECTION_ADVICE, nullptr, 0, "advice"};
// `diff` and `check` always need it, for its warnings.
constexpr shim::Section kLeaks{"leaks", "Leaks", kCompared | SHIM_LEADS};
constexpr shim::Section kSamples{"samples", "Hotspots", kCompared, "samples"};
constexpr shim::Section kWaiting{"waiting", "Waiting", kCompared, "waiting"};
constexpr shim::Section kOpenMp{"openmp", "OpenMP", kInSummary, "openmp"};
constexpr shim::Section kLocks{"locks", "Locks", kInSummary, "locks"};
constexpr shim::Section kMpi{"mpi", "MPI", kCompared, "mpi"};
constexpr shim::Section kFunctions{"functions", "Functions", kCompared, "functions,call_sites"};
constexpr shim::Section kGroups{"groups", "Groups", kCompared, "groups,grouped_by"};
constexpr shim::Section kCounters{"counters", "Counters", kCompared, "counters"};
// Commands hold the names of temporary files, so `diff` could not match its rows.
constexpr shim::Section kProcesses{"processes", "Processes", kInSummary, "processes"};
constexpr shim::Section kPaths{"paths", "Call paths", kOnRequest, "paths,calls_without_path"};
constexpr shim::Section kRanges{"ranges", "Ranges", kOnRequest, "ranges,device.ranges"};
constexpr shim::Section kThreads{"threads", "Threads", kOnRequest, "threads"};
constexpr shim::Section kIo{"io", "Files", kOnRequest, "io"};
constexpr shim::Section kDevice{"device", "Device", kCompared, "device"};
constexpr shim::Section kSteps{"steps", "Steps", kCompared, "steps"};
constexpr shim::Section kOperators{
    "operators", "Operators", kCompared,
    "operators,operator_shapes,device.operators,device.operator_shapes,device.without_operator_ns"};
constexpr shim::Section kMemory{"memory", "Memory", kCompared, "memory"};
constexpr shim::Section kIdle{"idle", "Idle causes", kOnRequest, "device.idle"};
constexpr shim::Section kLaunches{"launches", "Launches", kOnRequest,
                                  "device.launches,device.syncs"};
constexpr shim::Section kCopies{"copies", "Copies", kOnRequest, "device.copies"};
constexpr shim::Section kCriticalPath{"critical-path", "Critical path", kOnRequest,
                                      "device.critical_path"};

inline constexpr std::array kAll{kAdvice,    kSamples,   kWaiting, kOpenMp,       kLocks, kMpi,
                                 kFunctions, kPaths,     kRanges,  kThreads,      kIo,    kDevice,
                                 kIdle,      kLaunches,  kCopies,  kCriticalPath, kLeaks, kGroups,
                                 kCounters,  kProcesses, kSteps,   kOperators,    kMemory};

constexpr shim::Section with(shim::Section section, uint32_t more_flags,
                             const char* title = nullptr) {
  section.flags |= more_flags;
  section.title = title != nullptr ? title : section.title;
  return section;
}

}  // namespace trace_analyzer::section

namespace trace_analyzer {

constexpr uint32_t flag_if(bool condition, uint32_t flag) { return condition ? flag : 0; }

}  // namespace trace_analyzer
