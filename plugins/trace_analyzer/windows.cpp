#include "windows.hpp"

#include <fmt/format.h>
#include <shim/windows.h>

#include <array>
#include <span>
#include <vector>

#include "tools/units.hpp"

namespace trace_analyzer {
namespace {

std::vector<const shim_window*> windows_of(const shim_run& run) {
  return {run.windows, run.windows + run.window_count};
}

const char* starter_of(const shim_window& window) {
  return *window.started_by != '\0' ? window.started_by : "the run's start";
}

const char* stopper_of(const shim_window& window) {
  return *window.stopped_by != '\0' ? window.stopped_by : "the run's end";
}

}  // namespace

void note_windows(const shim_run& run, const shim::Report& report) {
  constexpr size_t kMostLines = 4;
  const std::vector<const shim_window*> windows = windows_of(run);
  const size_t named = windows.size() > kMostLines ? kMostLines - 1 : windows.size();
  for (const shim_window* window : std::span(windows).first(named)) {
    report.note(fmt::format("window {}: {} at {}, from {} to {}", window->number,
                            show_duration(window->end_ns - window->start_ns),
                            show_duration(window->start_ns), shortened(starter_of(*window)),
                            shortened(stopper_of(*window))));
  }
  if (named < windows.size()) {
    report.note(fmt::format("and {} more windows; --window N chooses one",
                            show_count(windows.size() - named)));
  }
}

void add_window_table(const shim_run& run, const shim::Report& report) {
  if (run.window_count == 0) {
    return;
  }
  report.table({"windows", "Windows", SHIM_DETAIL | SHIM_ORDERED | SHIM_UNCOMPARED},
               windows_of(run), [&](const shim_window* window) {
                 report.id({"number", "window", SHIM_NAMES}, window->number);
                 report.value({"start_ns", "from"}, SHIM_UNIT_MOMENT_NS, window->start_ns);
                 report.value({"end_ns", "to"}, SHIM_UNIT_MOMENT_NS, window->end_ns);
                 report.time({"length_ns", SHIM_WEIGHS}, window->end_ns - window->start_ns);
                 report.text("started_by", starter_of(*window));
                 report.text("stopped_by", stopper_of(*window));
               });
}

void draw_windows(const shim::Run& run) {
  if (run.processes().empty()) {
    return;
  }
  for (const shim_window* window : windows_of(run.info())) {
    const std::array<shim_attribute, 2> causes{
        {{"started_by", starter_of(*window), 0}, {"stopped_by", stopper_of(*window), 0}}};
    shim_event span{};
    span.type = SHIM_EVENT_SPAN;
    span.start_ns = window->start_ns;
    span.duration_ns = window->end_ns - window->start_ns;
    span.attributes = causes.data();
    span.attribute_count = causes.size();
    run.add_event(kWindowLane, fmt::format("window {}", window->number).c_str(), span);
  }
}

}  // namespace trace_analyzer
