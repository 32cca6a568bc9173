#include "drawings.hpp"

#include <fmt/format.h>

#include "layout.hpp"
#include "tables.hpp"

namespace recipe_dumper {
namespace {

struct Box {
  std::string style;
  std::string link;
  std::string name;
  std::string detail;
};

std::string shortened(const std::string& text) {
  constexpr size_t kMostLetters = 24;
  const std::string kept = fmt::format("{:.{}}", text, kMostLetters);
  return escaped(kept.size() < text.size() ? kept + "…" : text);
}

// The boxes are the steps, and then the tensors that the program gives or gets.
class GraphDrawing {
 public:
  explicit GraphDrawing(const gaudi::Recipe& recipe) : recipe_(recipe) {
    for (const gaudi::Step& step : recipe.steps) {
      const bool is_fused = step.nodes.size() > 1;
      boxes_.push_back(
          {name_of(step.work.unit), fmt::format("node{}", boxes_.size()), printable(step.name),
           fmt::format("{} us, {}", microseconds(step.end_ns - step.start_ns),
                       is_fused
                           ? fmt::format("{} fused", step.nodes.size())
                           : printable(step.operation.substr(0, step.operation.find("_fwd"))))});
    }
    std::vector<bool> is_written(recipe.graph.tensors.size());
    for (uint32_t index = 0; index < recipe.steps.size(); ++index) {
      connect(index, is_written);
    }
  }

  std::string draw() const {
    const Layout layout = lay_out(boxes_.size(), edges_);
    std::string svg = fmt::format(
        "<svg width={:.0f} height={:.0f} role=img aria-label='The graph'><marker id=tip viewBox='0 "
        "0 8 8' "
        "refX=8 refY=4 markerWidth=7 markerHeight=7 orient=auto><path d='M0 0L8 4L0 "
        "8z'/></marker>\n",
        layout.width, layout.height);
    for (size_t edge = 0; edge < edges_.size(); ++edge) {
      svg += fmt::format("<path {}marker-end='url(#tip)' d='{}'/>\n",
                         is_order_[edge] ? "class=order " : "", path_through(layout.routes[edge]));
    }
    for (size_t index = 0; index < boxes_.size(); ++index) {
      const Box& box = boxes_[index];
      svg += fmt::format(
          "<a class=box href=#{} transform='translate({:.0f} {:.0f})'><title>{}: {}</title>"
          "<rect class={} x={} y={} width={} height={} rx=5 /><text y=-3>{}</text><text "
          "y=11>{}</text></a>\n",
          box.link, layout.centres[index].x, layout.centres[index].y, escaped(box.name),
          escaped(box.detail), box.style, -kBoxWidth / 2, -kBoxHeight / 2, kBoxWidth, kBoxHeight,
          shortened(box.name), shortened(box.detail));
    }
    return svg + "</svg>";
  }

 private:
  static std::string path_through(const std::vector<Point>& route) {
    std::string path = fmt::format("M{:.0f} {:.0f}", route[0].x, route[0].y);
    for (size_t index = 1; index < route.size(); ++index) {
      const auto [from, to] = std::pair(route[index - 1], route[index]);
      path += fmt::format("C{0:.0f} {1:.0f} {2:.0f} {1:.0f} {2:.0f} {3:.0f}", from.x,
                          (from.y + to.y) / 2, to.x, to.y);
    }
    return path;
  }

  uint32_t tensor_box(uint32_t index) {
    const auto [known, is_new] = tensor_boxes_.try_emplace(index, boxes_.size());
    if (is_new) {
      const gaudi::Tensor& tensor = recipe_.graph.tensors[index];
      boxes_.push_back({"tensor", fmt::format("tensor{}", index), printable(tensor.name),
                        tensor.shape() + " " + tensor.type_name()});
    }
    return known->second;
  }

  void add_edge(uint32_t from, uint32_t to, bool is_order) {
    edges_.push_back({from, to});
    is_order_.push_back(is_order);
  }

  void connect(uint32_t index, std::vector<bool>& is_written) {
    const gaudi::Step& step = recipe_.steps[index];
    for (const uint32_t source : step.data_sources) {
      add_edge(source, index, false);
    }
    for (const uint32_t source : step.ordered_after) {
      add_edge(source, index, true);
    }
    for (const uint32_t input : step.inputs) {
      if (!is_written[recipe_.storage[input]]) {
        add_edge(tensor_box(recipe_.storage[input]), index, false);
      }
    }
    for (const uint32_t output : step.outputs) {
      is_written[output] = true;
      if (recipe_.graph.tensors[output].life == gaudi::Tensor::Life::kPersistent) {
        tensor_boxes_.erase(output);  // one that is changed in place is drawn twice
        add_edge(index, tensor_box(output), false);
      }
    }
  }

  const gaudi::Recipe& recipe_;
  std::vector<Box> boxes_;
  std::map<uint32_t, uint32_t> tensor_boxes_;
  std::vector<Edge> edges_;
  std::vector<bool> is_order_;
};

}  // namespace

std::string escaped(std::string_view text) {
  std::string html;
  for (const char letter : text) {
    const bool is_special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    html += is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string draw_graph(const gaudi::Recipe& recipe) { return GraphDrawing(recipe).draw(); }

std::string draw_schedule(const gaudi::Recipe& recipe) {
  constexpr double kLabelWidth = 130;
  constexpr double kTimeWidth = 900;
  constexpr size_t kRowHeight = 14;
  constexpr int kTicks = 5;
  const std::vector<gaudi::CommandBuffer> buffers = command_buffers(recipe);
  const auto x_of = [&recipe](int64_t time_ns) {
    return kLabelWidth + kTimeWidth * static_cast<double>(time_ns) /
                             static_cast<double>(std::max<int64_t>(recipe.duration_ns, 1));
  };
  std::string svg = fmt::format("<svg width={} height={} role=img aria-label='The schedule'>\n",
                                kLabelWidth + kTimeWidth + 80, (buffers.size() + 2) * kRowHeight);
  for (int tick = 0; tick <= kTicks; ++tick) {
    const int64_t time_ns = recipe.duration_ns * tick / kTicks;
    svg += fmt::format(
        "<path opacity=0.4 d='M{0:.1f} 0V{1}'/><text x={0:.1f} dx=3 y=10>{2} us</text>\n",
        x_of(time_ns), (buffers.size() + 1) * kRowHeight, microseconds(time_ns));
  }
  for (size_t row = 0; row < buffers.size(); ++row) {
    const size_t top = (row + 1) * kRowHeight;
    svg += fmt::format("<text y={}>{}</text>\n", top + 10,
                       escaped(printable(buffers[row].engine->lane)));
    for (const gaudi::Command& command : buffers[row].commands) {
      if (command.kind == gaudi::Command::Kind::kExecute) {
        const gaudi::Step& step = recipe.steps[command.step];
        const gaudi::Busy& busy = step.busy[command.part];
        svg += fmt::format(
            "<a href=#node{}><title>{}</title><rect class={} x={:.1f} y={} width={:.1f} height={} "
            "/></a>\n",
            command.step, escaped(printable(step.name)), name_of(step.work.unit),
            x_of(busy.start_ns), top, std::max(x_of(busy.end_ns) - x_of(busy.start_ns), 0.5),
            kRowHeight - 2);
      }
    }
  }
  return svg + "</svg>";
}

}  // namespace recipe_dumper
