#include "host/function_table.hpp"

#include <fmt/core.h>
#include <shim/messages.h>
#include <shim/scripts.h>

#include <shim/support/function_globs.hpp>
#include <utility>

#include "host/call_facts.hpp"
#include "host/sources.hpp"
#include "tools/rows.hpp"
#include "tools/units.hpp"

namespace trace_analyzer {

FunctionTable::Row& FunctionTable::find_row(const shim_name& name, const char* recorder,
                                            uint32_t process) {
  if (name.index >= rows_by_name_.size()) {
    rows_by_name_.resize(name.index + 1);
  }
  Row** link = &rows_by_name_[name.index];
  while (*link != nullptr && (*link)->recorder != recorder) {
    link = &(*link)->other_recorder;
  }
  if (*link == nullptr) {
    *link = &rows_.emplace_back();
    (*link)->name = &name;
    (*link)->recorder = recorder;
    (*link)->arrival = {process, static_cast<uint32_t>(rows_.size())};
  }
  return **link;
}

void FunctionTable::add(const shim_event& event) {
  Row& row = row_of(*event.name, *event.track);
  const bool is_recursive = (event.flags & SHIM_EVENT_RECURSIVE) != 0;
  if (is_frame(*event.name)) [[unlikely]] {
    row.times.add_frame(event, is_recursive);
    int64_t*& self_ns = row.latest_self_ns;
    if (std::exchange(row.latest_track, event.track) != event.track) {
      self_ns = &frames_self_ns_[{event.track, event.name}];
      if (event.kind == SHIM_KIND_COMPUTE) {
        row.is_compiled = true;
        working_threads_.insert(event.track);
      }
    }
    add_to(*self_ns, share_of(event));
  } else {
    const int64_t before_ns = row.times.total_ns();
    row.times.add(event, is_recursive);
    if (has_trait(*event.name, SHIM_TRAIT_WAITS_FOR_FILES)) {
      add_to(file_waits_ns_[{event.track, event.name}], row.times.total_ns() - before_ns);
    } else if (event.kind == SHIM_KIND_COMPUTE &&
               std::exchange(row.latest_track, event.track) != event.track) {
      launching_threads_.insert(event.track);
    }
  }
  if (is_frame(*event.name) || (event.caller_count != 0 && is_frame(*event.callers[0].name))) {
    own_frames_.add(event);
  }
  row.has_details |= event.type == SHIM_EVENT_CALL;
  if ((event.attribute_count | event.message_count | event.caller_count) != 0) {
    add_details(event, row);
  }
}

void FunctionTable::add_details(const shim_event& event, Row& row) {
  if (event.caller_count != 0) {
    const shim_name& caller = *shim::callers_of(event).back().name;
    row_of(caller, *event.track).child_calls += continues(event) ? 0U : 1U;
    if (is_frame(caller) && !is_frame(*event.name)) {
      working_threads_.insert(event.track);
    }
  }
  if (shim_any_has_bytes(event.messages, event.message_count)) {
    row.bytes = row.bytes.value_or(0) + shim_message_bytes(&event);
  }
  const CallFacts facts(event);
  if (facts.bytes && !facts.is_streams_own) {
    row.bytes = row.bytes.value_or(0) + static_cast<uint64_t>(*facts.bytes);
  }
  row.errors += facts.errors;
  row.has_details = true;
}

void FunctionTable::merge(FunctionTable&& other) {
  for (const Row& theirs : other.rows_) {
    Row& row = find_row(*theirs.name, theirs.recorder, Arrival().process);
    row.arrival = std::min(row.arrival, theirs.arrival);
    row.has_details |= theirs.has_details;
    row.is_compiled |= theirs.is_compiled;
    row.times.merge(theirs.times);
    row.child_calls += theirs.child_calls;
    if (theirs.bytes) {
      row.bytes = row.bytes.value_or(0) + *theirs.bytes;
    }
    row.errors += theirs.errors;
  }
  frames_self_ns_.merge(other.frames_self_ns_);
  working_threads_.merge(other.working_threads_);
  own_frames_.merge(other.own_frames_);
  for (const auto& [place, waited_ns] : other.file_waits_ns_) {
    add_to(file_waits_ns_[place], waited_ns);
  }
  launching_threads_.merge(other.launching_threads_);
}

int64_t FunctionTable::time_ns() const {
  int64_t sum_ns = 0;
  for (const Row* first : rows_by_name_) {
    for (const Row* row = first; row != nullptr; row = row->other_recorder) {
      first = row->arrival < first->arrival ? row : first;
    }
    if (first != nullptr && !is_range(*first->name) && !first->is_plugins()) {
      add_to(sum_ns, first->times.weight("self"));
    }
  }
  return sum_ns;
}

// The outer frames hold the whole run, and so does the wait of each idle thread.
std::map<const shim_name*, int64_t> FunctionTable::weigh_frames() const {
  std::map<const shim_name*, int64_t> weights;
  for (const auto& [place, self_ns] : frames_self_ns_) {
    const bool counts = working_threads_.empty() || working_threads_.contains(place.first);
    add_to(weights[place.second], counts ? self_ns : 0);
  }
  return weights;
}

// A device's driver and a framework's workers have threads that wait for files all the time.
std::map<const shim_name*, int64_t> FunctionTable::idle_times() const {
  std::map<const shim_name*, int64_t> times;
  for (const auto& [place, waited_ns] : file_waits_ns_) {
    if (!launching_threads_.empty() && !launching_threads_.contains(place.first)) {
      add_to(times[place.second], waited_ns);
    }
  }
  return times;
}

std::vector<const FunctionTable::Row*> FunctionTable::sorted(const std::string& sort) const {
  std::vector<const Row*> rows;
  rows.reserve(rows_.size());
  for (const Row& row : rows_) {
    if (row.times.calls() != 0) {  // a filter may leave only its children
      rows.push_back(&row);
    }
  }
  std::ranges::sort(rows, {}, &Row::arrival);
  sort_rows(rows, sort);
  std::map<const shim_name*, int64_t> idle = idle_times();
  if (sort == "total" && !(frames_self_ns_.empty() && idle.empty())) {
    const std::map<const shim_name*, int64_t> weights = weigh_frames();
    const std::map<const shim_name*, int64_t> leaders = own_frames_.leaders();
    std::ranges::stable_sort(rows, std::greater(), [&](const Row* row) {
      const auto leader = leaders.find(row->name);
      return std::tuple(
          leader != leaders.end() ? leader->second : 0,
          !has_trait(*row->name, SHIM_TRAIT_UNCHARGED_FRAME),
          is_frame(*row->name) ? weights.at(row->name) : row->times.total_ns() - idle[row->name]);
    });
  }
  return rows;
}

void FunctionTable::note_compiled(const shim::Report& report, const std::string& sort) const {
  constexpr int64_t kBriefNs = 100;
  constexpr uint64_t kManyCalls = 100'000;
  std::vector<const Row*> brief;
  uint64_t calls = 0;
  for (const Row& row : rows_) {
    calls += row.is_compiled ? row.times.calls() : 0;
    if (row.is_compiled && row.times.calls() >= kManyCalls && row.times.median_ns() < kBriefNs) {
      brief.push_back(&row);
    }
  }
  if (calls != 0 && sort == "total") {
    report.note("the program's functions are ranked by self; --show paths gives the call tree");
  }
  sort_rows(brief, "calls");
  shim::Strings globs;
  uint64_t brief_calls = 0;
  for (const Row* row : first_rows(brief, 3)) {
    globs.push_back("!" + std::string(shim::without_parameters(row->name->name)));
    brief_calls += row->times.calls();
  }
  if (brief_calls > calls / 4) {
    report.note(
        fmt::format("{} of their calls are so brief that tracing inflates them and their "
                    "callers; leave them out with --functions '{}'",
                    show_percent(static_cast<int64_t>(brief_calls), static_cast<int64_t>(calls)),
                    shim::join(globs, ",")));
  }
}

void FunctionTable::report(const shim::Report& report, const std::string& sort,
                           uint32_t flags) const {
  const std::vector<const Row*> rows = sorted(sort);
  // Two runs may call their only recorder by different names.
  const auto first_call = std::ranges::find_if_not(rows, &Row::is_plugins);
  const bool has_recorders = std::any_of(first_call, rows.end(), [&first_call](const Row* row) {
    return !row->is_plugins() && row->recorder != (*first_call)->recorder;
  });
  Sources sources;
  for (const Row* row : rows) {
    sources.add(*row->name);
  }
  report.table({"functions", nullptr, SHIM_SORTED | flags, "functions"}, rows, [&](const Row* row) {
    report.value({"name", "function", SHIM_NAMES}, SHIM_UNIT_FUNCTION,
                 std::string_view(row->name->name));
    report.text({"api", SHIM_QUALIFIES}, row->name->api);
    report.text({"recorder", has_recorders ? SHIM_QUALIFIES : SHIM_DETAIL}, row->recorder);
    if (*row->name->file != '\0') {
      report.text({"source", SHIM_QUALIFIES}, sources.of(*row->name));
      report.text({"file", SHIM_DETAIL}, row->name->file);
      report.id({"line", SHIM_DETAIL}, row->name->line);
    }
    row->times.report(report);
    if (row->bytes) {
      report.bytes("bytes", *row->bytes);
    }
    if (row->has_details) {
      report.count({"errors", SHIM_OPTIONAL}, row->errors);
      report.count({"child_calls", SHIM_DETAIL | SHIM_OPTIONAL}, row->child_calls);
    }
    row->times.report_spread(report);
  });
}

}  // namespace trace_analyzer
