#include "formats/chrome/import/kineto.hpp"

#include <shim/annotate.h>
#include <shim/device.h>
#include <shim/relations.h>
#include <shim/traits.h>

#include <algorithm>

#include "formats/chrome/import/words.hpp"

namespace shim::chrome {
namespace {

// The rules of Holistic Trace Analysis, so that figures can be compared with its own. It also takes
// all that begins with "hip" for communication, which hipBLAS's kernels are not.
uint16_t kind_of_work(std::string_view name) {
  if (begins_with(name, {"nccl", "hccl", "rccl", "oneccl"}) ||
      holds(name, {"ncclKernel", "ncclDevKernel", "mscclKernel"})) {
    return SHIM_KIND_COMMUNICATION;
  }
  if (begins_with(name, {"Memcpy", "Memset", "dma", "DmaMem"})) {
    return SHIM_KIND_COPY;
  }
  const bool is_other =
      holds(name, {"Memcpy", "Memset", "dma", "Sync"}) ||
      begins_with(name, {"Stream Wait Event", "runFunction", "job_exe", "packet", "pe_exe",
                         "cpum_exe_subgraph", "collective_subgraph_execution"}) ||
      (name.starts_with("cuda") && holds(name, {"LaunchKernel"}));
  return is_other ? SHIM_KIND_UNKNOWN : SHIM_KIND_COMPUTE;
}

// As CUDA, HIP, Synapse, Level Zero and oneAPI's Unified Runtime spell them.
uint16_t kind_of_call(std::string_view name) {
  if (holds(name, {"Synchronize"}) || name.starts_with("synchronize") ||
      is_one_of(name, {"urEventWait", "urQueueFinish"})) {
    return SHIM_KIND_SYNC;
  }
  if (holds(name, {"Memcpy", "Memset", "MemoryCopy", "MemoryFill", "USMFill"})) {
    return SHIM_KIND_COPY;
  }
  return holds(name, {"LaunchKernel", "LaunchCooperativeKernel", "GraphLaunch", "KernelLaunch"})
             ? SHIM_KIND_COMPUTE
             : SHIM_KIND_UNKNOWN;
}

// As in "Memcpy HtoD (Pageable -> Device)". An A is an array on the device. An XPU's M is memory
// from malloc, and ROCm's older names are whole words.
std::string_view direction_of(std::string_view name) {
  if (begins_with(name, {"Memset", "Fill"})) {
    return SHIM_DIRECTION_FILL;
  }
  if (holds(name, {"HtoD", "HtoA", "H2D", "M2D", "HostToDevice"})) {
    return SHIM_DIRECTION_TO_DEVICE;
  }
  if (holds(name, {"DtoH", "AtoH", "D2H", "D2M", "DeviceToHost"})) {
    return SHIM_DIRECTION_TO_HOST;
  }
  if (holds(name, {"DtoD", "DtoA", "AtoD", "AtoA", "D2D", "DeviceToDevice"})) {
    return SHIM_DIRECTION_ON_DEVICE;
  }
  return holds(name, {"PtoP"})   ? SHIM_DIRECTION_TO_PEER
         : holds(name, {"HtoH"}) ? SHIM_DIRECTION_ON_HOST
                                 : "";
}

// Its call returns at once, even if that is no Async one.
bool is_out_of_hosts_sight(std::string_view copy) {
  return is_one_of(direction_of(copy),
                   {SHIM_DIRECTION_FILL, SHIM_DIRECTION_ON_DEVICE, SHIM_DIRECTION_TO_PEER}) &&
         !holds(copy, {"Pinned", "Managed"});
}

std::optional<Meaning> meaning_on_device(std::string_view category, std::string_view name) {
  if (category == "mtia_ccp_events" && name.starts_with("event_")) {
    return Meaning{category, SHIM_KIND_SYNC, Role::kStreamSyncs};
  }
  if (is_one_of(category, {"kernel", "Kernel", "mtia_ccp_events"})) {
    return Meaning{category, kind_of_work(name), Role::kStream};
  }
  if (is_one_of(category, {"gpu_memcpy", "gpu_memset", "Memcpy", "Memset"})) {
    return Meaning{category, SHIM_KIND_COPY, Role::kStream, direction_of(name),
                   holds(name, {"Pageable", "M2D", "D2M"})};
  }
  if (category == "collective_comm") {
    return Meaning{category, SHIM_KIND_COMMUNICATION, Role::kStream};
  }
  if (is_one_of(category, {"cuda_sync", "cuda_event"})) {
    return Meaning{category, SHIM_KIND_SYNC, Role::kStreamSyncs};
  }
  if (is_one_of(category, {"gpu_user_annotation", "cuda_profiler_range", "xpu_scope_profiler",
                           "mtia_insight"})) {
    return Meaning{category, SHIM_KIND_UNKNOWN, Role::kStreamRanges};
  }
  return std::nullopt;
}

class Correlations {
 public:
  explicit Correlations(Trace& trace) : trace_(trace), key_(trace.texts.id("correlation")) {}

  // Calls `visit` with each row that has one, either on the devices or on the threads.
  template <class Visit>
  void for_each(bool on_device, Visit visit) {
    for (Lane& lane : trace_.lanes) {
      if (on_device ? is_on_device(lane.role) : lane.role == Role::kThread) {
        for (Row& row : lane.rows) {
          const std::optional<Attribute> found = trace_.find_attribute(row, key_);
          if (found && found->type == Attribute::kNumber) {
            visit(row, found->value);
          }
        }
      }
    }
  }

 private:
  Trace& trace_;
  uint32_t key_;
};

// One for each correlation that the devices have.
class Launches {
 public:
  struct Launch {
    int64_t correlation;
    uint32_t flow_id = 0;
    bool is_blocking = false;
  };

