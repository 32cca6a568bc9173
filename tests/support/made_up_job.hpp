// The run of an MPI job that is larger than any one machine could run. Its captures are written
// here, from hosts whose clocks are milliseconds apart.
#pragma once

#include "base/raw_file.hpp"
#include "capture/reader/capture_copy.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/run_folder.hpp"
#include "capture/seal/seal.hpp"

namespace shim::test {

struct MadeUpJob {
  static constexpr int64_t kStepNs = 100'000;

  uint64_t messages() const { return uint64_t{ranks} * steps * distances(1).size(); }
  uint32_t collectives() const { return steps / steps_between_sums; }

  void write(const Path& folder) const {
    make_directories(folder);
    for (uint32_t rank = 0; rank < ranks; ++rank) {
      write_rank(folder, rank);
    }
    replace_file(folder / capture::kManifestName, to_raw_json(make_manifest(Json::Object())));
    capture::seal_captures(RunFolder::locate(folder));
  }

  uint32_t ranks;
  uint32_t steps;
  uint32_t ranks_on_host;
  uint32_t steps_between_sums = 1;
  // In each step a rank sends to its four neighbours in a grid this wide. With 0 it sends to one
  // rank, and to another each time.
  uint32_t width = 0;

 private:
  std::vector<uint32_t> distances(uint32_t step) const {
    return width == 0 ? std::vector{1 + step % (ranks - 1)}
                      : std::vector{1U, ranks - 1, width, ranks - width};
  }

  void write_rank(const Path& folder, uint32_t rank) const {
    EventTables tables;
    const uint32_t host = rank / ranks_on_host;
    const std::string host_name = format("node{:05}", host);
    const shim_process* process = tables.add_process(1'000'000 + rank, 1, host_name, "./solver");
    tables.add_api(process, "mpi");
    tables.set_rank(process, static_cast<int32_t>(rank), ranks);
    capture::CaptureCopy copy(folder / format("{}.{}.0.capture", host_name, process->pid), *process,
                              1'000'000'000 + int64_t{host} % 5 * 1'000'000, 0);
    shim_event event{};
    event.track = tables.track(process, "HostProfiler", process->pid, "solver");
    const auto call = [&](const char* name, int64_t start_ns, int64_t end_ns,
                          const shim_message* message) {
      event.name = tables.name("mpi", name);
      event.start_ns = start_ns;
      event.self_ns = event.duration_ns = end_ns - start_ns;
      event.messages = message;
      event.message_count = message != nullptr ? 1 : 0;
      copy.add(event);
    };
    call("MPI_Init", 0, kStepNs / 2, nullptr);
    for (uint32_t step = 1; step <= steps; ++step) {
      write_step(rank, step, call);
    }
    call("MPI_Finalize", (steps + 1) * kStepNs, (steps + 2) * kStepNs, nullptr);
    number_chunks(copy.finish());
  }

  // As a recorder does. A mere copy of events would be read on one thread only.
  static void number_chunks(const Path& path) {
    const capture::CaptureIndex index(path);
    const RawFile file(path.c_str(), O_WRONLY);
    uint64_t position = 1;
    for (const capture::ChunkPlace& place : index.streams.begin()->second) {
      if (pwrite(file.number(), &position, sizeof position,
                 static_cast<off_t>(place.offset +
                                    offsetof(capture::ChunkHeader, first_position))) < 0) {
        throw Error("cannot write {}", path.string());
      }
      position += (place.bytes - sizeof(capture::ChunkHeader)) / sizeof position;
    }
  }

  void write_step(uint32_t rank, uint32_t step, const auto& call) const {
    const auto late_ns = [step](uint32_t who) { return int64_t{(who * 7919 + step * 31) % 9973}; };
    const auto part = [step](size_t side, uint32_t sender, int32_t peer, uint16_t role) {
      const uint64_t id = SHIM_FLOW_ACROSS_PROCESSES | uint64_t{step} << 36 | side << 32 | sender;
      return shim_message{id, 1, 4096, peer, static_cast<int32_t>(side), 0, role, 0};
    };
    const std::vector<uint32_t> sides = distances(step);
    int64_t now_ns = step * kStepNs + late_ns(rank);
    for (size_t side = 0; side < sides.size(); ++side, now_ns += 1000) {
      const auto receiver = static_cast<int32_t>((rank + sides[side]) % ranks);
      const shim_message sent = part(side, rank, receiver, SHIM_MESSAGE_SENT);
      call("MPI_Send", now_ns, now_ns + 900, &sent);
    }
    for (size_t side = 0; side < sides.size(); ++side) {
      const uint32_t sender = (rank + ranks - sides[side]) % ranks;
      const shim_message received =
          part(side, sender, static_cast<int32_t>(sender), SHIM_MESSAGE_RECEIVED);
      const int64_t sent_ns = step * kStepNs + late_ns(sender) + static_cast<int64_t>(side) * 1000;
      const int64_t start_ns = std::exchange(now_ns, std::max(now_ns + 500, sent_ns + 1500));
      call("MPI_Recv", start_ns, now_ns, &received);
    }
    if (step % steps_between_sums == 0) {
      shim_message sum = part(0, ranks, -1, SHIM_MESSAGE_COLLECTIVE);
      sum.members = ranks;
      sum.pattern = SHIM_PATTERN_ALL_TO_ALL;
      call("MPI_Allreduce", now_ns + 100, step * kStepNs + kStepNs / 4, &sum);
    }
  }
};

}  // namespace shim::test
