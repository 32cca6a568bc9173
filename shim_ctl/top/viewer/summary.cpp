#include "top/viewer/summary.hpp"

#include <shim/messages.h>
#include <shim/traits.h>

#include <algorithm>
#include <shim/support/units.hpp>
#include <span>

namespace shim::top {
namespace {

using live::Figures;
using live::ProcessFrame;

// With the calls as the second key.
std::pair<uint64_t, uint64_t> weight_of(const Figures& figures, Order order) {
  const std::array weights{figures.self_time, figures.calls,
                           figures.total_time / std::max<uint64_t>(figures.calls, 1), figures.bytes,
                           figures.errors};
  return {weights.at(static_cast<size_t>(order)), figures.calls};
}

// A stream's bytes count where it reads or writes its file.
Figures total_of(const ProcessFrame& process) {
  Figures total;
  for (auto [name, figures] : process.functions) {
    if ((name->traits & (SHIM_TRAIT_READS_BUFFERED | SHIM_TRAIT_WRITES_BUFFERED)) != 0) {
      figures.bytes = 0;
    }
    total.add(figures);
  }
  return total;
}

void add_to(ProcessFrame& all, const ProcessFrame& process) {
  all.is_partial = all.is_partial || process.is_partial;
  all.is_full = all.is_full || process.is_full;
  all.has_totals = all.has_totals || process.has_totals;
  all.may_hide_callers = all.may_hide_callers || process.may_hide_callers;
  all.read_bytes += process.read_bytes;
  all.unread_bytes += process.unread_bytes;
  all.lost_events += process.lost_events;
  for (const auto& [name, figures] : process.functions) {
    all.functions[name].add(figures);
  }
  for (const auto& [stack, cpu_ns] : process.stacks) {
    all.stacks[stack] += cpu_ns;
  }
}

Strings notes_on(const live::Frame& frame, const ProcessFrame& all) {
  Strings notes;
  const auto note = [&notes](bool applies, std::string text) {
    if (applies) {
      notes.push_back(std::move(text));
    }
  };
  note(all.unread_bytes != 0,
       format("Events come faster than they are read ({} were): > marks a lower bound.",
              show_percent(static_cast<int64_t>(all.read_bytes),
                           static_cast<int64_t>(all.read_bytes + all.unread_bytes))));
  note(all.lost_events != 0, format("The run lost {}: > marks a lower bound.",
                                    count_of(all.lost_events, "event", "events")));
  note(frame.unread_processes != 0,
       format("{} could not be read: > marks a lower bound.",
              count_of(frame.unread_processes, "process", "processes")));
  note(frame.has_switched, "Only a part of this frame was recorded: > marks a lower bound.");
  note(frame.state == live::RunState::kStopped, "The run is stopped; 'shim_ctl start' starts it.");
  note(all.is_full, "A capture is full, so it has only totals from here on.");
  note(all.has_totals, "In totals, a call's time counts when it ends.");
  note(all.may_hide_callers, "An outer call that began in what was not read is not shown.");
  note(frame.other_hosts != 0, format("The run has {}; run top there to see their processes.",
                                      count_of(frame.other_hosts, "other host", "other hosts")));
  return notes;
}

Json figures_json(const Summary& summary, const Figures& figures, bool is_partial, Json row) {
  Json& rates = is_partial ? row.member("at_least") : row;
  rates.member("calls") = figures.calls;
  rates.member("calls_per_s") = summary.per_second(figures.calls);
  rates.member("self_ns") = figures.self_time;
  rates.member("errors") = figures.errors;
  rates.member("errors_per_s") = summary.per_second(figures.errors);
  if (figures.has_bytes) {
    rates.member("bytes") = figures.bytes;
    rates.member("bytes_per_s") = summary.per_second(figures.bytes);
  }
  return row;
}

Json process_json(const ProcessFrame& process) {
  Json row = Json::Object{{"pid", process.pid}};
  if (process.rank >= 0) {
    row.member("rank") = process.rank;
  }
  return row;
}

Json call_json(const live::OpenCall& call, bool is_from_totals, Json row) {
  row.member("api") = call.name->api;
  row.member("name") = call.name->name;
  (is_from_totals ? row.member("at_least") : row).member("for_ns") = call.age_ns;
  if (!call.subject.empty()) {
    row.member("subject") = call.subject;
  }
  for (const shim_message& message : call.awaited) {
    row.member("awaits").append(describe(message));
  }
  return row;
}

Json thread_json(const ProcessFrame& process, const live::BusyThread& thread) {
  Json row = process_json(process);
  row.member("thread_id") = thread.id;
  row.member("thread") = thread.name;
  row = call_json(thread.calls.front(), thread.is_from_totals, std::move(row));
  for (const live::OpenCall& caller : std::span(thread.calls).subspan(1)) {
    row.member("within").append(call_json(caller, false, {}));
  }
  return row;
}

}  // namespace

Summary::Summary(const live::Frame& whole, const Choice& chosen) : frame(whole), choice(chosen) {
  ProcessFrame all;
  for (const ProcessFrame& process : frame.processes) {
    processes.emplace_back(&process, total_of(process));
    if (choice.takes(process)) {
      total.add(processes.back().second);
      add_to(all, process);
      for (const live::BusyThread& thread : process.threads) {
        threads.emplace_back(&process, &thread);
      }
    }
  }
  is_partial = all.is_partial || frame.unread_processes != 0;
  notes = notes_on(frame, all);
  if (std::ranges::none_of(frame.processes, [this](auto& each) { return choice.takes(each); }) &&
      frame.state == live::RunState::kRecording) {
    notes.push_back(choice.pid >= 0    ? format("No process {} records now.", choice.pid)
                    : choice.rank >= 0 ? format("No rank {} records here now.", choice.rank)
                                       : "No process records here now.");
  }
  functions.assign(all.functions.begin(), all.functions.end());
  std::map<std::vector<std::string_view>, double> by_names;
  for (const auto& [stack, cpu_ns] : all.stacks) {
    std::vector<std::string_view> names;
    for (const shim_frame* each = stack; each != nullptr; each = each->caller) {
      names.emplace_back(each->function);
    }
    by_names[names] += cpu_ns;
  }
  stacks.assign(by_names.begin(), by_names.end());

  const auto weight = [this](const auto& row) { return weight_of(row.second, choice.order); };
  std::ranges::stable_sort(functions, std::greater(), weight);
  std::ranges::stable_sort(processes, std::greater(), [&weight](const auto& row) {
    return std::pair(row.first->rank >= 0 ? -row.first->rank : INT32_MIN, weight(row));
  });
  // Threads that wait for work are mostly the oldest, and the least of interest.
  std::ranges::stable_sort(threads, std::greater(), [](const auto& row) {
    constexpr uint64_t kIdle = SHIM_TRAIT_WAITS_FOR_FILES | SHIM_TRAIT_WAITS_FOR_THREAD;
    const live::OpenCall& call = row.second->calls.front();
    return std::pair((call.name->traits & kIdle) == 0, call.age_ns);
  });
  std::ranges::stable_sort(stacks, std::greater(), [](const auto& row) { return row.second; });
}

const char* name_of(live::RunState state) {
  return std::array{"recording", "stopped", "over"}.at(static_cast<size_t>(state));
}

std::string describe(const shim_message& awaited) {
  if (awaited.role == SHIM_MESSAGE_AWAITS_COLLECTIVE) {
    return format("a collective of {}", count_of(awaited.members, "rank", "ranks"));
  }
  return format("a message {} {}{}", awaited.role == SHIM_MESSAGE_AWAITS_SEND ? "to" : "from",
                awaited.peer >= 0 ? format("rank {}", awaited.peer) : "any rank",
                awaited.tag >= 0 ? format(" with tag {}", awaited.tag) : "");
}

Json as_json(const Summary& summary) {
  const live::Frame& frame = summary.frame;
  Json json = Json::Object{{"unix_ns", frame.unix_ns},
                           {"interval_ns", frame.interval_ns},
                           {"state", name_of(frame.state)},
                           {"run", frame.folder},
                           {"notes", summary.notes},
                           {"total", figures_json(summary, summary.total, summary.is_partial, {})},
                           {"processes", Json::Array()},
                           {"functions", Json::Array()},
                           {"in_progress", Json::Array()},
                           {"stacks", Json::Array()}};
  if (!frame.ending.empty()) {
    json.member("ending") = frame.ending;
  }
  const auto add = [&](const char* key, Json row) {
    if (json[key].items().size() < summary.choice.most_rows) {
      json.member(key).append(std::move(row));
    }
  };
  for (const auto& [process, figures] : summary.processes) {
    if (summary.choice.takes(*process)) {
      Json row = process_json(*process);
      row.member("command") = process->command;
      row.member("has_ended") = process->has_ended;
      add("processes", figures_json(summary, figures, process->is_partial, std::move(row)));
    }
  }
  for (const auto& [name, figures] : summary.functions) {
    Json row = Json::Object{{"api", name->api}, {"name", name->name}};
    if (figures.calls != 0) {
      row.member("mean_ns") = figures.total_time / figures.calls;
    }
    add("functions", figures_json(summary, figures, summary.is_partial, std::move(row)));
  }
  for (const auto& [process, thread] : summary.threads) {
    add("in_progress", thread_json(*process, *thread));
  }
  for (const auto& [names, cpu_ns] : summary.stacks) {
    Json row = Json::Object{{"functions", Strings(names.begin(), names.end())}};
    (summary.is_partial ? row.member("at_least") : row).member("cpu_ns") =
        static_cast<int64_t>(cpu_ns);
    add("stacks", std::move(row));
  }
  return json;
}

}  // namespace shim::top
