#include "model/recipe_json.hpp"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <charconv>
#include <shim/support/text.hpp>
#include <utility>

namespace gaudi {
namespace {

// It lays the text out itself, since the program waits and RapidJSON's PrettyWriter takes as long
// as compiling the graph does.
class RecipeWriter {
 public:
  explicit RecipeWriter(const Recipe& recipe) : recipe_(recipe), graph_(recipe.graph) {}

  std::string write(bool with_command_buffers) {
    constexpr size_t kUsualBytesOfNode = 700;
    text_.reserve(graph_.nodes.size() * kUsualBytesOfNode);
    open('{');
    put("name", graph_.name);
    put("id", recipe_.id);
    put("chip", recipe_.chip->name);
    begin("simulated");
    add("true");
    put("duration_ns", recipe_.duration_ns);
    put("sram_bytes", recipe_.sram_bytes);
    put("workspace_bytes", recipe_.workspace_bytes);
    list("tensors", graph_.tensors.size(), [this](size_t index) { write_tensor(index); });
    list("graph_nodes", graph_.nodes.size(), [this](size_t index) { write_node(index); });
    list("nodes", recipe_.steps.size(), [this](size_t index) { write_step(index); });
    if (with_command_buffers) {
      write_command_buffers();
    }
    close('}');
    text_.resize(size_);
    return std::move(text_);
  }

 private:
  // Returns room for that many bytes, of which `size_` does not count any yet.
  char* room_for(size_t bytes) {
    constexpr size_t kStepBytes = 16 << 10;
    if (text_.size() - size_ < bytes) {
      text_.resize(size_ + bytes + kStepBytes);
    }
    return &text_[size_];
  }

  void add(std::string_view piece) { size_ += piece.copy(room_for(piece.size()), piece.size()); }

  void add(std::integral auto number) {
    constexpr size_t kMostDigits = 20;
    char* const first = room_for(kMostDigits);
    size_ += static_cast<size_t>(
        std::to_chars(first, first + kMostDigits, static_cast<int64_t>(number)).ptr - first);
  }

  void new_line(bool with_comma) {
    constexpr std::string_view kStart = ",\n      ";  // as deep as a recipe's text goes
    kStart.substr(with_comma ? 0 : 1).copy(room_for(kStart.size()), kStart.size() - 1);
    size_ += (with_comma ? 2 : 1) + depth_;
  }

  [[gnu::always_inline]] void begin(std::string_view key) {
    new_line(!std::exchange(is_empty_, false));
    char* const first = room_for(key.size() + 4);
    *first = '"';
    std::string_view("\": ").copy(first + 1 + key.copy(first + 1, key.size()), 3);
    size_ += key.size() + 4;
  }

  void open(char bracket) {
    add({&bracket, 1});
    ++depth_;
    is_empty_ = true;
  }

  void close(char bracket) {
    --depth_;
    if (!std::exchange(is_empty_, false)) {
      new_line(false);
    }
    add({&bracket, 1});
  }

  void put(std::string_view key, std::string_view text) {
    begin(key);
    const auto is_plain = [](char letter) {
      return letter >= ' ' && letter <= '~' && letter != '"' && letter != '\\';
    };
    if (std::ranges::all_of(text, is_plain)) {
      add("\"");
      add(text);
      add("\"");
      return;
    }
    rapidjson::StringBuffer quoted;
    rapidjson::Writer<rapidjson::StringBuffer>(quoted).String(shim::valid_utf8(text).c_str());
    add(quoted.GetString());
  }

  void put(std::string_view key, std::integral auto number) {
    begin(key);
    add(number);
  }

  void put(std::string_view key, const Indexes& numbers) {
    begin(key);
    add("[");
    for (const uint32_t& number : numbers) {
      if (&number != numbers.data()) {
        add(", ");
      }
      add(number);
    }
    add("]");
  }

  template <class Fill>
  void list(std::string_view key, size_t count, Fill fill) {
    begin(key);
    open('[');
    for (size_t index = 0; index < count; ++index) {
      new_line(index != 0);
      open('{');
      fill(index);
      close('}');
    }
    close(']');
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
  std::string text_;
  size_t size_ = 0;
  size_t depth_ = 0;
  bool is_empty_ = true;  // the innermost object or list
};

}  // namespace

std::string recipe_json(const Recipe& recipe, bool with_command_buffers) {
  return RecipeWriter(recipe).write(with_command_buffers);
}

}  // namespace gaudi
