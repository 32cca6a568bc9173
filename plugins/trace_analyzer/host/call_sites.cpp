#include "host/call_sites.hpp"

#include "tools/frames.hpp"
#include "tools/merging.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

void CallSiteTable::add(const shim_event& call) {
  auto& [row, site] = by_name_and_stack_[{call.name->index, call.stack->index}];
  if (row == nullptr) {
    site = &own_frame(*call.stack);
    row = &rows_[{call.name, site->function, site->file, site->line}];
    row->name = call.name;
  }
  row->take_site(site, process_index(call));
  row->times.add(call, (call.flags & SHIM_EVENT_RECURSIVE) != 0);
}

// Functions of one name may be in several modules. The last call of the last process decides.
void CallSiteTable::Row::take_site(const shim_frame* frame, uint32_t of_process) {
  if (of_process >= process) {
    site = frame;
    process = of_process;
  }
}

void CallSiteTable::Row::merge(const Row& other) {
  take_site(other.site, other.process);
  times.merge(other.times);
}

void CallSiteTable::merge(CallSiteTable&& other) { merge_rows(rows_, other.rows_); }

void CallSiteTable::report(const shim::Report& report, const std::string& sort,
                           uint32_t flags) const {
  report.table({"call_sites", "By call site", SHIM_SORTED | SHIM_UNCOMPARED | flags},
               sorted_rows(rows_, sort), [&](const Row* row) {
                 report.name({"name", "function"}, row->name->name);
                 report.text({"api", SHIM_QUALIFIES | SHIM_DETAIL}, row->name->api);
                 report.value({"caller", "called by"}, SHIM_UNIT_FUNCTION, row->site->function);
                 report.text("at", show_place(*row->site));
                 report.text({"file", SHIM_DETAIL}, row->site->file);
                 report.add("line", row->site->line);
                 row->times.report(report, SHIM_DETAIL);
               });
}

}  // namespace trace_analyzer
