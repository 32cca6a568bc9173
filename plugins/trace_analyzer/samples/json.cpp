#include <fmt/core.h>
#include <shim/samples.h>

#include "samples/instructions.hpp"
#include "samples/reports.hpp"
#include "tools/json_rows.hpp"

namespace trace_analyzer::samples {
namespace {

class Writer {
 public:
  Writer(const shim::Report& report, const Hotspots& hotspots)
      : report_(report), whole_ns_(static_cast<double>(hotspots.all.cpu_ns)) {}

  void share(const char* key, int64_t part_ns) const {
    report_.add(key, static_cast<double>(part_ns) / whole_ns_);
  }

  void time(const Time& time) const {
    report_.add("samples", time.samples);
    report_.add("cpu_ns", time.cpu_ns);
    share("cpu_share", time.cpu_ns);
    report_.add("spin_ns", time.spin_ns);
    report_.add("kernel_ns", time.kernel_ns);
  }

  void place(const Place& place) const {
    report_.add("module", place.module);
    if (place.line != 0) {
      report_.add("file", place.file);
      report_.add("line", place.line);
    }
  }

 private:
  const shim::Report& report_;
  double whole_ns_;
};

void add_sampling(const shim::Report& report, const Tally& tally, const Hotspots& hotspots) {
  report.add("rate_hz", hotspots.achieved_rate_hz());
  if (!tally.threads_by_clock.empty()) {
    report.add("wanted_rate_hz", tally.wanted_rate_hz);
    report.add("clock", tally.threads_by_clock.size() > 1 ? "perf and timer"
                                                          : tally.threads_by_clock.begin()->first);
  }
  if (tally.fallback_cause != nullptr) {
    report.add("clock_cause", tally.fallback_cause);
  }
  report.add("unsampled_ns", hotspots.used_ns() - hotspots.all.cpu_ns);
}

void add_counters(const shim::Report& report, const Tally& tally) {
  add_rows(report, "counters", tally.counters, [&](const auto& entry) {
    const Counter& counter = entry.second;
    report.add("name", entry.first);
    report.add("missing", counter.cause != nullptr);
    if (counter.cause != nullptr) {
      report.add("cause", counter.cause);
    } else if (counter.peak_bytes) {
      report.add("peak_bytes", *counter.peak_bytes);
    } else {
      report.add(entry.first == SHIM_COUNTER_CPU ? "used_ns" : "count", counter.count);
    }
    if (counter.is_scaled) {
      report.add("scaled", true);
    }
  });
}

void add_loops(const shim::Report& report, const Writer& write, const Hotspots& hotspots) {
  add_rows(report, "loops", hotspots.loops, [&](const LoopRow& row) {
    const Loop& loop = *row.loop;
    report.add("name", name_of(row));
    report.add("function", row.place.function);
    write.place(row.place);
    report.add("address", fmt::format("{:#x}", loop.address));
    report.add("kind", loop.kind());
    report.add("instructions", loop.instructions);
    report.add("vector_instructions", loop.vector_instructions);
    report.add("scalar_float_instructions", loop.scalar_float_instructions);
    report.add("vector_bits", loop.vector_bits);
    write.time(row.time);
  });
  add_list(report, "unread_modules", hotspots.code.unread_modules());
}

}  // namespace

void report_json(const shim::Report& report, const Tally& tally, const Hotspots& hotspots) {
  const Writer write(report, hotspots);
  write.time(hotspots.all);
  report.add("effective_ns", hotspots.effective_ns());
  report.add("profiling_ns", hotspots.profiling_ns);
  write.share("spin_share", hotspots.all.spin_ns);
  add_sampling(report, tally, hotspots);
  add_counters(report, tally);
  add_rows(report, "functions", hotspots.functions, [&](const FunctionRow& row) {
    report.add("name", row.place.function);
    write.place(row.place);
    if (!row.under.empty()) {
      report.add("under", row.under);
    }
    if (row.loop != nullptr) {
      report.add("loop", row.loop->kind());
    }
    write.time(row.time);
    report.add("total_ns", row.total_ns);
    write.share("total_share", row.total_ns);
  });
  add_rows(report, "lines", hotspots.lines, [&](const LineRow& row) {
    report.add("name", row.place.file_and_line());
    report.add("function", row.place.function);
    write.place(row.place);
    write.time(row.time);
  });
  if (Instructions::can_decode()) {
    add_loops(report, write, hotspots);
  }
  add_rows(report, "calls", hotspots.calls, [&](const CallRow& row) {
    report.add("name", row.name);
    report.add("api", row.api);
    write.time(row.time);
  });
  add_rows(report, "threads", hotspots.threads, [&](const ThreadRow& row) {
    const shim_process& process = *row.track->process;
    report.add("name", row.track->name);
    if (process.rank >= 0) {
      report.add("rank", process.rank);
    }
    report.add("pid", process.pid);
    report.add("tid", row.track->thread_id);
    write.time(row.time);
  });
  add_rows(report, "paths", hotspots.paths, [&](const PathRow& row) {
    report.add("name", row.place.function);
    report.add("module", row.place.module);
    report.add("depth", row.depth);
    if (row.parent) {
      report.add("parent", *row.parent);
    }
    report.add("total_ns", row.total_ns);
    report.add("self_ns", row.self_ns);
  });
}

}  // namespace trace_analyzer::samples
