// The figures and tables of the section "samples".
#include <fmt/core.h>
#include <shim/samples.h>

#include "samples/instructions.hpp"
#include "samples/reports.hpp"
#include "sections.hpp"
#include "tools/rows.hpp"

namespace trace_analyzer::samples {
namespace {

void add_sampling(const shim::Report& report, const Tally& tally, const Hotspots& hotspots) {
  report.add("rate_hz", hotspots.achieved_rate_hz());
  if (!tally.threads_by_clock.empty()) {
    report.add("wanted_rate_hz", tally.wanted_rate_hz.value);
    report.add("clock", tally.threads_by_clock.size() > 1 ? "perf and timer"
                                                          : tally.threads_by_clock.begin()->first);
  }
  if (tally.fallback_cause.value != nullptr) {
    report.add("clock_cause", tally.fallback_cause.value);
  }
  report.add("unsampled_ns", hotspots.used_ns() - hotspots.all.cpu_ns);
}

void add_counters(const shim::Report& report, const Tally& tally) {
  add_rows(report, "counters", tally.counters, [&](const auto& entry) {
    const Counter& counter = entry.second;
    report.add("name", entry.first);
    report.add("missing", counter.cause.value != nullptr);
    if (counter.cause.value != nullptr) {
      report.add("cause", counter.cause.value);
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

std::string describe_whereabouts(const FunctionRow& row) {
  if (row.calling_line.is_script) {
    return (row.place.line != 0 ? row.place.where() + " under " : "under ") +
           row.calling_line.where();
  }
  if (row.calling_line.line != 0) {
    return fmt::format("under {} at {}", short_function(row.under), row.calling_line.where());
  }
  return row.under.empty() ? row.place.where() : "under " + short_function(row.under);
}

class Tables {
 public:
  Tables(const shim::Report& report, const Hotspots& hotspots)
      : report_(report), hotspots_(hotspots) {}

  void add_totals() const {
    const Time& all = hotspots_.all;
    report_.add("samples", all.samples);
    report_.time({"cpu_ns", "CPU time, sampled", SHIM_DETAIL, "cpu_ns"}, all.cpu_ns);
    report_.add("cpu_share", share_of(all.cpu_ns));
    report_.time({"effective_ns", SHIM_DETAIL | SHIM_PART}, hotspots_.effective_ns());
    report_.time({"spin_ns", "spinning", SHIM_DETAIL | SHIM_PART, "spin_ns"}, all.spin_ns);
    report_.time({"profiling_ns", SHIM_DETAIL | SHIM_PART}, hotspots_.profiling_ns);
    report_.add("idle_ns", all.idle_ns);
    report_.add("kernel_ns", all.kernel_ns);
    report_.add("spin_share", share_of(all.spin_ns));
  }

  void add_functions() const {
    report_.table(
        {"functions", "By function", SHIM_SORTED | SHIM_OPTIONAL, "hotspots"}, hotspots_.functions,
        [&](const FunctionRow& row) {
          report_.value({"name", "hotspot", SHIM_NAMES}, SHIM_UNIT_FUNCTION, row.place.function);
          add_place(row.place, SHIM_EXTRA);
          report_.text("where", describe_whereabouts(row));
          if (row.calling_line.line != 0) {
            report_.add("under_file", row.calling_line.file);
            report_.add("under_line", row.calling_line.line);
          }
          if (!row.under.empty()) {
            report_.add("under", row.under);
          }
          if (row.loop != nullptr) {
            report_.text("loop", row.loop->kind());
          }
          add_time(row.time);
          report_.time({"total_ns", "with callees", SHIM_DETAIL}, row.total_ns);
          report_.ratio({"total_share", "total", SHIM_EXTRA}, share_of(row.total_ns));
        });
  }

  void add_lines() const {
    const char* heading = "line, with its libraries";
    const auto add_line = [&](const LineRow& row) {
      report_.name({"name", heading}, row.place.file_and_line());
      report_.value({"function", SHIM_QUALIFIES}, SHIM_UNIT_FUNCTION, row.place.function);
      add_place(row.place, SHIM_DETAIL);
      add_time(row.time);
    };
    if (!hotspots_.script_lines.empty()) {
      report_.table(
          {"script_lines", "By line of a script, with the libraries that it calls", SHIM_SORTED},
          hotspots_.script_lines, add_line);
    }
    heading = "line";
    report_.table({"lines", "By line", kExtra}, hotspots_.lines, add_line);
  }

  void add_loops() const {
    if (!Instructions::can_decode()) {
      report_.note("no loops: Shim was built without Capstone", SHIM_EXTRA);
      return;
    }
    report_.table({"loops", "Loops", kExtra}, hotspots_.loops, [&](const LoopRow& row) {
      const Loop& loop = *row.loop;
      report_.name({"name", "loop"}, name_of(row));
      report_.value({"function", SHIM_QUALIFIES}, SHIM_UNIT_FUNCTION, row.place.function);
      add_place(row.place, SHIM_DETAIL);
      report_.text({"address", SHIM_DETAIL}, fmt::format("{:#x}", loop.address));
      report_.text("kind", loop.kind());
      report_.count({"vector_bits", "bits", SHIM_OPTIONAL}, loop.vector_bits);
      report_.count("instructions", loop.instructions);
      report_.count({"vector_instructions", SHIM_DETAIL}, loop.vector_instructions);
      report_.count({"scalar_float_instructions", SHIM_DETAIL}, loop.scalar_float_instructions);
      add_time(row.time);
    });
    add_list(report_, "unread_modules", hotspots_.code.unread_modules());
    for (const std::string_view path : hotspots_.code.unread_modules()) {
      report_.note(fmt::format("no loops in {}: it has changed or gone since the run", path),
                   SHIM_EXTRA);
    }
  }

  void add_calls_and_threads() const {
    report_.table({"calls", "Within API calls", kExtra}, hotspots_.calls, [&](const CallRow& row) {
      report_.name({"name", "within the call"}, row.name);
      report_.text({"api", SHIM_QUALIFIES}, row.api);
      add_time(row.time);
    });
    report_.table(
        {"threads", "By thread", kExtra | flag_if(hotspots_.threads.size() == 1, SHIM_DETAIL)},
        hotspots_.threads, [&](const ThreadRow& row) {
          report_.name({"name", "thread"}, row.track->name);
          add_rank_and_pid(report_, *row.track->process, 0);
          report_.id("tid", row.track->thread_id);
          add_time(row.time);
        });
  }

 private:
  static constexpr uint32_t kExtra = SHIM_SORTED | SHIM_EXTRA;

  double share_of(int64_t part_ns) const {
    return static_cast<double>(part_ns) / static_cast<double>(hotspots_.all.cpu_ns);
  }

  void add_time(const Time& time) const {
    report_.count({"samples", SHIM_COUNTS | SHIM_DETAIL}, time.samples);
    report_.time({"cpu_ns", "CPU", SHIM_WEIGHS}, time.cpu_ns);
    report_.ratio({"cpu_share", "share"}, share_of(time.cpu_ns));
    report_.time({"spin_ns", "spinning", SHIM_OPTIONAL}, time.spin_ns);
    report_.time({"idle_ns", SHIM_OPTIONAL}, time.idle_ns);
    report_.time({"kernel_ns", SHIM_OPTIONAL}, time.kernel_ns);
  }

  void add_place(const Place& place, uint32_t flags) const {
    report_.text({"module", SHIM_QUALIFIES | flags}, place.module);
    if (place.line != 0 || (place.is_script && !place.file.empty())) {
      report_.text({"file", SHIM_DETAIL}, place.file);
    }
    if (place.line != 0) {
      report_.add("line", place.line);
    }
  }

  const shim::Report& report_;
  const Hotspots& hotspots_;
};

}  // namespace

void add_hotspots(const shim::Report& report, const Tally& tally, const Hotspots& hotspots,
                  bool is_crowded) {
  const Tables tables(report, hotspots);
  note_sampling(report, tally, hotspots);
  tables.add_totals();
  add_sampling(report, tally, hotspots);
  add_counters(report, tally);
  tables.add_functions();
  note_counters(report, tally, hotspots, flag_if(is_crowded, SHIM_EXTRA));
  add_flame_graph(report, "CPU flame graph", hotspots.paths);
  tables.add_lines();
  tables.add_loops();
  tables.add_calls_and_threads();
}

void add_flame_graph(const shim::Report& report, const char* title,
                     const std::vector<PathRow>& rows) {
  report.table({"paths", title, SHIM_TREE | SHIM_DETAIL}, rows, [&](const PathRow& row) {
    report.value({"name", "function", SHIM_NAMES}, SHIM_UNIT_FUNCTION, row.place.function);
    report.text({"module", SHIM_QUALIFIES}, row.place.module);
    report.id({"depth", SHIM_QUALIFIES | SHIM_DETAIL}, row.depth);
    if (row.parent) {
      report.add("parent", *row.parent);
    }
    report.time({"total_ns", SHIM_WEIGHS}, row.total_ns);
    report.time("self_ns", row.self_ns);
  });
}

std::string name_of(const LoopRow& row) {
  return row.place.line != 0 ? row.place.file_and_line()
                             : fmt::format("{}+{:#x}", row.place.module, row.loop->address);
}

}  // namespace trace_analyzer::samples
