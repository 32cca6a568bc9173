// Makes a trace of whole events, as a plugin's importer gives them; see shim_import.
#pragma once

#include "formats/imported/trace.hpp"

namespace shim::imported {

// What adds throws an Error with the cause alone.
class TraceBuilder {
 public:
  // Warnings begin with `file`.
  TraceBuilder(std::string file, std::string recorder, RunFacts& facts)
      : file_(std::move(file)), recorder_(std::move(recorder)), facts_(facts) {}

  const shim_process* add_process(uint32_t pid, const char* command);
  void update_process(const shim_process& changed);
  const shim_track* add_track(const shim_track& like);
  const shim_name* add_name(const char* api, const char* name, uint64_t traits);
  void add_event(const shim_event& event);
  void warn(std::string_view message);

  bool is_empty() const { return trace_->lanes.empty(); }

  // It must have an event.
  std::unique_ptr<EventSource> finish();

 private:
  void require_own(const void* item, const char* what) const;
  Lane& lane_of(const shim_event& event);
  uint32_t subject_of(const shim_event& event);
  void add_attributes(const shim_event& event, Row& row);
  void time_processes();
  void set_ending();

  std::string file_;
  std::string recorder_;
  RunFacts& facts_;
  EventTables& tables_ = facts_.tables;
  std::unique_ptr<Trace> trace_ = std::make_unique<Trace>(tables_);
  std::unordered_map<const void*, std::string_view> given_;  // what each is
  std::map<std::pair<const shim_track*, bool>, Lane*> lanes_;
  std::map<std::pair<const shim_name*, uint16_t>, uint32_t> subjects_;
  std::set<std::pair<const shim_process*, const char*>> apis_;
  std::vector<Attribute> attributes_;  // of the latest event
};

}  // namespace shim::imported
