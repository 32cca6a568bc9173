#include "tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace recipe_dumper {
namespace {

template <class Named>
std::string names_of(const gaudi::Indexes& indexes, const std::vector<Named>& all) {
  std::string names;
  for (const uint32_t index : indexes) {
    names += (names.empty() ? "" : ", ") + printable(all[index].name);
  }
  return names;
}

std::string waits_of(const gaudi::Step& step) {
  std::vector<std::string> parts;
  for (const auto& [reason, steps] : {std::pair("data", &step.data_sources),
                                      {"order", &step.ordered_after},
                                      {"memory", &step.memory_sources}}) {
    if (!steps->empty()) {
      parts.push_back(fmt::format("{} {}", reason, fmt::join(*steps, ",")));
    }
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

Row command_row(const gaudi::Recipe& recipe, const gaudi::Command& command) {
  const gaudi::Step& step = recipe.steps[command.step];
  switch (command.kind) {
    case gaudi::Command::Kind::kWait:
      return {"wait", fmt::format("sync {} >= {}", command.step, step.busy.size()), "", ""};
    case gaudi::Command::Kind::kSignal:
      return {"signal", fmt::format("sync {} += 1", command.step), "", ""};
    default:
      return {"execute",
              fmt::format("node {} {}, part {} of {}", command.step, printable(step.name),
                          command.part + 1, step.busy.size()),
              microseconds(step.busy[command.part].start_ns),
              microseconds(step.busy[command.part].end_ns)};
  }
}

}  // namespace

std::string microseconds(int64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

std::string summary_of(const gaudi::Recipe& recipe) {
  return fmt::format(
      "Recipe {}, simulated for {}: {} nodes from the graph's {}, {} us on an idle device, "
      "{} bytes of SRAM and {} of workspace.",
      recipe.id, printable(recipe.chip->name), recipe.steps.size(), recipe.graph.nodes.size(),
      microseconds(recipe.duration_ns), recipe.sram_bytes, recipe.workspace_bytes);
}

Table node_table(const gaudi::Recipe& recipe) {
  Table table{"Nodes",
              {"id", "name", "operation", "unit", "engines", "start us", "end us", "waits for",
               "inputs", "outputs", "fused from"},
              {}};
  for (const gaudi::Step& step : recipe.steps) {
    table.rows.push_back(
        {std::to_string(table.rows.size()), printable(step.name), printable(step.operation),
         name_of(step.work.unit), std::to_string(step.busy.size()), microseconds(step.start_ns),
         microseconds(step.end_ns), waits_of(step), names_of(step.inputs, recipe.graph.tensors),
         names_of(step.outputs, recipe.graph.tensors),
         step.nodes.size() > 1 ? names_of(step.nodes, recipe.graph.nodes) : ""});
  }
  return table;
}

Table tensor_table(const gaudi::Recipe& recipe) {
  Table table{
      "Tensors", {"name", "shape", "type", "bytes", "memory", "offset", "section", "view of"}, {}};
  for (uint32_t index = 0; index < recipe.graph.tensors.size(); ++index) {
    const gaudi::Tensor& tensor = recipe.graph.tensors[index];
    const gaudi::Placement& placement = recipe.placements[index];
    const uint32_t storage = recipe.storage[index];
    table.rows.push_back({printable(tensor.name), tensor.shape(), tensor.type_name(),
                          std::to_string(tensor.bytes()), placement.memory_name(),
                          placement.has_offset() ? fmt::format("{:#x}", placement.offset) : "",
                          tensor.section != gaudi::kNoIndex
                              ? fmt::format("{} + {:#x}", tensor.section, tensor.section_offset)
                              : "",
                          storage != index ? printable(recipe.graph.tensors[storage].name) : ""});
  }
  return table;
}

std::vector<Table> command_tables(const gaudi::Recipe& recipe) {
  std::vector<Table> tables;
  for (const gaudi::CommandBuffer& buffer : command_buffers(recipe)) {
    tables.push_back({"Command buffer of " + printable(buffer.engine->lane),
                      {"command", "operands", "start us", "end us"},
                      {}});
    for (const gaudi::Command& command : buffer.commands) {
      tables.back().rows.push_back(command_row(recipe, command));
    }
  }
  return tables;
}

}  // namespace recipe_dumper
