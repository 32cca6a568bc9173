// Profiled MPI jobs, and their calls and messages.
#pragma once

#include <algorithm>

#include "formats/input.hpp"
#include "support/mpi.hpp"

namespace shim::test {

struct Part {
  int rank;
  uint32_t thread_id;
  std::string function;
  shim_message message;
};

class MpiRun : public Profile {
 public:
  // Earlier output is removed.
  Outcome launch(const Mpi& mpi, int ranks, const Strings& program, const Strings& flags = {}) {
    std::filesystem::remove_all(*this / "out");
    return succeed(flags, mpi.launcher(ranks) + program);
  }

  // Those of a thread are in order.
  std::vector<Part> parts(const Path& input = "out") const {
    std::vector<Part> all;
    open_input(*this / input).for_each([&all](const shim_event& event) {
      for (const shim_message& message : std::span(event.messages, event.message_count)) {
        all.push_back(
            {event.track->process->rank, event.track->thread_id, event.name->name, message});
      }
      return true;
    });
    return all;
  }

  // As in "Init=1 Send=2", by name.
  std::string calls_of_rank(int rank) const {
    std::map<std::string, int> counts;
    open_input(*this / "out").for_each([&](const shim_event& event) {
      if (event.track->process->rank == rank && std::string_view(event.name->api) == "mpi") {
        ++counts[event.name->name + strlen("MPI_")];
      }
      return true;
    });
    Strings items;
    for (const auto& [name, count] : counts) {
      items.push_back(format("{}={}", name, count));
    }
    return join(items, " ");
  }

  // For each receive: "SENDER>RECEIVER BYTES", with the bytes of its send; or "unmatched".
  Strings arrows() const {
    const std::vector<Part> all = parts();
    std::map<uint64_t, const Part*> sends;
    for (const Part& part : all) {
      if (part.message.role == SHIM_MESSAGE_SENT) {
        CHECK(sends.emplace(part.message.id, &part).second);
      }
    }
    Strings found;
    for (const Part& part : all) {
      if (part.message.role == SHIM_MESSAGE_RECEIVED) {
        const Part* send = sends[part.message.id];
        found.push_back(send == nullptr
                            ? "unmatched"
                            : format("{}>{} {}", send->rank, part.rank, send->message.bytes));
      }
    }
    std::sort(found.begin(), found.end());
    return found;
  }
};

}  // namespace shim::test
