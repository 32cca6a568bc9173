// Captures of MPI ranks whose every call a test gives, so that the report's figures are exact.
#pragma once

#include <algorithm>

#include "capture/reader/capture_copy.hpp"
#include "support/profile.hpp"

namespace shim::test {

class ScriptedRanks : public Sandbox {
 public:
  using Messages = std::vector<shim_message>;

  static shim_message sent(uint64_t id, int32_t to, uint64_t bytes = 8) {
    return {id, 1, bytes, to, 0, 0, SHIM_MESSAGE_SENT, 0};
  }
  static shim_message received(uint64_t id, int32_t from, uint64_t bytes = 8) {
    return {id, 1, bytes, from, 0, 0, SHIM_MESSAGE_RECEIVED, 0};
  }
  static shim_message collective(uint64_t id, uint32_t members,
                                 shim_pattern pattern = SHIM_PATTERN_ALL_TO_ALL,
                                 int32_t root = -1) {
    return {id, 1, 8, root, 0, members, SHIM_MESSAGE_COLLECTIVE, static_cast<uint16_t>(pattern)};
  }
  static shim_message done(shim_message begun) {
    begun.role =
        begun.role == SHIM_MESSAGE_SENT ? SHIM_MESSAGE_SEND_DONE : SHIM_MESSAGE_COLLECTIVE_DONE;
    return begun;
  }

  // The calls that follow are of a new process, on its thread 1.
  void rank(int32_t number, uint32_t size, uint32_t parent_pid = 1) {
    const auto pid = static_cast<uint32_t>(100 + copies_.size());
    process_ = tables_.add_process(pid, parent_pid, "host", "./solver --fast");
    tables_.add_api(process_, "mpi");
    tables_.set_rank(process_, number, size);
    copies_.emplace_back(*this / format("{}.capture", pid), *process_, 1'000'000'000, 0);
    thread(1);
  }

  void thread(uint32_t id, const char* recorder = "HostProfiler") {
    track_ = tables_.track(process_, recorder, id, "solver");
  }

  void give_next_calls(std::vector<shim_attribute> attributes) {
    attributes_ = std::move(attributes);
  }

  // A thread's calls must come in order of their ends. Other names than MPI's are of posix.
  void call(const std::string& name, int64_t start_ns, int64_t end_ns,
            const Messages& messages = {}, uint32_t depth = 0, uint32_t flags = 0) {
    shim_event event{};
    event.flags = flags;
    event.depth = depth;
    event.name = tables_.name(name.starts_with("MPI_") ? "mpi" : "posix", name);
    event.kind = name.starts_with("MPI_") ? SHIM_KIND_UNKNOWN : SHIM_KIND_IO;
    event.attributes = attributes_.data();
    event.attribute_count = attributes_.size();
    event.track = track_;
    event.start_ns = start_ns;
    event.self_ns = event.duration_ns = end_ns - start_ns;
    event.messages = messages.data();
    event.message_count = messages.size();
    copies_.back().add(event);
  }

  Outcome report(const Strings& flags = {}) {
    for (; finished_ < copies_.size(); ++finished_) {
      copies_[finished_].finish();
    }
    Outcome outcome = ctl(Strings{"report", "."} + flags);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome;
  }

  Json job(size_t index = 0) { return report({"--json"}).json()["mpi"]["jobs"].items().at(index); }

 private:
  EventTables tables_;
  std::deque<capture::CaptureCopy> copies_;
  std::vector<shim_attribute> attributes_;
  size_t finished_ = 0;
  const shim_process* process_ = nullptr;
  const shim_track* track_ = nullptr;
};

inline Json json_of(std::string_view text) { return parse_json(text, "the test"); }

// One figure of each item of a list, or one within its object `inner`.
inline std::vector<int64_t> column(const Json& list, const char* key, const char* inner = nullptr) {
  std::vector<int64_t> values;
  for (const Json& item : list.items()) {
    values.push_back((inner != nullptr ? item[key][inner] : item[key]).integer());
  }
  return values;
}

inline Json named(const Json& list, const std::string& name) {
  const auto found =
      std::ranges::find(list.items(), name, [](const Json& item) { return item["name"].string(); });
  return found != list.items().end() ? *found : Json();
}

}  // namespace shim::test
