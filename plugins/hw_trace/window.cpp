#include "window.hpp"

#include "profiler/profiler_api.hpp"
#include "profiler/trace_files.hpp"

namespace hw_trace {
namespace {

using gaudi::Measure;

constexpr double kPagesEachMsPerGbS = 1e6 / (2 << 20);

}  // namespace

Window::Window(Pen& pen, Lanes lanes, int64_t number, int64_t opened_ns, uint64_t buffer_bytes,
               FileName file)
    : pen_(pen),
      lanes_(std::move(lanes)),
      number_(number),
      opened_ns_(opened_ns),
      buffer_bytes_(buffer_bytes),
      file_(std::move(file)) {
  for (size_t index = 0; index < lanes_.monitors.size(); ++index) {
    if (lanes_.monitors[index] != 0) {
      meters_[lanes_.chip->monitors[index].measure];
    }
  }
  mark_monitors(Measure::kTracing, "tracing starts", opened_ns_);
}

void Window::lose_event() {
  if (!std::exchange(has_overflowed_, true)) {
    pen_.warn("the trace buffer of " + std::to_string(buffer_bytes_) + " bytes overflowed in " +
              file_.name + ", so its later events are lost; hl-prof-config -b enlarges it");
    if (pen_.instant(lanes_.traces, pen_.text(SHIM_EVENT_NAME_OVERFLOW), now_ns())) {
      pen_.add(SHIM_KEY_WINDOW, number_);
    }
  }
  pen_.count_lost(1);
}

void Window::mark_monitors(Measure measure, const char* name, int64_t time_ns) {
  for (size_t index = 0; meters_.contains(measure) && index < lanes_.monitors.size(); ++index) {
    if (lanes_.monitors[index] != 0 && lanes_.chip->monitors[index].measure == measure &&
        admit(1) && pen_.instant(lanes_.monitors[index], pen_.text(name), time_ns)) {
      pen_.add(SHIM_KEY_WINDOW, number_);
    }
  }
}

void Window::measure(Measure measure, int64_t start_ns, int64_t end_ns, double amount) {
  if (const auto meter = meters_.find(measure); meter != meters_.end() && amount > 0) {
    for (const auto& [time_ns, sign] : {std::pair(start_ns, 1), {end_ns, -1}}) {
      meter->second.changes[time_ns].amount += sign * amount;
      meter->second.changes[time_ns].causes += sign;
    }
  }
}

void Window::measure_all(const gaudi::Work& work, const gaudi::Played& played) {
  const auto share = [](uint64_t part, auto whole) {
    return static_cast<double>(part) / static_cast<double>(whole);
  };
  const uint64_t dram_bytes = work.dram_read_bytes + work.dram_write_bytes;
  for (const auto& [start_ns, end_ns, gb_s] : played.dram) {
    measure(Measure::kDram, start_ns, end_ns, gb_s);
    measure(Measure::kDramRead, start_ns, end_ns, gb_s * share(work.dram_read_bytes, dram_bytes));
    measure(Measure::kDramWrite, start_ns, end_ns, gb_s * share(work.dram_write_bytes, dram_bytes));
    measure(Measure::kPages, start_ns, end_ns, gb_s * kPagesEachMsPerGbS);
  }
  for (const auto& [start_ns, end_ns, gb_s] : played.sram) {
    measure(Measure::kSram, start_ns, end_ns, gb_s);
  }
  const auto measure_evenly = [&](Measure what, uint64_t bytes) {
    measure(what, played.start_ns, played.end_ns, share(bytes, played.end_ns - played.start_ns));
  };
  measure_evenly(Measure::kPcie, work.pcie_bytes);
  if (work.unit == gaudi::Unit::kMme) {
    measure_evenly(Measure::kMmeInput, work.input_bytes);
    measure_evenly(Measure::kMmeOutput, work.output_bytes);
  }
}

bool Window::flush(int64_t horizon_ns) {
  bool are_any_left = false;
  for (auto& [what, meter] : meters_) {
    for (auto change = meter.changes.begin();
         change != meter.changes.end() && change->first < horizon_ns;
         change = meter.changes.erase(change)) {
      meter.level.causes += change->second.causes;
      // Rounding must not leave an idle monitor a little off zero.
      meter.level.amount = meter.level.causes == 0 ? 0 : meter.level.amount + change->second.amount;
      for (size_t index = 0; index < lanes_.monitors.size(); ++index) {
        const gaudi::Monitor& monitor = lanes_.chip->monitors[index];
        if (lanes_.monitors[index] != 0 && monitor.measure == what && admit(1) &&
            pen_.counter(lanes_.monitors[index], pen_.text(monitor.lane), change->first,
                         meter.level.amount * monitor.scale)) {
          pen_.add(SHIM_KEY_WINDOW, number_);
        }
      }
    }
    are_any_left |= !meter.changes.empty();
  }
  return are_any_left;
}

void Window::mark_for_files(bool is_raw, bool wants_archive) {
  if (pen_.instant(lanes_.traces, pen_.text(gaudi::kFileMark), opened_ns_)) {
    pen_.add(SHIM_KEY_WINDOW, number_);
    pen_.add(gaudi::kKeyFileName, file_.name);
    pen_.add(gaudi::kKeyFileFolder, file_.folder);
    pen_.add(gaudi::kKeyFileIsRaw, is_raw ? 1 : 0);
    pen_.add(gaudi::kKeyWantsArchive, wants_archive ? 1 : 0);
  }
}

void Window::mark_stopped() {
  if (pen_.span(lanes_.traces, pen_.text(gaudi::kDeviceTraceMark), SHIM_KIND_UNKNOWN, opened_ns_,
                now_ns())) {
    pen_.add(SHIM_KEY_WINDOW, number_);
  }
}

}  // namespace hw_trace
