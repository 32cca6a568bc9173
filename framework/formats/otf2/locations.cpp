#include "formats/otf2/locations.hpp"

#include <algorithm>

namespace shim::otf2 {

Locations::Locations(const std::vector<TimelineLabel>& labels,
                     const std::set<uint32_t>& counter_pids, const Ranks& ranks)
    : has_thread_(ranks.all().size()) {
  // Readers take a rank for the id of its group, and some for that of its main thread too.
  for (const auto& [key, rank] : ranks.all()) {
    const bool is_recorded = rank.process != nullptr;
    groups_.push_back({format("rank {}{}", key.second, is_recorded ? "" : " (not recorded)"),
                       is_recorded ? rank.process->host_name : ""});
    locations_.push_back({"main thread", OTF2_LOCATION_TYPE_CPU_THREAD, rank.index});
    by_process_.emplace(rank.process, rank.index);
  }
  std::map<uint32_t, OTF2_LocationGroupRef> by_pid;
  std::vector<const TimelineLabel*> rows;
  for (const TimelineLabel& label : labels) {
    if (!label.is_process) {
      rows.push_back(&label);
      continue;
    }
    OTF2_LocationGroupRef group = group_of(*label.track->process);
    if (is_device(*label.track)) {
      groups_.push_back({"", label.track->process->host_name, group});
      group = static_cast<OTF2_LocationGroupRef>(groups_.size() - 1);
    }
    groups_[group].name = label.name;
    by_pid[label.row.pid] = group;
  }
  std::stable_partition(rows.begin(), rows.end(),
                        [](const auto* label) { return label->row.tid == label->row.pid; });
  for (const TimelineLabel* label : rows) {
    const OTF2_LocationType type = is_device(*label->track) ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM
                                                            : OTF2_LOCATION_TYPE_CPU_THREAD;
    add_row(label->row, {label->name, type, by_pid.at(label->row.pid)});
  }
  for (const uint32_t pid : counter_pids) {
    add_row({pid, 0}, {"counters", OTF2_LOCATION_TYPE_METRIC, by_pid.at(pid)});
  }
}

OTF2_LocationGroupRef Locations::group_of(const shim_process& process) {
  const auto [entry, is_new] = by_process_.try_emplace(&process, groups_.size());
  if (is_new) {
    groups_.push_back({process.command, process.host_name});
  }
  return entry->second;
}

void Locations::add_row(TimelineRow row, const Location& location) {
  OTF2_LocationRef& id = by_row_[{row.pid, row.tid}];
  if (location.type == OTF2_LOCATION_TYPE_CPU_THREAD && location.group < has_thread_.size() &&
      !has_thread_[location.group]) {
    has_thread_[location.group] = true;
    id = location.group;
    locations_[id] = location;
  } else {
    id = locations_.size();
    locations_.push_back(location);
  }
}

void Locations::define(Archive& archive, const std::vector<uint64_t>& event_counts) const {
  OTF2_GlobalDefWriter* writer = archive.definitions();
  const OTF2_StringRef machine = archive.string("machine");
  archive.check(OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, machine, machine,
                                                         OTF2_UNDEFINED_SYSTEM_TREE_NODE));
  std::map<std::string_view, OTF2_SystemTreeNodeRef> hosts;
  for (const Group& group : groups_) {
    if (const auto [host, is_new] = hosts.try_emplace(group.host, hosts.size() + 1); is_new) {
      archive.check(OTF2_GlobalDefWriter_WriteSystemTreeNode(
          writer, host->second,
          archive.string(group.host.empty() ? "unknown host" : std::string(group.host)),
          archive.string("node"), 0));
    }
  }
  for (OTF2_LocationGroupRef id = 0; id < groups_.size(); ++id) {
    const Group& group = groups_[id];
    archive.check(OTF2_GlobalDefWriter_WriteLocationGroup(
        writer, id, archive.string(group.name),
        group.creator == OTF2_UNDEFINED_LOCATION_GROUP ? OTF2_LOCATION_GROUP_TYPE_PROCESS
                                                       : OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
        hosts.at(group.host), group.creator));
  }
  for (OTF2_LocationRef id = 0; id < locations_.size(); ++id) {
    const Location& location = locations_[id];
    archive.check(OTF2_GlobalDefWriter_WriteLocation(writer, id, archive.string(location.name),
                                                     location.type, event_counts[id],
                                                     location.group));
  }
}

}  // namespace shim::otf2
