#include "samples/hotspots.hpp"

#include <fmt/core.h>
#include <shim/samples.h>
#include <shim/traits.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <shim/support/text.hpp>

#include "samples/paths.hpp"
#include "tools/frames.hpp"

namespace trace_analyzer::samples {
namespace {

constexpr Place kProfiling{"(profiling)", "", "", 0};

Place function_of(Place place) {
  return {place.function, place.module, place.is_script ? place.file : "", 0, place.is_script};
}

bool is_waiting_function(std::string_view name) {
  return name.ends_with("sched_yield") || name.ends_with("pthread_spin_lock");
}

bool is_progress_engine(std::string_view name) {
  constexpr std::array kNames{"opal_progress", "ucp_worker_progress", "MPIDI_progress_test",
                              "MPIDI_CH3I_Progress"};
  return std::ranges::count(kNames, name) != 0;
}

bool is_spinning(const Situation& situation, const Loops& code) {
  const shim_frame* stack = situation.stack;
  if (situation.is_in_shim) {
    return false;
  }
  for (const shim_frame* frame = stack; frame != nullptr; frame = frame->caller) {
    if (is_progress_engine(frame->function)) {
      return true;
    }
  }
  return situation.kind == SHIM_KIND_SYNC ||
         (stack != nullptr && (is_waiting_function(stack->function) || code.is_spinning(*stack)));
}

bool has_name(const shim_frame& frame) {
  return shim_is_script_frame(&frame) ||
         (frame.module != nullptr && std::strstr(frame.function, "+0x") == nullptr);
}

// For a function that means little to the user: the entry into its library if it has no name, the
// API call that it serves, or else the caller in the user's own code. Empty for any other.
std::string_view find_better_known_caller(const Situation& situation) {
  const shim_frame* own = shim_sampled_frame(situation.stack);
  if (own == nullptr || situation.is_in_shim || (has_name(*own) && !shim_is_system_frame(own))) {
    return "";
  }
  const bool serves_call = situation.call != nullptr && shim_is_system_frame(own) &&
                           std::strcmp(situation.call, own->function) != 0;
  for (const shim_frame* frame = own->caller; frame != nullptr; frame = frame->caller) {
    if (!has_name(*frame) || frame->caller == nullptr) {  // the outermost is above everything
      continue;
    }
    if (!has_name(*own) && frame->module == own->module) {
      return frame->function;
    }
    if (!shim_is_system_frame(frame)) {
      return serves_call ? situation.call : frame->function;
    }
  }
  return serves_call ? situation.call : "";
}

// The frames of the function that was running and of those inlined into it, outermost first.
std::vector<const shim_frame*> inlining_of(const shim_frame* frame) {
  std::vector<const shim_frame*> frames{shim_sampled_frame(frame)};
  while (frames.back()->is_inlined && frames.back()->caller != nullptr) {
    frames.push_back(frames.back()->caller);
  }
  std::ranges::reverse(frames);
  return frames;
}

template <class Key>
const Key& heaviest(const std::map<Key, int64_t>& times) {
  return std::ranges::max_element(times, {}, [](const auto& each) { return each.second; })->first;
}

struct LoopSum {
  Place find_place() const {
    const std::vector<const shim_frame*>& first = inlinings.front().first;
    size_t shared = first.size();
    for (const auto& [frames, time_ns] : inlinings) {
      const auto differing =
          std::ranges::mismatch(first, frames, {}, &shim_frame::function, &shim_frame::function);
      shared = std::min(shared, static_cast<size_t>(differing.in1 - first.begin()));
    }
    std::map<Place, int64_t> by_line;
    for (const auto& [frames, time_ns] : inlinings) {
      by_line[Place::of(frames[std::max<size_t>(shared, 1) - 1])] += time_ns;
    }
    return heaviest(by_line);
  }

