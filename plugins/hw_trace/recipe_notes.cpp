#include "recipe_notes.hpp"

#include <shim/workload.h>

#include <algorithm>
#include <shim/support/rounding.hpp>

namespace hw_trace {
namespace {

using gaudi::Indexes;

// The node's id, its operation and its data type.
constexpr size_t kOnEverySpan = 3;

// Lists are written as "[a, b]".
class ListMaker {
 public:
  template <class Describe>
  std::string_view operator()(const Indexes& indexes, Describe describe) {
    text_.assign(1, '[');
    for (const uint32_t& index : indexes) {
      if (&index != indexes.data()) {
        text_ += ", ";
      }
      text_ += describe(index);
    }
    return text_ += ']';
  }

 private:
  std::string text_;
};

struct TensorKeys {
  const char* names;
  const char* shapes;
  const char* types;
  const char* places;
  const char* ideal_ns;
};

void describe_tensors(Pen& pen, const gaudi::Recipe& recipe, const Indexes& tensors,
                      const TensorKeys& keys, ListMaker& list_of, Attributes& attributes) {
  const std::vector<gaudi::Tensor>& all = recipe.graph.tensors;
  const auto is_in_sram = [&recipe](uint32_t tensor) {
    return recipe.placements[tensor].memory == gaudi::Placement::Memory::kSram;
  };
  const auto add = [&](const char* key, auto describe) {
    attributes.push_back(pen.attribute(key, list_of(tensors, describe)));
  };
  add(keys.names, [&](uint32_t tensor) { return std::string_view(all[tensor].name); });
  add(keys.shapes, [&](uint32_t tensor) { return all[tensor].shape(); });
  add(keys.types, [&](uint32_t tensor) { return all[tensor].type_name(); });
  add(keys.places, [&](uint32_t tensor) { return is_in_sram(tensor) ? "SRAM" : "DRAM"; });
  double sram_ns = 0;
  double dram_ns = 0;
  for (const uint32_t tensor : tensors) {
    (is_in_sram(tensor) ? sram_ns : dram_ns) +=
        static_cast<double>(all[tensor].bytes()) /
        (is_in_sram(tensor) ? recipe.chip->sram_gb_s : recipe.chip->dram_gb_s);
  }
  attributes.push_back(
      pen.attribute(keys.ideal_ns, shim::nearest_integer(std::max(sram_ns, dram_ns))));
}

void describe_cost(Pen& pen, const gaudi::Work& work, const gaudi::Chip& chip,
                   Attributes& attributes) {
  const double memory_ns =
      std::max(static_cast<double>(work.dram_read_bytes + work.dram_write_bytes) / chip.dram_gb_s,
               static_cast<double>(work.sram_bytes) / chip.sram_gb_s);
  attributes.insert(attributes.end(),
                    {pen.attribute(SHIM_KEY_IDEAL_COMPUTE_NS, work.ideal_compute_ns),
                     pen.attribute(SHIM_KEY_IDEAL_MEMORY_NS, shim::nearest_integer(memory_ns)),
                     pen.attribute(SHIM_KEY_MOVED_BYTES,
                                   static_cast<int64_t>(work.input_bytes + work.output_bytes))});
  if (work.flops > 0) {
    attributes.push_back(pen.attribute(SHIM_KEY_FLOPS, shim::nearest_integer(work.flops)));
  }
}

void describe_step(Pen& pen, const gaudi::Recipe& recipe, const gaudi::Step& step, bool with_fusion,
                   ListMaker& list_of, Attributes& attributes) {
  describe_cost(pen, step.work, *recipe.chip, attributes);
  describe_tensors(pen, recipe, step.inputs,
                   {SHIM_KEY_INPUT_TENSORS, SHIM_KEY_INPUT_SHAPES, SHIM_KEY_INPUT_TYPES,
                    SHIM_KEY_INPUT_PLACES, SHIM_KEY_IDEAL_INPUT_NS},
                   list_of, attributes);
  describe_tensors(pen, recipe, step.outputs,
                   {SHIM_KEY_OUTPUT_TENSORS, SHIM_KEY_OUTPUT_SHAPES, SHIM_KEY_OUTPUT_TYPES,
                    SHIM_KEY_OUTPUT_PLACES, SHIM_KEY_IDEAL_OUTPUT_NS},
                   list_of, attributes);
  if (with_fusion && step.nodes.size() > 1) {
    const std::vector<gaudi::Node>& nodes = recipe.graph.nodes;
    attributes.push_back(
        pen.attribute(SHIM_KEY_FUSED_NODES,
                      list_of(step.nodes, [&](uint32_t node) { return nodes[node].name; })));
    attributes.push_back(
        pen.attribute(SHIM_KEY_FUSED_OPERATIONS,
                      list_of(step.nodes, [&](uint32_t node) { return nodes[node].guid; })));
  }
}

}  // namespace

RecipeNotes::RecipeNotes(Pen& pen, std::shared_ptr<const gaudi::Recipe> source, const void* handle,
                         const Extras& extras)
    : recipe(std::move(source)),
      shown(extras),
      of_recipe{pen.attribute(SHIM_KEY_RECIPE_ID, recipe->id),
                pen.attribute(SHIM_KEY_RECIPE_NAME, recipe->graph.name),
                pen.handle_attribute(SHIM_KEY_RECIPE_HANDLE, handle)} {
  constexpr size_t kUsualAttributes = 17;
  steps.reserve(recipe->steps.size());
  of_steps.reserve(recipe->steps.size() * kUsualAttributes);
  ListMaker list_of;
  pen.define_each(recipe->steps.size(), [&](uint32_t id) {
    const gaudi::Step& step = recipe->steps[id];
    for (const uint32_t earlier : step.data_sources) {
      steps[earlier].starts_flow |= extras.data_flow;
    }
    for (const uint32_t earlier : step.memory_sources) {
      steps[earlier].starts_flow |= extras.memory_reuse;
    }
    steps.push_back({.name = pen.text(step.name),
                     .first_attribute = static_cast<uint32_t>(of_steps.size()),
                     .kind = kind_of(step.work.unit)});
    of_steps.insert(of_steps.end(), {pen.attribute(SHIM_KEY_NODE_ID, id),
                                     pen.attribute(SHIM_KEY_OPERATION, step.operation),
                                     pen.attribute(SHIM_KEY_DATA_TYPE, step.data_type)});
    describe_step(pen, *recipe, step, extras.fuser_metadata, list_of, of_steps);
  });
}

std::span<const Attribute> RecipeNotes::attributes_of(uint32_t step, bool is_first) const {
  const size_t first = steps[step].first_attribute;
  const size_t end = step + 1 < steps.size() ? steps[step + 1].first_attribute : of_steps.size();
  return std::span(of_steps).subspan(first, is_first ? end - first : kOnEverySpan);
}

void RecipeNotes::share(Pen& pen, const Attributes& of_launch) {
  shared_launch = of_launch;
  Attributes all = of_launch;
  const auto set_of = [&](uint32_t step, bool is_first) {
    const std::span own = attributes_of(step, is_first);
    all.resize(of_launch.size());
    all.insert(all.end(), own.begin(), own.end());
    return pen.share(all);
  };
  pen.define_each(steps.size(), [&](uint32_t step) {
    steps[step].first_span_set = set_of(step, true);
    steps[step].other_spans_set = recipe->cues[step].load.part_count > 1 ? set_of(step, false) : 0;
  });
}

shim_kind kind_of(gaudi::Unit unit) {
  if (unit == gaudi::Unit::kMme || unit == gaudi::Unit::kTpc) {
    return SHIM_KIND_COMPUTE;
  }
  return unit == gaudi::Unit::kNic ? SHIM_KIND_COMMUNICATION : SHIM_KIND_COPY;
}

}  // namespace hw_trace
