// Finds torch.distributed's collectives in each rank's trace, and matches their parts.
#include <shim/relations.h>

#include "base/text.hpp"
#include "formats/chrome/import/rank_trace.hpp"
#include "formats/chrome/import/words.hpp"

namespace shim::chrome {
namespace {

// Null for a send or a receive, which only some of a group make.
std::optional<shim_pattern> pattern_of(std::string_view operation) {
  std::string word = lower_case(operation);
  std::erase(word, '_');
  if (holds(word, {"send", "recv"})) {
    return std::nullopt;
  }
  if (holds(word, {"allreduce", "allgather", "reducescatter", "alltoall", "barrier"})) {
    return SHIM_PATTERN_ALL_TO_ALL;
  }
  return holds(word, {"broadcast", "scatter"}) ? SHIM_PATTERN_FROM_ROOT
         : holds(word, {"reduce", "gather"})   ? SHIM_PATTERN_TO_ROOT
                                               : SHIM_PATTERN_OTHER;
}

class RankCollectives {
 public:
  RankCollectives(RankTrace& rank, EventTables& tables) : rank_(rank), trace_(*rank.trace) {
    for (const Lane& lane : trace_.lanes) {
      if (lane.role == Role::kThread) {
        read_thread(lane);
      }
    }
    const uint32_t name_key = trace_.texts.id("Collective name");
    for (Lane& lane : trace_.lanes) {
      for (Row& row : lane.rows) {
        if (lane.role == Role::kStream && trace_.find_attribute(row, name_key)) {
          row.subject = as_communication(row.subject, tables);
        }
        if (trace_.subjects[row.subject].kind == SHIM_KIND_COMMUNICATION &&
            row.shape == Shape::kSlice && lane.unit == nullptr) {
          mark(row, found.parts.emplace_back(describe(row, lane.role == Role::kStream)));
        }
      }
    }
    std::ranges::stable_sort(found.parts, {}, &CollectivePart::called_ns);
  }

  Collectives found;

 private:
  struct Launch {
    int64_t start_ns;
    std::string_view operation;  // from the range around it, such as "nccl:all_to_all"
  };

  void read_thread(const Lane& lane) {
    const Row* around = nullptr;
    for (const Row& row : lane.rows) {
      const std::string_view name = trace_.name_of(row).name;
      if (name.starts_with("ProfilerStep#")) {
        steps_[row.start_ns] = name;
      } else if (begins_with(name, {"nccl:", "hccl:", "xccl:"})) {
        around = &row;
        found.has_enqueued = true;
      } else if (row.last_flow != 0) {
        const bool is_within = around != nullptr && row.start_ns < around->end_ns();
        launches_.try_emplace(flow_of(row),
                              Launch{row.start_ns, is_within ? trace_.name_of(*around).name : ""});
      }
    }
  }

  uint64_t flow_of(const Row& row) const {
    return row.last_flow != 0 ? trace_.flows[row.last_flow - 1].id : 0;
  }

  uint32_t as_communication(uint32_t subject, EventTables& tables) {
    const auto [entry, is_new] = subjects_.try_emplace(subject, trace_.subjects.size());
    if (is_new) {
      const shim_name& name = *trace_.subjects[subject].name;
      trace_.subjects.push_back({tables.name(name.api, name.name), SHIM_KIND_COMMUNICATION});
    }
    return entry->second;
  }

  std::string argument(const Row& row, std::string_view key) {
    const std::optional<Attribute> given = trace_.find_attribute(row, trace_.texts.id(key));
    if (!given) {
      return "";
    }
    return given->type == Attribute::kText
               ? std::string(trace_.texts[static_cast<uint32_t>(given->value)])
               : std::to_string(given->value);
  }

  // Where none has only some of the ranks, a collective that names no group is of them all.
  bool has_smaller_groups(bool on_device) const {
    return std::ranges::any_of(
        rank_.header["distributedInfo"]["pg_config"].items(), [&](const Json& group) {
          const std::string& backends = group["backend_config"].string();
          const int64_t size = integer_of(group["pg_size"]).value_or(0);
          return size > 1 && size < rank_.size() &&
                 holds(backends, on_device ? Words{"ccl"} : Words{"gloo", "mpi"});
        });
  }

  void mark(Row& row, const CollectivePart& part) {
    trace_.late_numbers.push_back(0);
    trace_.add_attribute(row, SHIM_KEY_COLLECTIVE_ID, static_cast<int64_t>(part.late_id),
                         Attribute::kLate);
    trace_.add_attribute(row, SHIM_KEY_COLLECTIVE_MEMBERS, part.members);
    trace_.add_attribute(row, SHIM_KEY_COLLECTIVE_PATTERN, part.pattern);
  }

