// Folded stacks: a line for each call path, with its self time in nanoseconds.
#include "formats/call_tree.hpp"
#include "formats/text_output.hpp"
#include "formats/timeline_layout.hpp"

namespace shim {
namespace {

// The format has no quoting.
std::string frame(std::string_view name) {
  std::string text;
  for (const char letter : printable(name)) {
    text += letter == ';' ? std::string_view("\\x3b") : std::string_view(&letter, 1);
  }
  text.erase(text.find_last_not_of(' ') + 1);
  // flamegraph.pl would take a last word that is a number for the count of a second profile.
  if (const size_t last = text.find_last_not_of("0123456789.");
      last != std::string::npos && text[last] == ' ') {
    text[last] = '_';
  }
  return text.empty() ? "?" : text;
}

class FoldedSink : public EventSink {
 public:
  explicit FoldedSink(const File& file) : output_(file, frame) {}

  // A device's other spans only sum up its work, which would then count twice.
  bool add(const shim_event& event) override {
    if (event.type == SHIM_EVENT_INSTANT || event.type == SHIM_EVENT_COUNTER ||
        (is_device(*event.track) && !is_work(event))) {
      return false;
    }
    trees_[ProfileKey::of(event)].add(event);
    return true;
  }

  void finish() override {
    for (const auto& [key, tree] : trees_) {
      const std::string base = frame(label_of(*key.track->process)) + ";" +
                               (is_device(*key.track) ? frame(key.device_label()) + ";" : "") +
                               frame(key.track_label());
      for (const CallTree::Node& node : tree.nodes()) {
        if (node.self_ns <= 0) {
          continue;
        }
        output_ << base;
        for (const shim_name* name : tree.path_to(node)) {
          output_ << ";" << output_.escaped(name->name) << simulation_suffix(*key.track);
        }
        output_ << " " << node.self_ns << "\n";
        output_.end_event();
      }
    }
    output_.flush();
  }

 private:
  TextOutput output_;
  std::map<ProfileKey, CallTree> trees_;
};

}  // namespace

std::unique_ptr<EventSink> open_folded_sink(const SinkContext& context) {
  return std::make_unique<FoldedSink>(context.file);
}

}  // namespace shim
