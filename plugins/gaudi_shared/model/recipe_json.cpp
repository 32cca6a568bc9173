#include "model/recipe_json.hpp"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <shim/support/text.hpp>

namespace gaudi {
namespace {

class RecipeWriter {
 public:
  explicit RecipeWriter(const Recipe& recipe) : recipe_(recipe), graph_(recipe.graph) {
    writer_.SetIndent(' ', 1);
  }

  std::string write(bool with_command_buffers) {
    writer_.StartObject();
    put("name", graph_.name);
    put("id", recipe_.id);
    put("chip", recipe_.chip->name);
    writer_.Key("simulated");
    writer_.Bool(true);
    put("duration_ns", recipe_.duration_ns);
    put("sram_bytes", recipe_.sram_bytes);
    put("workspace_bytes", recipe_.workspace_bytes);
    list("tensors", graph_.tensors.size(), [this](size_t index) { write_tensor(index); });
    list("graph_nodes", graph_.nodes.size(), [this](size_t index) { write_node(index); });
    list("nodes", recipe_.steps.size(), [this](size_t index) { write_step(index); });
    if (with_command_buffers) {
      write_command_buffers();
    }
    writer_.EndObject();
    return buffer_.GetString();
  }

 private:
  void put(const char* key, const std::string& text) {
    writer_.Key(key);
    writer_.String(shim::valid_utf8(text).c_str());
  }

  void put(const char* key, std::integral auto number) {
    writer_.Key(key);
    writer_.Int64(static_cast<int64_t>(number));
  }

  void put(const char* key, const Indexes& numbers) {
    writer_.Key(key);
    writer_.StartArray();
    writer_.SetFormatOptions(rapidjson::kFormatSingleLineArray);
    for (const uint32_t number : numbers) {
      writer_.Uint(number);
    }
    writer_.EndArray();
    writer_.SetFormatOptions(rapidjson::kFormatDefault);
  }

  template <class Fill>
  void list(const char* key, size_t count, Fill fill) {
    writer_.Key(key);
    writer_.StartArray();
    for (size_t index = 0; index < count; ++index) {
      writer_.StartObject();
      fill(index);
      writer_.EndObject();
    }
    writer_.EndArray();
  }

  void write_tensor(size_t index) {
    const Tensor& tensor = graph_.tensors[index];
    const Placement& placement = recipe_.placements[index];
    put("id", index);
    put("name", tensor.name);
    put("sizes", tensor.sizes);
    put("dtype", tensor.type_name());
    put("bytes", tensor.bytes());
    put("memory", placement.memory_name());
    if (placement.has_offset()) {
      put("offset", placement.offset);
    }
    if (tensor.section != kNoIndex) {
      put("section", tensor.section);
      put("section_offset", tensor.section_offset);
    }
    if (recipe_.storage[index] != index) {
      put("view_of", recipe_.storage[index]);
    }
  }

  void write_node(size_t index) {
    const Node& node = graph_.nodes[index];
    put("id", index);
    put("name", node.name);
    put("guid", node.guid);
    put("inputs", node.inputs);
    put("outputs", node.outputs);
  }

  void write_step(size_t index) {
    const Step& step = recipe_.steps[index];
    put("id", index);
    put("name", step.name);
    put("op", step.operation);
    put("dtype", step.data_type);
    put("unit", name_of(step.work.unit));
    put("graph_nodes", step.nodes);
    put("inputs", step.inputs);
    put("outputs", step.outputs);
    put("waits_for_data", step.data_sources);
    put("waits_for_order", step.ordered_after);
    put("waits_for_memory", step.memory_sources);
    put("engines", step.busy.size());
    put("start_ns", step.start_ns);
    put("end_ns", step.end_ns);
  }

  void write_command(const Command& command) {
    const Step& step = recipe_.steps[command.step];
    if (command.kind == Command::Kind::kExecute) {
      put("command", "execute");
      put("node", command.step);
      put("start_ns", step.busy[command.part].start_ns);
      put("end_ns", step.busy[command.part].end_ns);
      return;
    }
    put("command", command.kind == Command::Kind::kWait ? "wait" : "signal");
    put("sync", command.step);
    if (command.kind == Command::Kind::kWait) {
      put("count", step.busy.size());
    }
  }

  void write_command_buffers() {
    const std::vector<CommandBuffer> buffers = command_buffers(recipe_);
    list("command_buffers", buffers.size(), [&](size_t index) {
      const CommandBuffer& buffer = buffers[index];
      put("engine", buffer.engine->lane);
      put("unit", name_of(buffer.engine->unit));
      list("commands", buffer.commands.size(),
           [&](size_t place) { write_command(buffer.commands[place]); });
    });
  }

  const Recipe& recipe_;
  const Graph& graph_;
  rapidjson::StringBuffer buffer_;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer_{buffer_};
};

}  // namespace

std::string recipe_json(const Recipe& recipe, bool with_command_buffers) {
  return RecipeWriter(recipe).write(with_command_buffers);
}

}  // namespace gaudi
