// What merging a large MPI job costs. Its captures are written here, since no one machine runs it.
#include <map>
#include <optional>

#include "bench.hpp"
#include "capture/reader/capture_copy.hpp"

namespace shim::test {
namespace {

constexpr int kRounds = 3;
constexpr uint32_t kRanks = 1000;
constexpr uint32_t kSteps = 999;  // so that each of the ranks sends to every other
constexpr uint32_t kStepsBetweenSums = 10;
constexpr int64_t kStepNs = 100'000;

void write_rank(const Path& folder, EventTables& tables, uint32_t rank, uint32_t size) {
  const shim_process* process = tables.add_process(100 + rank, 1, "node", "./solver");
  tables.add_api(process, "mpi");
  tables.set_rank(process, static_cast<int32_t>(rank), size);
  capture::CaptureCopy copy(folder / format("{}.capture", rank), *process, 1'000'000'000, 0);
  shim_event event{};
  event.track = tables.track(process, "HostProfiler", 100 + rank, "solver");
  const auto call = [&](const char* name, int64_t start_ns, std::optional<shim_message> message) {
    event.name = tables.name("mpi", name);
    event.start_ns = start_ns + int64_t{rank} % 7 * 1000;
    event.self_ns = event.duration_ns = kStepNs / 5;
    event.messages = message ? &*message : nullptr;
    event.message_count = message ? 1 : 0;
    copy.add(event);
  };
  const auto part = [](uint64_t step, uint32_t sender, int32_t peer, shim_message_role role) {
    return shim_message{SHIM_FLOW_ACROSS_PROCESSES | step << 32 | sender,
                        1,
                        4096,
                        peer,
                        0,
                        0,
                        static_cast<uint16_t>(role),
                        0};
  };
  call("MPI_Init", 0, {});
  for (uint32_t step = 1; step <= kSteps; ++step) {
    const uint32_t distance = 1 + step % (size - 1);
    const uint32_t sender = (rank + size - distance) % size;
    call("MPI_Send", step * kStepNs,
         part(step, rank, static_cast<int32_t>((rank + distance) % size), SHIM_MESSAGE_SENT));
    call("MPI_Recv", step * kStepNs + kStepNs / 4,
         part(step, sender, static_cast<int32_t>(sender), SHIM_MESSAGE_RECEIVED));
    if (step % kStepsBetweenSums == 0) {
      shim_message sum = part(step, size, -1, SHIM_MESSAGE_COLLECTIVE);
      sum.members = size;
      sum.pattern = SHIM_PATTERN_ALL_TO_ALL;
      call("MPI_Allreduce", step * kStepNs + kStepNs / 2, sum);
    }
  }
  call("MPI_Finalize", (kSteps + 1) * kStepNs, {});
  copy.finish();
}

void write_job(const Path& folder, uint32_t size) {
  std::filesystem::create_directory(folder);
  EventTables tables;
  for (uint32_t rank = 0; rank < size; ++rank) {
    write_rank(folder, tables, rank, size);
  }
}

Cost merge(const Sandbox& box, const char* folder, uint32_t size) {
  Cost cost = measure_ctl(box, {"report", folder, "--json"});
  if (parse_json(cost.outcome.out, "the report", SIZE_MAX)["mpi"]["jobs"].items().at(
          0)["matched_messages"] != Json(size * kSteps)) {
    throw Error("the report does not match every message");
  }
  return cost;
}

}  // namespace

void bench_ranks(Targets& targets) {
  const Sandbox box;
  write_job(box / "large", kRanks);
  write_job(box / "small", kRanks / 10);
  std::map<std::string, std::vector<double>> figures;
  for (int round = 0; round < kRounds; ++round) {
    const Cost large = merge(box, "large", kRanks);
    const Cost small = merge(box, "small", kRanks / 10);
    figures["time"].push_back(large.time_ns / 1e9);
    figures["peak"].push_back(large.peak_mb);
    figures["growth"].push_back(large.time_ns / small.time_ns / 10);
  }
  say(format("1,000 ranks with 2.1M calls; medians of {} interleaved rounds", kRounds));
  Targets::none("seconds for the whole report", median(figures["time"]));
  targets.at_most("its peak memory, MB", median(figures["peak"]), 1000);
  targets.at_most("time for each rank, times that with a tenth of them", median(figures["growth"]),
                  kMostGrowth);
  targets.at_most(
      "peak memory of one merged timeline, MB",
      measure_ctl(box, {"export", "large", "--format", "json", "-o", "/dev/null"}).peak_mb, 1000);
}

}  // namespace shim::test