  Time time;
  std::map<const shim_track*, Time> threads;
  std::vector<std::pair<std::vector<const shim_frame*>, int64_t>> inlinings;
};

struct FunctionSum {
  Time time;
  int64_t total_ns = 0;
  const void* last_counted = nullptr;  // a recursive function counts once in each stack
  std::map<Place, int64_t> lines;
  std::map<const Loop*, int64_t> loops;
  std::map<std::string_view, int64_t> callers;
  std::map<Place, int64_t> scripts;
  std::map<Place, int64_t> own_lines;
};

struct Sums {
  void add(const Situation& situation, const Time& time, const Loops& code) {
    const Place place =
        situation.is_in_shim ? kProfiling : Place::of(shim_sampled_frame(situation.stack));
    const Loop* loop = situation.is_in_shim || situation.stack == nullptr || place.is_script
                           ? nullptr
                           : code.around(*situation.stack);
    FunctionSum& function = functions[function_of(place)];
    function.time += time;
    function.lines[place] += time.cpu_ns;
    function.loops[loop] += time.cpu_ns;
    function.callers[find_better_known_caller(situation)] += time.cpu_ns;
    if (situation.stack != nullptr) {
      function.own_lines[Place::of(&own_frame(*situation.stack))] += time.cpu_ns;
    }
    if (place.line != 0) {
      lines[place] += time;
    }
    if (const shim_frame* script = situation.is_in_shim ? nullptr : script_frame(situation.stack)) {
      script_lines[Place::of(script)] += time;
      function.scripts[Place::of(script)] += time.cpu_ns;
    }
    if (loop != nullptr) {
      loops[loop].time += time;
      loops[loop].threads[situation.track] += time;
      loops[loop].inlinings.emplace_back(inlining_of(situation.stack), time.cpu_ns);
    }
    if (situation.call != nullptr) {
      calls[{situation.call, situation.api}] += time;
    }
    if (time.spin_ns != 0 && (situation.traits & (SHIM_TRAIT_JOB | SHIM_TRAIT_REGION)) == 0 &&
        !place.module.starts_with("libomp.")) {
      spins[order_of(*situation.track)][place] += time;
    }
    threads.try_emplace(order_of(*situation.track), ThreadRow{situation.track, {}})
        .first->second.time += time;
    add_path(situation, function_of(place), time.cpu_ns);
  }

  void add_path(const Situation& situation, const Place& leaf, int64_t cpu_ns) {
    std::vector<Place> path{leaf};
    const shim_frame* own = shim_sampled_frame(situation.stack);
    for (const shim_frame* frame = situation.is_in_shim || own == nullptr ? own : own->caller;
         (frame = shim_sampled_frame(frame)) != nullptr; frame = frame->caller) {
      path.push_back(function_of(Place::of(frame)));
    }
    for (const Place& place : path) {
      FunctionSum& function = functions[place];
      if (std::exchange(function.last_counted, &situation) != &situation) {
        function.total_ns += cpu_ns;
      }
    }
    paths.add(path, cpu_ns);
  }

  std::map<Place, FunctionSum> functions;
  std::map<Place, Time> lines;
  std::map<Place, Time> script_lines;
  std::map<uint64_t, std::map<Place, Time>> spins;  // by thread
  std::map<const Loop*, LoopSum> loops;
  std::map<std::pair<std::string_view, std::string_view>, Time> calls;
  std::map<uint64_t, ThreadRow> threads;
  Paths paths;
};

// The hottest line of the script's function that has most of the time, if any has.
Place find_script_above(const Place& function, const FunctionSum& sum) {
  std::map<Place, int64_t> by_function{{Place{}, sum.time.cpu_ns / 2}};
  for (const auto& [place, cpu_ns] : sum.scripts) {
    by_function[function_of(place)] += cpu_ns;
  }
  std::map<Place, int64_t> lines{{Place{}, 0}};
  const Place& above = heaviest(by_function);
  std::ranges::copy_if(sum.scripts, std::inserter(lines, lines.end()), [&](const auto& each) {
    return above != function && function_of(each.first) == above;
  });
  return heaviest(lines);
}

FunctionRow row_of(const Place& function, const FunctionSum& sum) {
  if (sum.lines.empty()) {
    return {function, {}, sum.total_ns};
  }
  const auto majority = [&sum]<class Key>(const std::map<Key, int64_t>& times) {
    const Key& key = heaviest(times);
    return 2 * times.at(key) > sum.time.cpu_ns ? key : Key{};
  };
  const Place script = find_script_above(function, sum);
  const std::string_view caller = majority(sum.callers);
  std::map<Place, int64_t> calling{{Place{}, 0}};
  std::ranges::copy_if(sum.own_lines, std::inserter(calling, calling.end()),
                       [&](const auto& each) { return each.first.function == caller; });
  return {heaviest(sum.lines),
          sum.time,
          sum.total_ns,
          majority(sum.loops),
          script.is_script ? script.function : caller,
          script.is_script ? script : heaviest(calling)};
}

template <class Map, class Make>
auto rows_of(const Map& sums, Make make) {
  std::vector<decltype(make(sums.begin()->first, sums.begin()->second))> rows;
  rows.reserve(sums.size());
  for (const auto& [key, sum] : sums) {
    rows.push_back(make(key, sum));
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.time.cpu_ns; });
  return rows;
}

}  // namespace