  CollectivePart describe(const Row& row, bool on_device) {
    const auto launch = on_device ? launches_.find(flow_of(row)) : launches_.end();
    const bool has_launch = launch != launches_.end();
    CollectivePart part{row.start_ns - trace_.origin_ns, row.end_ns() - trace_.origin_ns,
                        (row.flags & kUnfinished) == 0,
                        has_launch ? launch->second.start_ns : row.start_ns,
                        trace_.late_numbers.size()};
    std::string operation = argument(row, "Collective name");
    if (operation.empty()) {
      operation = has_launch && !launch->second.operation.empty() ? launch->second.operation
                                                                  : trace_.name_of(row).name;
    }
    const std::optional<shim_pattern> pattern = pattern_of(operation);
    const std::string sequence = argument(row, "Seq");
    // Without its call, it was launched before the trace began, which on another rank it was not.
    if (!pattern || (on_device && !has_launch && !launches_.empty() && sequence.empty())) {
      return part;
    }
    const std::string group =
        argument(row, "Process Group Name") + argument(row, "Process Group Ranks");
    if (group.empty() && has_smaller_groups(on_device)) {
      ++found.without_group;
      return part;
    }
    part.group = (on_device ? "device " : "host ") + group;
    part.pattern = *pattern;
    part.members = whole_number(argument(row, "Group size")).value_or(rank_.size());
    const auto later_step = steps_.upper_bound(part.called_ns);
    // Several threads run gloo's collectives, so two may change places.
    part.label =
        !sequence.empty()
            ? sequence
            : format("{} {} {}", later_step != steps_.begin() ? std::prev(later_step)->second : "",
                     operation, operation == "gloo:all_reduce" ? argument(row, "Input Dims") : "");
    return part;
  }

  const RankTrace& rank_;
  Trace& trace_;
  std::map<int64_t, std::string_view> steps_;      // by their starts
  std::unordered_map<uint64_t, Launch> launches_;  // by their flows
  std::map<uint32_t, uint32_t> subjects_;
};

// Each trace's parts with one group and label.
using PartsByTrace = std::map<size_t, std::vector<const CollectivePart*>>;

class CollectiveMarker {
 public:
  explicit CollectiveMarker(std::vector<RankTrace>& traces) : traces_(traces) {}

  // If their numbers differ, nothing says which are the missing ones.
  void mark(const PartsByTrace& parts) {
    const size_t count = parts.begin()->second.size();
    const bool are_even =
        std::ranges::all_of(parts, [count](const auto& own) { return own.second.size() == count; });
    for (const auto& [trace, own] : parts) {
      for (size_t index = 0; index < own.size(); ++index) {
        traces_[trace].trace->late_numbers[own[index]->late_id] =
            are_even ? next_id_ + static_cast<int64_t>(index) : 0;
      }
    }
    next_id_ += static_cast<int64_t>(count);
    for (size_t index = 0; are_even && parts.size() > 1 && index < count; ++index) {
      if (parts.begin()->second[index]->pattern == SHIM_PATTERN_ALL_TO_ALL) {
        add_meeting(parts, index);
      }
    }
  }

  Meetings meetings;

 private:
  void add_meeting(const PartsByTrace& parts, size_t index) {
    std::vector<Meeting>& members = meetings.emplace_back();
    for (const auto& [trace, own] : parts) {
      if (const CollectivePart& part = *own[index]; part.is_finished) {
        members.push_back({trace, part.start_ns, part.end_ns});
      }
    }
  }

  std::vector<RankTrace>& traces_;
  int64_t next_id_ = 1;
};

}  // namespace

Collectives find_collectives(RankTrace& rank, EventTables& tables) {
  return std::move(RankCollectives(rank, tables).found);
}

Meetings match_collectives(std::vector<RankTrace>& traces, RunFacts& facts) {
  CollectiveMarker marker(traces);
  std::map<std::pair<std::string_view, std::string_view>, PartsByTrace> alike;
  uint64_t without_group = 0;
  for (size_t trace = 0; trace < traces.size(); ++trace) {
    const Collectives& rank = traces[trace].collectives;
    without_group += rank.without_group;
    for (const CollectivePart& part : rank.parts) {
      if (!part.group.empty()) {
        alike[{part.group, part.label}][trace].push_back(&part);
      }
    }
    if (rank.has_enqueued && rank.parts.empty()) {
      facts.warn(
          "the traces have the calls that start collectives, but no kernels of theirs, so the "
          "ranks' waits are unknown");
    }
  }
  for (const auto& [key, parts] : alike) {
    marker.mark(parts);
  }
  if (without_group != 0) {
    facts.warn(format("collectives that do not say which of the job's groups they are of: {}",
                      without_group));
  }
  return std::move(marker.meetings);
}

}  // namespace shim::chrome
