#include "model/chip.hpp"

#include <synapse_common_types.h>

#include <boost/algorithm/string/replace.hpp>
#include <set>
#include <stdexcept>

#include "model/description.hpp"

namespace gaudi {
namespace {

constexpr uint32_t kMostEngines = 256;
constexpr uint32_t kLongestLatencyNs = 1'000'000;
constexpr double kLeastRate = 0.001;
constexpr double kMostRate = 1e6;

// The lane and switch of each of an entry's units, with the entry's placeholders filled in.
std::vector<std::pair<std::string, std::string>> names_of(Description& description,
                                                          const std::string& entry,
                                                          uint32_t least_count) {
  const auto optional = [&](const char* key, uint32_t least, uint32_t otherwise) {
    return description.has(entry + key) ? description.whole_number(entry + key, least, kMostEngines)
                                        : otherwise;
  };
  const uint32_t count = optional("/count", least_count, least_count);
  const uint32_t first = optional("/first", 0, 0);
  const uint32_t per_die = optional("/per_die", 1, count);
  const uint32_t die_step = optional("/die_step", 1, 1);
  std::vector<std::pair<std::string, std::string>> names;
  for (uint32_t n = 0; n < count; ++n) {
    const auto fill = [&](std::string text) {
      for (const auto& [placeholder, value] :
           {std::pair<std::string_view, uint32_t>{"{n}", first + n},
            {"{die}", n / per_die * die_step},
            {"{index}", n % per_die},
            {"{pair}", n % per_die / 2}}) {
        boost::replace_all(text, placeholder, std::to_string(value));
      }
      return text;
    };
    names.emplace_back(fill(description.text(entry + "/lane")),
                       fill(description.text(entry + "/switch")));
  }
  return names;
}

void add_engines(Description& description, const std::string& entry, Unit unit, Chip& chip) {
  const auto names = names_of(description, entry, unit == Unit::kHostDma ? 2 : 1);
  chip.groups.at(static_cast<size_t>(unit)) = {
      static_cast<uint32_t>(chip.engines.size()), static_cast<uint32_t>(names.size()),
      description.whole_number(entry + "/start_ns", 1, kLongestLatencyNs)};
  for (const auto& [lane, switch_path] : names) {
    chip.engines.push_back({unit, lane, switch_path});
  }
}

void add_monitors(Description& description, const std::string& entry, Chip& chip) {
  const auto measure = static_cast<Measure>(description.choice(
      entry + "/measures", {"dram", "dram_read", "dram_write", "sram", "pcie", "mme_input",
                            "mme_output", "pages", "submissions", "tracing"}));
  const auto names = names_of(description, entry, 1);
  const double scale = description.has(entry + "/scale")
                           ? description.number(entry + "/scale", 0, kMostRate)
                           : 1 / static_cast<double>(names.size());
  for (const auto& [lane, switch_path] : names) {
    chip.monitors.push_back({measure, scale, lane, switch_path});
  }
}

void read_limits(Description& description, Chip& chip) {
  const auto rate = [&](const char* path) {
    return description.number(path, kLeastRate, kMostRate);
  };
  chip.dram_gb_s = rate("/memory/dram_gb_s");
  chip.sram_gb_s = rate("/memory/sram_gb_s");
  chip.pcie_gb_s = rate("/memory/pcie_gb_s");
  chip.sram_bytes = uint64_t{description.whole_number("/memory/sram_mib", 0, 1 << 20)} << 20;
  chip.submit_ns = description.whole_number("/latency/submit_ns", 100, kLongestLatencyNs);
  chip.sync_ns = description.whole_number("/latency/sync_ns", 0, kLongestLatencyNs);
  chip.stagger_ns = description.whole_number("/latency/stagger_ns", 0, kLongestLatencyNs);
  chip.mme_bf16_tflops = rate("/mme/bf16_tflops");
  chip.mme_f32_tflops = rate("/mme/f32_tflops");
  chip.mme_efficiency = description.number("/mme/efficiency", 0.01, 1);
  chip.mme_tile = description.whole_number("/mme/tile", 2, 4096);
  chip.tpc_bf16_tflops = rate("/tpc/bf16_tflops");
  chip.tpc_vector_bytes = description.whole_number("/tpc/vector_bytes", 4, 1 << 16);
  chip.tpc_least_vectors = description.whole_number("/tpc/least_vectors", 1, 1 << 20);
  chip.dma_gb_s = rate("/dma/gb_s");
  chip.dma_least_bytes = description.whole_number("/dma/least_bytes", 1, 1 << 30);
  chip.nic_gb_s = rate("/nic/gb_s");
}

}  // namespace

const char* name_of(Unit unit) {
  constexpr std::array kNames{"MME", "TPC", "DMA", "DMA", "NIC", "none"};
  return kNames.at(static_cast<size_t>(unit));
}

Chip Chip::load(const std::string& arch, const std::string& file) {
  Description description(built_in_description(arch), file);
  Chip chip;
  chip.arch = arch;
  chip.name = (file.empty() || description.is_changed("/name") ? "" : "modified ") +
              description.text("/name");
  read_limits(description, chip);
  add_engines(description, "/mme", Unit::kMme, chip);
  add_engines(description, "/tpc", Unit::kTpc, chip);
  add_engines(description, "/host_dma", Unit::kHostDma, chip);
  add_engines(description, "/dma", Unit::kDma, chip);
  add_engines(description, "/nic", Unit::kNic, chip);
  constexpr size_t kMostMonitors = 64;
  for (size_t index = 0; index < description.list_length("/monitors", kMostMonitors); ++index) {
    add_monitors(description, "/monitors/" + std::to_string(index), chip);
  }
  description.refuse_unread_keys();
  std::set<std::string> lanes;
  for (const Engine& engine : chip.engines) {
    if (!lanes.insert(engine.lane).second) {
      throw std::runtime_error(file + ": two engines have the lane '" + engine.lane + "'");
    }
  }
  return chip;
}

const Chip& Chips::for_device_type(int syn_device_type) {
  const char* own_arch = syn_device_type == synDeviceGaudi ? "gaudi" : "gaudi2";
  const std::string arch = arch_ == "auto" ? own_arch : arch_;
  const auto known = loaded_.find(arch);
  return (known != loaded_.end() ? known : loaded_.emplace(arch, Chip::load(arch, file_)).first)
      ->second;
}

}  // namespace gaudi
