// Where the sampled CPU time went: by function, line, loop, API call, thread and call path.
#pragma once

#include "samples/idleness.hpp"
#include "samples/loops.hpp"

namespace trace_analyzer::samples {

// Its texts are empty where they are not known.
struct Place {
  static Place of(const shim_frame* frame);
  auto operator<=>(const Place&) const = default;

  // As in "solver.c:12".
  std::string file_and_line() const;
  std::string where() const { return line != 0 ? file_and_line() : std::string(module); }

  std::string_view function;
  std::string_view module;  // the file's name alone
  std::string_view file;
  uint32_t line = 0;
  bool is_script = false;  // then its file stands for the module
};

struct FunctionRow {
  Place place;  // with its hottest line
  Time time;    // in its own code
  int64_t total_ns = 0;
  // What has most of its time, if any has. The caller is for a system's or a nameless function.
  const Loop* loop = nullptr;
  std::string_view under{};
  Place calling_line{};  // the line of `under` that has most of it, if that is known
};

struct LineRow {
  Place place;
  Time time;
};

struct LoopRow {
  Place place;  // the hottest line of the function that holds all of it
  Time time;
  const Loop* loop;
  std::map<const shim_track*, Time> threads;
};

struct CallRow {
  std::string_view name;
  std::string_view api;
  Time time;
};

struct ThreadRow {
  const shim_track* track;
  Time time;
};

// In depth-first order.
struct PathRow {
  Place place;  // without file and line
  uint32_t depth;
  std::optional<size_t> parent;
  int64_t total_ns;
  int64_t self_ns;
};

// Each list has the largest time first.
struct Hotspots {
  Hotspots(const Tally& tally, const Idleness& idleness);

  // What the kernel says that the processes used, where that is known and more than was sampled.
  int64_t used_ns() const { return std::max(measured_ns, all.cpu_ns); }
  double achieved_rate_hz() const;
  int64_t effective_ns() const { return all.cpu_ns - all.spin_ns - profiling_ns; }

  Loops code;
  Time all;
  int64_t measured_ns = 0;
  int64_t profiling_ns = 0;
  std::vector<FunctionRow> functions;
  std::vector<LineRow> lines;
  std::vector<LineRow> script_lines;  // each with the libraries that it calls
  std::vector<LoopRow> loops;
  std::vector<CallRow> calls;
  std::vector<ThreadRow> threads;
  std::vector<PathRow> paths;
  // Outside MPI and OpenMP, which have analyses of their own.
  std::vector<LineRow> unexplained_spins;
};

}  // namespace trace_analyzer::samples
