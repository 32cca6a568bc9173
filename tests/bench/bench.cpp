// Runs the parts of the benchmark that its arguments name, or all of them.
#include "bench.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <map>

#include "base/environment.hpp"

namespace shim::test {

std::string here(const char* name) { return built("tests/bench") / name; }

std::string released(const Path& relative) {
  const std::string folder(environment("SHIM_BENCH_RELEASE"));
  const Path path = (folder.empty() ? built("release/build") : Path(folder)) / relative;
  if (!is_present(path)) {
    throw Error("there is no {}; ./dev bench builds the release", path.string());
  }
  return std::filesystem::absolute(path);
}

int rounds(int usual) {
  const std::string wanted(environment("SHIM_BENCH_ROUNDS"));
  if (wanted.empty()) {
    return usual;
  }
  int count = 0;
  std::from_chars(wanted.data(), wanted.data() + wanted.size(), count);
  if (count < 1) {
    throw Error("SHIM_BENCH_ROUNDS is '{}'; expected a number above 0", wanted);
  }
  return count;
}

Outcome run_or_throw(const Sandbox& box, const Strings& command) {
  Outcome outcome = box.run(command);
  if (outcome.exit_code() != 0) {
    throw Error("{} failed:\n{}", join(command, " "), outcome.err);
  }
  return outcome;
}

Cost measure_ctl(const Sandbox& box, const Strings& arguments) {
  const auto start = std::chrono::steady_clock::now();
  Outcome outcome = run_or_throw(
      box, Strings{"/usr/bin/time", "-f", "%M", "-o", "peak", built("bin/shim_ctl")} + arguments);
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  return {std::move(outcome), time.count(), std::stod(read_text(box / "peak")) * 1024 / 1e6};
}

uintmax_t bytes_in(const Sandbox& box) {
  uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(box / "")) {
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  }
  return bytes;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void say(const std::string& line) {
  std::puts(line.c_str());
  static_cast<void>(std::fflush(stdout));
}

void Targets::none(const std::string& what, double value) {
  say(format("{:<56}{:>7.2f}", what, value));
}

void Targets::hold(const std::string& what, double value, const char* side, double target,
                   bool is_met) {
  are_met_ = are_met_ && is_met;
  say(format("{:<56}{:>7.2f}  at {} {:<5} {}", what, value, side, target,
             is_met ? "met" : "MISSED"));
}

namespace {

bool run_parts(const Strings& wanted) {
  const std::map<std::string, void (*)(Targets&)> parts{
      {"attach", bench_attach},       {"calls", bench_calls},
      {"functions", bench_functions}, {"gui", bench_gui},
      {"hpcc", bench_hpcc},           {"import", bench_import},
      {"leaks", bench_leaks},         {"names", bench_names},
      {"ranks", bench_ranks},         {"runtimes", bench_runtimes},
      {"sampler", bench_sampler},     {"simulator", bench_simulator},
      {"summary", bench_summary},     {"early", bench_early},
      {"cores", bench_cores},         {"python", bench_python},
      {"library", bench_library},     {"recorder", bench_recorder},
      {"commands.cat", bench_cat},    {"commands.lammps", bench_lammps},
      {"commands.make", bench_make},  {"commands.redis", bench_redis},
      {"commands.sed", bench_sed},    {"commands.true", bench_true}};
  Strings names;
  for (const auto& [name, part] : parts) {
    names.push_back(name);
  }
  Targets targets;
  for (const std::string& name : wanted.empty() ? names : wanted) {
    Strings chosen = names;
    std::erase_if(chosen,
                  [&](const std::string& part) { return !(part + ".").starts_with(name + "."); });
    if (chosen.empty()) {
      throw Error("there is no part '{}'; there are {}", name, join(names, ", "));
    }
    for (const std::string& part : chosen) {
      say(format("\n== {}", part));
      parts.at(part)(targets);
    }
  }
  return targets.are_met();
}

}  // namespace
}  // namespace shim::test

int main(int count, char** arguments) {
  try {
    return shim::test::run_parts({arguments + 1, arguments + count}) ? 0 : 1;
  } catch (const std::exception& error) {
    shim::test::say(error.what());
    return 2;
  }
}