  explicit Launches(Correlations& correlations) {
    correlations.for_each(true, [this](Row&, int64_t id) {
      if (all_.empty() || all_.back().correlation != id) {
        all_.push_back({id});
      }
    });
    if (!std::ranges::is_sorted(all_, {}, &Launch::correlation)) {
      std::ranges::stable_sort(all_, {}, &Launch::correlation);
    }
    const auto is_same = [](const Launch& left, const Launch& right) {
      return left.correlation == right.correlation;
    };
    all_.erase(std::unique(all_.begin(), all_.end(), is_same), all_.end());
  }

  bool is_empty() const { return all_.empty(); }

  // Null if there is none. A lane's correlations mostly rise, so the search begins at the latest.
  Launch* find(int64_t correlation) {
    constexpr size_t kNear = 8;
    std::span<Launch> near =
        std::span(all_).subspan(latest_, std::min(kNear, all_.size() - latest_));
    if (correlation < near.front().correlation || correlation > near.back().correlation) {
      near = all_;
    }
    const auto later = std::ranges::upper_bound(near, correlation, {}, &Launch::correlation);
    if (later == near.begin()) {
      return nullptr;
    }
    latest_ = static_cast<size_t>(&later[-1] - all_.data());
    return later[-1].correlation == correlation ? &later[-1] : nullptr;
  }

 private:
  std::vector<Launch> all_;
  size_t latest_ = 0;
};

}  // namespace

bool is_runtime(std::string_view category) {
  return ends_with(category, {"_runtime", "_driver"}) ||
         is_one_of(category, {"hpu_op", "xpu_sync"});
}

Meaning meaning_of(std::string_view category, std::string_view name) {
  if (const std::optional<Meaning> meaning = meaning_on_device(category, name)) {
    return *meaning;
  }
  if (category == "user_annotation" || name.starts_with("ProfilerStep#")) {
    return {SHIM_ANNOTATION_API,
            static_cast<uint16_t>(begins_with(name, {"gloo:", "mpi:"}) ? SHIM_KIND_COMMUNICATION
                                                                       : SHIM_KIND_UNKNOWN)};
  }
  if (category == "python_function") {
    return {.api = category, .traits = SHIM_TRAIT_FRAME};
  }
  if (is_runtime(category)) {
    return {category, kind_of_call(name)};
  }
  if (category == "Runtime" && begins_with(name, {"cu", "hip"})) {
    return {"cuda_runtime", kind_of_call(name)};
  }
  if (begins_with(name, {"PyTorch Profiler", "Iteration Start: ", "Record Window End"}) &&
      is_one_of(category, {"Trace", ""})) {
    return {kRecorder, SHIM_KIND_UNKNOWN, Role::kProfiler};
  }
  return {category.empty() ? kRecorder : category};
}

std::string without_address(std::string_view frame) {
  const size_t address = frame.rfind(" at 0x");
  return frame.starts_with("<built-in") && frame.ends_with('>') && address != std::string_view::npos
             ? std::string(frame.substr(0, address)) + '>'
             : std::string(frame);
}

bool is_launch_arrow(std::string_view category, std::string_view name) {
  return is_one_of(category, {"ac2g", "async_cpu_to_gpu", "async_gpu"}) ||
         (category == "async" && name == "launch");
}

uint64_t drop_untimed_work(Trace& trace) {
  constexpr int64_t kHourNs = 3'600'000'000'000;
  const auto is_late = [](const Lane& lane) {
    return lane.role == Role::kThread && !lane.rows.empty() && lane.rows[0].start_ns > kHourNs;
  };
  uint64_t dropped = 0;
  if (std::ranges::any_of(trace.lanes, is_late)) {
    for (Lane& lane : trace.lanes) {
      if (is_on_device(lane.role)) {
        const auto is_untimed = [](const Row& row) { return row.start_ns == 0; };
        const auto count = static_cast<size_t>(
            lane.rows.end() - std::remove_if(lane.rows.begin(), lane.rows.end(), is_untimed));
        lane.rows.shrink(lane.rows.size() - count);
        dropped += lane.role == Role::kStream ? count : 0;
      }
    }
  }
  return dropped;
}

void join_launches(Trace& trace) {
  Correlations correlations(trace);
  Launches launches(correlations);
  if (launches.is_empty()) {
    return;
  }
  correlations.for_each(false, [&](Row& call, int64_t id) {
    if (Launches::Launch* launch = launches.find(id); launch != nullptr && launch->flow_id == 0) {
      // An XPU's calls have that as an argument, which the trace leaves out.
      launch->is_blocking = trace.subjects[call.subject].kind == SHIM_KIND_COPY &&
                            !holds(trace.name_of(call).name, {"Async", "Enqueue", "Append"});
      launch->flow_id = static_cast<uint32_t>(trace.flows.size() + 1);
      trace.add_flow(call, launch->flow_id);
    }
  });
  const uint32_t enqueue = trace.texts.id(SHIM_FLOW_ENQUEUE);
  correlations.for_each(true, [&](Row& work, int64_t id) {
    if (const Launches::Launch& launch = *launches.find(id); launch.flow_id != 0) {
      trace.add_flow(work, launch.flow_id, enqueue);
      if (launch.is_blocking && !is_out_of_hosts_sight(trace.name_of(work).name)) {
        work.flags |= kBlocking;
      }
    }
  });
}

uint32_t host_pid_of(const Trace& trace) {
  std::map<uint32_t, size_t> calls{{0, 0}};
  for (const Lane& lane : trace.lanes) {
    calls[lane.pid] += lane.role == Role::kThread && !lane.is_adopted ? lane.own_rows : 0;
  }
  return std::ranges::max_element(calls, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace shim::chrome
