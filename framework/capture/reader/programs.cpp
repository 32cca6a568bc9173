#include "capture/reader/programs.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "capture/format/clock.hpp"
#include "capture/reader/journal.hpp"

namespace shim {
namespace {

// A program whose end nobody noted may have been replaced too.
bool leads_to(const Program& earlier, const Program& later) {
  return earlier.ending == capture::kReplaced ||
         (earlier.ending.empty() && earlier.parent_pid == later.parent_pid);
}

int64_t order_of(const Program& program) {
  return program.began_unix_ns != 0 ? program.began_unix_ns : program.ended_unix_ns;
}

// The one that ran at that time, or had run last; null if none had begun.
template <class List>
auto* program_at(List& programs, int64_t unix_ns) {
  const auto next = std::ranges::upper_bound(programs, unix_ns, {}, order_of);
  return next != programs.begin() ? &*std::prev(next) : nullptr;
}

}  // namespace

void Programs::add_entries(std::vector<Program> entries) {
  for (Program& entry : entries) {
    std::vector<Program>& list = entry.is_reaped ? reaped_ : by_id_[{entry.host, entry.pid}];
    if (!entry.is_reaped && !list.empty() && order_of(list.back()) == order_of(entry)) {
      list.pop_back();  // that exec failed
    }
    list.push_back(std::move(entry));
  }
}

void Programs::add_capture(const shim_process& process, const capture::FileHeader& header) {
  const int64_t began = capture::bounded_date(header.facts.began_unix_ns);
  std::vector<Program>& list = by_id_[{process.host_name, process.pid}];
  // A copy of some events does not say when its program began.
  auto found = std::ranges::find_if(list, [&](const Program& each) {
    return each.process == nullptr &&
           (began != 0 ? each.began_unix_ns == began : each.command == process.command);
  });
  if (found == list.end()) {
    found = list.emplace(list.end());
    found->pid = process.pid;
    found->parent_pid = process.parent_pid;
    found->began_unix_ns = began;
    found->early_cpu_ns = capture::bounded_date(header.facts.early_cpu_ns);
    found->ended_unix_ns = began != 0 ? capture::bounded_date(header.exit.unix_ns) : 0;
    found->host = process.host_name;
  }
  found->process = &process;
  found->command.clear();
}

int64_t Programs::earliest_unix_ns(std::string_view host) const {
  int64_t earliest = INT64_MAX;
  for (const auto& [id, list] : by_id_) {
    for (const Program& program : list) {
      if (program.began_unix_ns != 0 && (host.empty() || id.first == host)) {
        earliest = std::min(earliest, program.began_unix_ns);
      }
    }
  }
  return earliest;
}

void Programs::settle(const Program& reaped,
                      const std::map<Id, std::vector<int64_t>>& births_by_parent) {
  std::vector<Program>& list = by_id_[{reaped.host, reaped.pid}];
  Program* last = program_at(list, reaped.ended_unix_ns);
  const bool is_known =
      last != nullptr && (last->parent_pid == reaped.parent_pid || last->ending.empty() ||
                          last->ending == capture::kReplaced);
  if (is_known && status_in(last->ending) >= 0) {
    last->ending = reaped.ending;  // it may have crashed after its last word
    return;
  }
  if (!is_known || !last->ending.empty()) {
    const bool follows = is_known && last->ending == capture::kReplaced;
    Program unnoted = reaped;
    unnoted.began_unix_ns = follows ? last->ended_unix_ns : reaped.began_unix_ns;
    unnoted.command = follows ? "" : reaped.command;
    last = &*list.insert(list.begin() + (last != nullptr ? last - list.data() + 1 : 0), unnoted);
  }
  const Program* first = last;
  int64_t earlier_peak = -1;
  while (first != list.data() && leads_to(first[-1], *first)) {
    earlier_peak = std::max(earlier_peak, (--first)->peak_bytes);
  }
  const auto births = births_by_parent.find({reaped.host, reaped.pid});
  const bool has_children =
      births != births_by_parent.end() && std::ranges::any_of(births->second, [&](int64_t birth) {
        return birth >= first->began_unix_ns && birth <= reaped.ended_unix_ns;
      });
  last->ending = reaped.ending;
  last->ended_unix_ns = reaped.ended_unix_ns;
  last->cpu_ns = has_children ? -1 : reaped.cpu_ns;
  last->peak_bytes = has_children || reaped.peak_bytes <= earlier_peak ? -1 : reaped.peak_bytes;
}

// `before` is the program that it replaced, or its parent.
void Programs::describe(Program& program, const Program* before, EventTables& tables,
                        int64_t origin) {
  if (program.process == nullptr) {
    shim_process& added = without_capture_.emplace_back();
    added.size = sizeof added;
    added.index = static_cast<uint32_t>(tables.processes().size() + without_capture_.size() - 1);
    added.pid = static_cast<uint32_t>(program.pid);
    added.parent_pid = static_cast<uint32_t>(program.parent_pid);
    added.host_name = tables.intern(program.host);
    added.command = tables.intern(std::exchange(program.command, {}));
    added.rank = -1;
    program.process = &added;
  }
  shim_process& process = program.process->index < tables.processes().size()
                              ? tables.edit(program.process)
                              : without_capture_.back();
  const bool follows_exec = before != nullptr && before->pid == program.pid;
  process.parent = before != nullptr ? before->process : nullptr;
  process.cpu_ns = program.cpu_ns;
  process.peak_bytes = program.peak_bytes;
  process.exit_status = status_in(program.ending);
  process.exit_signal = tables.intern(signal_in(program.ending));
  process.end_ns = -1;
  for (const shim_process* earlier = process.parent;
       follows_exec && earlier != nullptr && earlier->pid == process.pid && process.cpu_ns > 0;
       earlier = earlier->parent) {
    process.cpu_ns -= std::clamp<int64_t>(earlier->cpu_ns, 0, process.cpu_ns);
  }
  if (program.began_unix_ns == 0) {
    return;
  }
  // Nobody sees the loader at work, but it takes at least its CPU time.
  const int64_t earliest = before == nullptr ? 0
                           : follows_exec ? std::max(before->ended_unix_ns, before->began_unix_ns)
                                          : before->began_unix_ns;
  const int64_t start = follows_exec && before->ended_unix_ns != 0
                            ? earliest
                            : std::max(program.began_unix_ns - program.early_cpu_ns, earliest);
  process.start_ns = capture::bounded_date(capture::bounded_date(start) - origin);
  if (program.ended_unix_ns != 0) {
    // On a host whose clock is behind, it may seem to end before the run begins.
    const int64_t end_ns = capture::bounded_date(program.ended_unix_ns - origin);
    process.start_ns = std::min(process.start_ns, end_ns) - std::min<int64_t>(end_ns, 0);
    process.end_ns = std::max<int64_t>(end_ns, 0);
  }
}

void Programs::finish(EventTables& tables, const std::map<std::string, int64_t>& origins,
                      int64_t start_unix_ns) {
  std::map<Id, std::vector<int64_t>> births_by_parent;
  for (auto& [id, list] : by_id_) {
    std::ranges::stable_sort(list, {}, order_of);
    for (const Program& program : list) {
      births_by_parent[{id.first, program.parent_pid}].push_back(order_of(program));
    }
  }
  for (const Program& reaped : reaped_) {
    births_by_parent[{reaped.host, reaped.parent_pid}].push_back(reaped.ended_unix_ns);
  }
  for (const Program& reaped : std::exchange(reaped_, {})) {
    settle(reaped, births_by_parent);
  }

  // Each with the one before it that had its id.
  std::vector<std::pair<Program*, const Program*>> in_order;
  for (auto& [id, list] : by_id_) {
    for (Program& program : list) {
      in_order.emplace_back(&program, &program != list.data() ? &program - 1 : nullptr);
    }
  }
  std::ranges::stable_sort(in_order, {}, [](const auto& each) { return order_of(*each.first); });
  std::map<Id, const Program*> latest;
  for (const auto& [program, earlier] : in_order) {
    const auto parent = latest.find({program->host, program->parent_pid});
    const Program* before =
        parent != latest.end() && program->parent_pid != program->pid ? parent->second : nullptr;
    if (earlier != nullptr && leads_to(*earlier, *program) &&
        order_of(*earlier) <= order_of(*program)) {
      before = earlier;
    }
    const auto origin = origins.find(program->host);
    describe(*program, before, tables, origin != origins.end() ? origin->second : start_unix_ns);
    latest[{program->host, program->pid}] = program;
  }
}

std::map<std::string, std::string> Programs::journals(const shim_process* only) const {
  std::map<std::string, std::string> texts;
  for (const auto& [id, list] : by_id_) {
    for (const Program& program : list) {
      if (order_of(program) != 0 && (only == nullptr || only == program.process)) {
        texts[id.first] += join({capture::kProgramEntry, std::string(fields_of(program)),
                                 program.ending, program.process->command, "\n"},
                                {"\0", 1});
      }
    }
  }
  return texts;
}

}  // namespace shim
