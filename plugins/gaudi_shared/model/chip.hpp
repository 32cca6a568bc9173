// A chip's engines and limits, from its description file. A GB/s is a byte each nanosecond.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace gaudi {

enum class Unit : uint8_t { kMme, kTpc, kDma, kHostDma, kNic, kNone };

const char* name_of(Unit unit);

struct Engine {
  Unit unit;
  std::string lane;
  std::string switch_path;  // within the chip's part of HwTrace's archProfileUnits
};

// The engines of one unit, which are neighbours in Chip::engines.
struct EngineGroup {
  uint32_t first = 0;
  uint32_t count = 0;
  int64_t start_ns = 0;  // what an engine takes before any work
};

enum class Measure : uint8_t {
  kDram,
  kDramRead,
  kDramWrite,
  kSram,
  kPcie,
  kMmeInput,
  kMmeOutput,
  kPages,
  kSubmissions,
  kTracing
};

// A unit that watches the others.
struct Monitor {
  Measure measure;
  double scale;  // the share of the traffic that it sees
  std::string lane;
  std::string switch_path;
};

struct Chip {
  // `file`, unless it is empty, is laid over the built-in description of `arch`. Throws
  // std::runtime_error with the file, the place and the cause.
  static Chip load(const std::string& arch, const std::string& file = "");

  const EngineGroup& group(Unit unit) const { return groups.at(static_cast<size_t>(unit)); }

  std::string arch;
  std::string name;
  std::vector<Engine> engines;
  std::array<EngineGroup, static_cast<size_t>(Unit::kNone) + 1> groups;
  std::vector<Monitor> monitors;

  double dram_gb_s = 0;
  double sram_gb_s = 0;
  double pcie_gb_s = 0;  // in each direction
  double dma_gb_s = 0;   // copied by all internal engines together
  double nic_gb_s = 0;   // sent by all ports together
  uint64_t sram_bytes = 0;

  int64_t submit_ns = 0;   // from a host call's return to its work
  int64_t sync_ns = 0;     // from the end of work to work that waits for it
  int64_t stagger_ns = 0;  // between the starts of a node's engines, and between an engine's nodes

  double mme_bf16_tflops = 0;
  double mme_f32_tflops = 0;
  double mme_efficiency = 0;
  uint64_t mme_tile = 0;
  double tpc_bf16_tflops = 0;
  uint64_t tpc_vector_bytes = 0;
  uint64_t tpc_least_vectors = 0;  // the least that is worth another engine
  uint64_t dma_least_bytes = 0;
};

// The chips that a plugin's settings choose, loaded when they are first needed.
class Chips {
 public:
  // `arch` may be "auto".
  Chips(std::string arch, std::string file) : arch_(std::move(arch)), file_(std::move(file)) {}

  const Chip& for_device_type(int syn_device_type);

  // Abandons the loaded ones, which another thread may have been adding to.
  void restart_after_fork() { std::construct_at(&loaded_); }

 private:
  std::string arch_;
  std::string file_;
  std::map<std::string, Chip> loaded_;
};

std::string_view built_in_description(std::string_view arch);

}  // namespace gaudi
