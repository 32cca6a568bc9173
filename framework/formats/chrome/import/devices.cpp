// The devices of other vendors than NVIDIA.
#include "formats/chrome/import/kineto.hpp"
#include "formats/chrome/import/words.hpp"

namespace shim::chrome {
namespace {

bool has_category(const Trace& trace, const Lane& lane, std::string_view beginning) {
  return std::ranges::any_of(lane.rows, [&](const Row& row) {
    return std::strncmp(trace.name_of(row).api, beginning.data(), beginning.size()) == 0;
  });
}

struct GaudiUnit {
  const char* name;
  uint16_t kind;  // of its events that name none
};

GaudiUnit unit_named(std::string_view engine) {
  for (const GaudiUnit& unit :
       {GaudiUnit{"MME", SHIM_KIND_COMPUTE}, GaudiUnit{"TPC", SHIM_KIND_COMPUTE},
        GaudiUnit{"DMA", SHIM_KIND_COPY}, GaudiUnit{"NIC", SHIM_KIND_COMMUNICATION}}) {
    if (holds(engine, {unit.name})) {
      return unit;
    }
  }
  return {"Engine", SHIM_KIND_UNKNOWN};
}

// Habana's bridge gives the category hpu_op to the host's calls and to engines alike.
class GaudiEngines {
 public:
  GaudiEngines(Trace& trace, EventTables& tables) : trace_(trace), tables_(tables) {}

  bool has(const Lane& lane) const {
    const auto name = trace_.process_names.find(lane.pid);
    return name != trace_.process_names.end() &&
           trace_.texts[name->second].starts_with("/device:HPU") &&
           (lane.role == Role::kStream ||
            (lane.role == Role::kThread && !lane.is_adopted &&
             (has_category(trace_, lane, "hpu_op") || has_category(trace_, lane, "kernel") ||
              has_category(trace_, lane, "gpu_mem"))));
  }

  void take(Lane& lane) {
    const auto name = trace_.thread_names.find({lane.pid, lane.tid});
    const GaudiUnit unit =
        unit_named(name != trace_.thread_names.end() ? trace_.texts[name->second] : "");
    lane.role = Role::kStream;
    lane.holds_calls = false;
    lane.family = "HPU";
    lane.unit = unit.name;
    for (Row& row : lane.rows) {
      if (trace_.name_of(row).api == std::string_view("hpu_op")) {
        row.subject = as_work(row.subject, unit.kind);
      }
    }
  }

 private:
  uint32_t as_work(uint32_t subject, uint16_t units_kind) {
    const auto [entry, is_new] =
        subjects_.try_emplace({subject, units_kind}, trace_.subjects.size());
    if (is_new) {
      const char* name = trace_.subjects[subject].name->name;
      const uint16_t named = meaning_of("kernel", name).kind;
      const uint16_t kind = units_kind == SHIM_KIND_COMMUNICATION || named == SHIM_KIND_COMPUTE ||
                                    named == SHIM_KIND_UNKNOWN
                                ? units_kind
                                : named;
      trace_.subjects.push_back({tables_.name("hpu_op", name), kind});
    }
    return entry->second;
  }

  Trace& trace_;
  EventTables& tables_;
  std::map<std::pair<uint32_t, uint16_t>, uint32_t> subjects_;
};

bool has_subject(const Trace& trace, Words categories) {
  return std::ranges::any_of(trace.subjects, [&](const Subject& subject) {
    return is_one_of(subject.name->api, categories);
  });
}

}  // namespace

void find_devices(Trace& trace, EventTables& tables) {
  const bool is_xpu = has_subject(trace, {"xpu_runtime", "xpu_driver"});
  const bool has_made_up_pids = has_subject(trace, {"cpu_op"});
  GaudiEngines engines(trace, tables);
  for (Lane& lane : trace.lanes) {
    if (engines.has(lane)) {
      engines.take(lane);
    } else if (is_on_device(lane.role)) {
      lane.family = has_category(trace, lane, "mtia") ? "MTIA" : is_xpu ? "XPU" : "GPU";
    } else if (has_made_up_pids && lane.role == Role::kThread && !lane.rows.empty()) {
      lane.is_adopted |= std::ranges::all_of(lane.rows, [&](const Row& row) {
        return is_one_of(trace.name_of(row).api, {"hpu_op", "overhead"});
      });
    }
  }
}

std::map<std::string_view, uint64_t> count_doubtful_calls(Trace& trace) {
  // Elsewhere, as in Chromium's traces, such words name the host's code.
  const bool is_kineto = has_subject(trace, {"cpu_op", "Operator"});
  enum Doubt : uint8_t { kNever, kIfOnStream, kAlways };
  std::vector<Doubt> doubts;
  doubts.reserve(trace.subjects.size());
  for (const Subject& subject : trace.subjects) {
    const std::string_view api = subject.name->api;
    const bool is_hosts =
        is_runtime(api) || is_one_of(api, {"cpu_op", "user", "python_function", "overhead"});
    const bool sounds_like_it =
        holds(api, {"kernel", "Kernel", "device", "memcpy", "memset", "gpu", "GPU", "npu_", "hpu",
                    "xpu", "tpu_", "mlu", "mtia", "musa", "cuda"});
    doubts.push_back(is_hosts ? kNever : is_kineto && sounds_like_it ? kAlways : kIfOnStream);
  }
  const uint32_t stream = trace.texts.id("stream");
  std::map<std::string_view, uint64_t> counts;
  for (const Lane& lane : trace.lanes) {
    for (const Row& row : lane.rows) {
      const Doubt doubt =
          lane.role == Role::kThread && row.shape == Shape::kSlice ? doubts[row.subject] : kNever;
      const auto number = doubt == kIfOnStream ? trace.find_attribute(row, stream) : std::nullopt;
      if (doubt == kAlways ||
          (number && number->type == Attribute::kNumber && number->value >= 0)) {
        ++counts[trace.name_of(row).api];
      }
    }
  }
  return counts;
}

}  // namespace shim::chrome
