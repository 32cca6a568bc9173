#include "host/processes.hpp"

#include <shim/windows.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sections.hpp"
#include "tools/rows.hpp"
#include "tools/sums.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

constexpr size_t kManyProcesses = 8;

std::optional<int64_t> if_known(int64_t figure) {
  return figure >= 0 ? std::optional(figure) : std::nullopt;
}

std::optional<int64_t> wall_between(const shim_process& first, const shim_process& last) {
  return if_known(last.end_ns >= 0 ? last.end_ns - first.start_ns : -1);
}

std::string_view program_of(std::string_view command) {
  return command.empty() ? "unknown" : shim::file_name_of(command.substr(0, command.find(' ')));
}

bool is_source_file(std::string_view word) {
  constexpr std::array kEndings{".c",  ".cc",   ".cpp", ".cxx", ".c++", ".C",   ".cu", ".hip",
                                ".m",  ".mm",   ".f",   ".F",   ".f90", ".F90", ".S",  ".rs",
                                ".go", ".java", ".py",  ".sh",  ".pl",  ".rb",  ".js", ".tex"};
  return !word.starts_with('-') && word.find('=') == std::string_view::npos &&
         std::ranges::any_of(kEndings, [word](const char* end) { return word.ends_with(end); });
}

// A long command loses its middle in a table, which is where a compiler has its source.
std::string name_of_command(std::string_view command) {
  const std::string program(program_of(command));
  const std::string_view arguments = command.substr(std::min(command.find(' '), command.size()));
  const auto fits = [](const std::string& name) { return shortened(name) == name; };
  std::string name = program + std::string(arguments);
  const shim::Strings words = fits(name) ? shim::Strings() : shim::split(arguments, ' ');
  if (const auto source = std::ranges::find_if(words, is_source_file); source != words.end()) {
    std::string_view path = *source;
    while (!fits(name = program + " ... " + std::string(path)) &&
           path.find('/') != std::string_view::npos) {
      path.remove_prefix(path.find('/') + 1);
    }
  }
  return name;
}

// One process, with the programs that it ran.
struct ProcessRow {
  explicit ProcessRow(const shim_process& last) {
    for (const shim_process* each = &last; each != nullptr && each->pid == last.pid;
         each = each->parent) {
      programs.push_back(each);
      add_capped(cpu_ns, std::max<int64_t>(each->cpu_ns, 0));
      peak_bytes = std::max(peak_bytes, each->peak_bytes);
    }
    std::reverse(programs.begin(), programs.end());
    // A launcher such as `env` does not name it, but a script that works before its exec does.
    constexpr int64_t kNotableNs = 200'000'000;
    const auto weight_of = [](const shim_process* each) {
      return std::max(each->cpu_ns, wall_between(*each, *each).value_or(0));
    };
    const shim_process* heaviest = *std::ranges::max_element(programs, {}, weight_of);
    named = weight_of(heaviest) >= kNotableNs ? heaviest : &last;
    // Without an ending, it may have gone on as a program that was not followed.
    has_ended = last.exit_status >= 0 || *last.exit_signal != '\0' ||
                (last.flags & SHIM_PROCESS_ATTACHED) != 0;
    cpu_ns = has_ended && last.cpu_ns >= 0 ? cpu_ns : -1;
    peak_bytes = has_ended && last.peak_bytes >= 0 ? peak_bytes : -1;
  }

  std::vector<const shim_process*> programs;
  const shim_process* named = nullptr;
  bool has_ended = false;
  int64_t cpu_ns = 0;
  int64_t peak_bytes = -1;
};

std::vector<ProcessRow> rows_of_processes(std::span<const shim_process* const> programs) {
  std::vector<bool> is_replaced(programs.size());
  for (const shim_process* program : programs) {
    if (program->parent != nullptr && program->parent->pid == program->pid) {
      is_replaced.at(program->parent->index) = true;
    }
  }
  std::vector<ProcessRow> rows;
  for (const shim_process* program : programs) {
    if (!is_replaced.at(program->index)) {
      rows.emplace_back(*program);
    }
  }
  std::ranges::stable_sort(rows, {}, [](const ProcessRow& row) {
    return std::tuple(~row.cpu_ns, row.programs.front()->start_ns, row.named->pid);
  });
  return rows;
}

void add_process_cells(const shim::Report& report, const ProcessRow& row) {
  const shim_process& first = *row.programs.front();
  const shim_process& last = *row.programs.back();
  report.name({"name", "process"}, name_of_command(row.named->command));
  if (*row.named->command != '\0') {
    report.text({"command", SHIM_DETAIL}, row.named->command);
  }
  if (first.parent != nullptr) {
    report.text("parent", program_of(first.parent->command));
  }
  report.text({"host", SHIM_IF_VARIED}, last.host_name);
  add_rank_and_pid(report, last.rank >= 0 ? last : *row.named, SHIM_EXTRA);
  if (first.parent_pid != 0) {
    report.id({"parent_pid", SHIM_EXTRA}, first.parent_pid);
  }
  const std::optional<int64_t> wall_ns = row.has_ended ? wall_between(first, last) : std::nullopt;
  if (wall_ns) {
    report.value({"start_ns", SHIM_DETAIL}, SHIM_UNIT_MOMENT_NS,
                 std::max<int64_t>(first.start_ns, 0));
  }
  report.time("wall_ns", wall_ns);
  report.time({"cpu_ns", "CPU", SHIM_WEIGHS}, if_known(row.cpu_ns));
  report.bytes({"peak_bytes", "peak memory"}, if_known(row.peak_bytes));
  if (*last.exit_signal != '\0') {
    report.object("exit", [&] { report.text({"signal", "killed by"}, last.exit_signal); });
  } else if (last.exit_status >= 0) {
    report.object("exit", [&] { report.id({"status", "exit", SHIM_OPTIONAL}, last.exit_status); });
  }
  if (row.programs.size() > 1) {
    report.table({"programs", "Programs", SHIM_ORDERED | SHIM_DETAIL}, row.programs,
                 [&](const shim_process* program) {
                   report.name({"name", "program"}, name_of_command(program->command));
                   report.time("wall_ns", wall_between(*program, *program));
                   report.time({"cpu_ns", "CPU", SHIM_WEIGHS}, if_known(program->cpu_ns));
                   report.bytes({"peak_bytes", "peak memory"}, if_known(program->peak_bytes));
                 });
  }
}

}  // namespace

void ProcessTable::report(const Results& results) {
  const shim::Run& run = results.run;
  const shim::Report& report = run.report();
  const shim_run& info = run.info();
  const std::span programs(info.all_processes, info.all_process_count);
  const std::vector<ProcessRow> rows = rows_of_processes(programs);
  const bool is_filtered = shim_is_partial(&info);
  const bool leads =
      !is_filtered && rows.size() >= kManyProcesses && rows[kManyProcesses - 1].cpu_ns >= 0 &&
      std::ranges::none_of(programs, [](const shim_process* each) { return each->rank >= 0; });
  report.section(section::with(section::kProcesses, leads ? SHIM_LEADS : SHIM_EXTRA), [&] {
    report.table({"processes", SHIM_SORTED}, rows,
                 [&](const ProcessRow& row) { add_process_cells(report, row); });
    if (is_filtered) {
      report.note(
          "these are all the processes, and their whole lives: no filter or window applies to "
          "them");
    }
  });
}

}  // namespace trace_analyzer
