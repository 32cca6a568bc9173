// The program's lines that made the calls, for calls that were recorded with a stack.
#pragma once

#include <map>
#include <shim/saving.hpp>

#include "host/times.hpp"

namespace trace_analyzer {

class CallSiteTable {
 public:
  void add(const shim_event& call);
  void merge(CallSiteTable&& other);
  bool is_empty() const { return rows_.empty(); }
  void report(const shim::Report& report, const std::string& sort, uint32_t flags) const;

 private:
  struct Row {
    void take_site(const shim_frame* frame, uint32_t of_process);
    void merge(const Row& other);

    const shim_name* name = nullptr;
    const shim_frame* site = nullptr;
    uint32_t process = 0;  // the site's
    Times times;
  };

  // The called function; then the calling one, with its file and line.
  using Key = std::tuple<const shim_name*, std::string_view, std::string_view, uint32_t>;

  std::map<Key, Row> rows_;
  std::map<std::pair<uint32_t, uint32_t>, std::pair<Row*, const shim_frame*>> by_name_and_stack_;

  SHIM_SAVED_EXCEPT((by_name_and_stack_), rows_);
};

}  // namespace trace_analyzer
