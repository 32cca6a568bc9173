// The section "waiting": where threads were off the CPU.
#pragma once

#include "advice.hpp"
#include "samples/hotspots.hpp"
#include "samples/idleness.hpp"

namespace trace_analyzer::samples {

class Waiting {
 public:
  Waiting(const WaitTally& tally, const Idleness& idleness);

  // Whether more time was blocked, and not idle, than on the CPU.
  bool dominates() const { return all_.blocked_ns > all_.cpu_ns; }

  void advise(Advice& advice, int64_t run_ns) const;

  // Adds to the open section and object.
  void report(const shim::Report& report) const;

 private:
  // The parts of a thread's life.
  struct Life {
    const shim_track* track = nullptr;
    int64_t cpu_ns = 0;
    int64_t blocked_ns = 0;
    int64_t runnable_ns = 0;
    int64_t idle_ns = 0;
    int64_t unknown_ns = 0;
  };

  struct Row {
    Place place;  // with the line that has most
    std::string_view cause;
    std::string_view callee;
    int64_t time_ns = 0;
    int64_t longest_thread_ns = 0;
    size_t threads = 0;
    size_t unfinished = 0;
  };

  class Rows;

  void note_totals(const shim::Report& report) const;
  static void add_life(const shim::Report& report, const Life& life, bool is_total);
  static void add_table(const shim::Report& report, const shim::Key& key, const char* title,
                        const std::vector<Row>& rows);

  Life all_;
  std::vector<Life> threads_;
  std::vector<Row> blocked_;
  std::vector<Row> runnable_;
  std::vector<Row> idle_;
  std::vector<PathRow> paths_;
  std::set<std::string> leaf_names_;
};

}  // namespace trace_analyzer::samples
