// The life of each program in a run, put together from the journals and the captures. One that made
// no call is only in a journal.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "capture/format/format.hpp"
#include "capture/format/program_entry.hpp"
#include "capture/reader/event_tables.hpp"

namespace shim {

struct Program : capture::ProgramFigures {
  std::string host;
  std::string ending;  // as in RunFacts, or kReplaced
  std::string command;
  bool is_reaped = false;
  const shim_process* process = nullptr;
};

class Programs {
 public:
  // In this order.
  void add_entries(std::vector<Program> entries);
  void add_capture(const shim_process& process, const capture::FileHeader& header);
  int64_t earliest_unix_ns(std::string_view host) const;  // for an empty name, on any host

  // Fills in the processes. `origins` has the time of day on each host when the run began.
  void finish(EventTables& tables, const std::map<std::string, int64_t>& origins,
              int64_t start_unix_ns);

  const std::deque<shim_process>& without_capture() const { return without_capture_; }

  // By host, journals that say all that is known: of one process, or for null of all.
  std::map<std::string, std::string> journals(const shim_process* only) const;

 private:
  using Id = std::pair<std::string, int64_t>;  // a host, and a process there

  void settle(const Program& reaped, const std::map<Id, std::vector<int64_t>>& births_by_parent);
  void describe(Program& program, const Program* before, EventTables& tables, int64_t origin);

  std::map<Id, std::vector<Program>> by_id_;
  std::vector<Program> reaped_;
  std::deque<shim_process> without_capture_;
};

}  // namespace shim
