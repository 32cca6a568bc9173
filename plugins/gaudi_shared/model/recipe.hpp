// A graph compiled for one chip: its steps, where its tensors live, and its schedule.
#pragma once

#include "model/device.hpp"
#include "model/graph.hpp"

namespace gaudi {

struct Placement {
  enum class Memory : uint8_t {
    kUser,      // DRAM, at an address that each launch gives
    kConstant,  // DRAM, with the recipe
    kSram,
    kWorkspace,  // DRAM
    kRegisters   // within a fused step
  };

  const char* memory_name() const;
  bool has_offset() const { return memory == Memory::kSram || memory == Memory::kWorkspace; }

  Memory memory = Memory::kRegisters;
  uint64_t offset = 0;
};

// One node, or several that were fused.
struct Step {
  std::string name;
  std::string operation;
  const char* data_type = "";
  Indexes nodes;
  Indexes inputs;  // tensors
  Indexes outputs;
  Work work;

  // Earlier steps that it waits for.
  Indexes data_sources;
  Indexes ordered_after;   // by synNodeDependencySet
  Indexes memory_sources;  // the last users of the memory that its outputs take over

  // On an idle device, from the recipe's start.
  int64_t start_ns = 0;
  int64_t end_ns = 0;
  std::vector<Busy> busy;

  // All three kinds, each step once.
  Indexes waits() const;
};

// What each launch needs of a step, apart from the rest so that a large recipe's stays in the
// cache.
struct Cue {
  Load load;
  uint32_t waits_end;  // in Recipe::waits, where its own follow those of the step before
  bool meets_ranks;
};

struct Recipe {
  // Throws std::invalid_argument if the graph has a cycle.
  Recipe(Graph source, const Chip& target, uint32_t number);

  Graph graph;
  const Chip* chip;
  uint32_t id;
  std::vector<Step> steps;            // in the order in which they are issued
  std::vector<Placement> placements;  // by tensor
  Indexes storage;                    // by tensor: itself, or the tensor that it is a view of
  uint64_t sram_bytes = 0;
  uint64_t workspace_bytes = 0;
  int64_t duration_ns = 0;

  std::vector<Cue> cues;  // by step
  std::vector<Busy> parts;
  Indexes waits;
};

struct Command {
  enum class Kind : uint8_t {
    kWait,     // until every engine of the step has signalled its sync object
    kExecute,  // the engine's part of the step
    kSignal
  };

  Kind kind;
  uint32_t step;
  uint32_t part;  // an index into the step's `busy`
};

struct CommandBuffer {
  const Engine* engine = nullptr;
  std::vector<Command> commands;
};

// For each engine that has any work. A sync object has the number of its step.
std::vector<CommandBuffer> command_buffers(const Recipe& recipe);

}  // namespace gaudi