Place Place::of(const shim_frame* frame) {
  if (frame == nullptr) {
    return {"(no stack)", "", "", 0};
  }
  if (shim_is_script_frame(frame)) {
    return {frame->function, shim::file_name_of(frame->file), frame->file, frame->line, true};
  }
  return {frame->function, frame->module != nullptr ? shim::file_name_of(frame->module->path) : "",
          frame->file, frame->line};
}

std::string Place::file_and_line() const {
  return line == 0 ? "" : fmt::format("{}:{}", shim::file_name_of(file), line);
}

Hotspots::Hotspots(const Tally& tally, const Idleness& idleness) : code(tally) {
  Sums sums;
  for (const auto& [situation, sampled] : tally.situations) {
    Time time = sampled;
    time.spin_ns = is_spinning(situation, code) ? time.cpu_ns : 0;
    if (time.spin_ns != 0 && idleness.is_idle_spin(*situation.track, situation.stack)) {
      time.idle_ns = time.spin_ns;
    }
    profiling_ns += situation.is_in_shim ? time.cpu_ns : 0;
    all += time;
    sums.add(situation, time, code);
  }
  if (const auto cpu = tally.counters.find(SHIM_COUNTER_CPU); cpu != tally.counters.end()) {
    measured_ns = cpu->second.count;
  }
  const auto line_row = [](const Place& place, const Time& time) { return LineRow{place, time}; };
  functions = rows_of(sums.functions, row_of);
  std::ranges::stable_sort(functions, std::greater(), [](const FunctionRow& row) {
    return std::tuple(row.time.cpu_ns - row.time.idle_ns, row.time.cpu_ns, row.total_ns);
  });
  lines = rows_of(sums.lines, line_row);
  script_lines = rows_of(sums.script_lines, line_row);
  std::map<Place, Time> spins;
  for (const auto& [thread, places] : sums.spins) {
    // A pool that never gets work, as NumPy's BLAS often has, holds nobody up.
    if (const Time& own = sums.threads.at(thread).time; own.idle_ns < own.cpu_ns / 10 * 9) {
      for (const auto& [place, time] : places) {
        spins[place] += time;
      }
    }
  }
  unexplained_spins = rows_of(spins, line_row);
  loops = rows_of(sums.loops, [](const Loop* loop, const LoopSum& sum) {
    return LoopRow{sum.find_place(), sum.time, loop, sum.threads};
  });
  std::ranges::sort(loops, std::greater(), [](const LoopRow& row) {
    return std::tuple(row.time.cpu_ns, row.place, row.loop->address);
  });
  calls = rows_of(sums.calls, [](const auto& call, const Time& time) {
    return CallRow{call.first, call.second, time};
  });
  threads = rows_of(sums.threads, [](uint64_t, const ThreadRow& row) { return row; });
  paths = sums.paths.rows();
}

double Hotspots::achieved_rate_hz() const {
  return static_cast<double>(all.samples) * 1e9 / static_cast<double>(used_ns());
}

}  // namespace trace_analyzer::samples
