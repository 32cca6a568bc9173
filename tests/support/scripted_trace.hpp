// Runs whose every event a test gives, to be exported in its own process.
#pragma once

#include <shim/record.h>

#include <algorithm>

#include "formats/export.hpp"
#include "support/profile.hpp"

namespace shim::test {

class ScriptedTrace : public Sandbox {
 public:
  static constexpr const char* kOddName = "a\"b;\\ => <c>'); DROP TABLE event;\n\xff 7";

  struct Details {
    std::vector<shim_attribute> attributes{};
    std::vector<shim_flow> flows{};
    std::vector<shim_message> messages{};
    uint32_t flags = 0;
  };

  // What follows is on the main thread of a new process.
  void process(const char* host, uint32_t pid, int32_t rank = -1, uint32_t rank_count = 0) {
    process_ = tables_->add_process(pid, 1, host, "app");
    tables_->set_rank(process_, rank, rank_count);
    thread(pid, "main");
  }

  void thread(uint32_t id, const char* name) {
    track_ = tables_->track(process_, "Host", id, name);
  }

  void lane(const char* name, uint32_t flags = SHIM_TRACK_WORK | SHIM_TRACK_SIMULATED) {
    track_ = tables_->device_track(process_, "Device", {flags, "accel0", "Gaudi2", "TPC", name});
  }

  void enter(const std::string& name, int64_t start_ns) {
    open_.push_back({tables_->name(name.starts_with("MPI_") ? "mpi" : "posix", name), start_ns});
    children_ns_.push_back(0);
  }

  void leave(int64_t end_ns, Details details) {
    const shim_caller own = open_.back();
    open_.pop_back();
    shim_event& call = add(SHIM_EVENT_CALL, own.name, own.start_ns, end_ns, std::move(details));
    call.self_ns -= children_ns_.back();
    children_ns_.pop_back();
    children_ns_.back() += call.duration_ns;
    call.callers = (kept_.back().callers = open_).data();
    call.caller_count = call.depth = static_cast<uint32_t>(open_.size());
    for (const shim_caller& caller : open_) {
      call.flags |= caller.name == own.name ? SHIM_EVENT_RECURSIVE : 0;
    }
  }

  void call(const std::string& name, int64_t start_ns, int64_t end_ns, Details details) {
    enter(name, start_ns);
    leave(end_ns, std::move(details));
  }

  shim_event& event(shim_event_type type, const std::string& name, int64_t start_ns, int64_t end_ns,
                    Details details) {
    return add(type, tables_->name("plugin", name), start_ns, end_ns, std::move(details));
  }

  // One of everything, in two processes that have the same pid on different hosts.
  void add_sampler() {
    process("north", 100);
    enter("outer", 1000);
    call("write", 1000, 1200, {{{"bytes", nullptr, 10}, {"file", kOddName, 0}}, {{1, nullptr}}});
    enter("outer", 1200);
    call("write", 1300, 1400, {{{"bytes", nullptr, 30}}});
    leave(1500, {});
    leave(2001, {});
    call(kOddName, 2001, 3000, {.flags = SHIM_EVENT_UNFINISHED});
    event(SHIM_EVENT_INSTANT, "mark", 1100, 1100, {});
    event(SHIM_EVENT_COUNTER, "heap", 1600, 1600, {}).value = 2.5;
    event(SHIM_EVENT_COUNTER, "heap", 1050, 1050, {}).value = 0.5;
    thread(101, "worker");
    shim_event& sums = event(SHIM_EVENT_TOTALS, "poll", 0, 700, {});
    sums.totals = &kTotals;
    lane("TPC 0");
    event(SHIM_EVENT_SPAN, "relu", 1300, 1700, {.flows = {{1, "enqueue"}}});
    event(SHIM_EVENT_SPAN, "gemm", 1100, 1500, {.flows = {{1, "enqueue"}}});
    lane("Summary", SHIM_TRACK_SIMULATED);
    event(SHIM_EVENT_SPAN, "graph", 1100, 1700, {});
    process("south", 100);
    call("write", 0, 50, {});
  }

  uint64_t write_as(const std::string& format_name, const Path& name) {
    return export_run(run_, format_name, *this / name).events;
  }

  // Of a command that must succeed.
  std::string output_of(const std::string& script) const {
    const Outcome outcome = shell("set -o pipefail; " + script);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.out;
  }

  RunReader& reader() { return run_; }

 private:
  static constexpr shim_bucket kBucket{100, 7};
  static constexpr shim_totals kTotals{sizeof(shim_totals), 1, &kBucket, 1, 90, 110};

  struct Kept {
    shim_event event;
    Details details;
    std::vector<shim_caller> callers;
  };

  struct Source : EventSource {
    explicit Source(const std::deque<Kept>& events) : kept(events) {}
    bool read(EventVisitor visit) override {
      return std::ranges::all_of(kept, [&](const Kept& one) { return visit(one.event); });
    }
    const std::deque<Kept>& kept;
  };

  shim_event& add(shim_event_type type, const shim_name* name, int64_t start_ns, int64_t end_ns,
                  Details details) {
    Kept& kept = kept_.emplace_back(Kept{{}, std::move(details), {}});
    shim_event& event = kept.event;
    event.type = static_cast<uint16_t>(type);
    event.flags = kept.details.flags;
    event.name = name;
    event.track = track_;
    event.start_ns = start_ns;
    event.self_ns = event.duration_ns = end_ns - start_ns;
    event.attributes = kept.details.attributes.data();
    event.attribute_count = kept.details.attributes.size();
    event.flows = kept.details.flows.data();
    event.flow_count = kept.details.flows.size();
    event.messages = kept.details.messages.data();
    event.message_count = kept.details.messages.size();
    return event;
  }

  std::deque<Kept> kept_;
  EventTables* tables_ = nullptr;
  RunReader run_{RunFolder(), [this](RunFacts& facts) {
                   tables_ = &facts.tables;
                   return std::make_unique<Source>(kept_);
                 }};
  const shim_process* process_ = nullptr;
  const shim_track* track_ = nullptr;
  std::vector<shim_caller> open_;
  std::vector<int64_t> children_ns_{0};
};

}  // namespace shim::test
