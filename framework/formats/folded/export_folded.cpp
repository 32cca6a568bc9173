// Folded stacks: a line for each call path, with its self time in nanoseconds, and one for each
// sampled stack, with its time on or off the CPU.
#include <algorithm>

#include "formats/files/text_output.hpp"
#include "formats/timeline/call_tree.hpp"
#include "formats/timeline/timeline_layout.hpp"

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
  explicit FoldedSink(const SinkContext& context) : output_(context, frame) {}

  // Other spans sum up the calls or the work, which would then count twice.
  bool add(const shim_event& event) override {
    if (shim_is_sample(&event)) {
      samples_[ProfileKey::of(event)][{event.stack, nullptr}] += shim_sample_ns(&event);
      return true;
    }
    if (shim_is_wait(&event)) {
      samples_[ProfileKey::of(event)][{event.stack, text_attribute(event, SHIM_KEY_WAITS_FOR)}] +=
          shim_sample_ns(&event);
      return true;
    }
    if (event.type == SHIM_EVENT_INSTANT || event.type == SHIM_EVENT_COUNTER ||
        (event.type == SHIM_EVENT_SPAN && !(is_device(*event.track) && is_device_work(event)))) {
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
    for (const auto& [key, stacks] : samples_) {
      write_samples(key, stacks);
    }
    output_.finish();
  }

 private:
  // By stack, and by what was waited for, if anything.
  using StackTimes = std::map<std::pair<const shim_frame*, const char*>, int64_t>;

  // Stacks that differ only in their lines become one.
  void write_samples(const ProfileKey& key, const StackTimes& stacks) {
    std::map<std::string, int64_t> lines;
    for (const auto& [spot, time_ns] : stacks) {
      const auto& [stack, cause] = spot;
      Strings functions;
      if (cause != nullptr) {
        functions.push_back(frame(format("[{}]", cause)));
      }
      for (const shim_frame* each = stack; each != nullptr; each = each->caller) {
        functions.emplace_back(output_.escaped(each->function));
      }
      functions.push_back(frame(key.track_label() + (cause != nullptr ? " waits" : " samples")));
      functions.push_back(frame(label_of(*key.track->process)));
      std::ranges::reverse(functions);
      lines[join(functions, ";")] += time_ns;
    }
    for (const auto& [path, time_ns] : lines) {
      output_ << path << " " << time_ns << "\n";
      output_.end_event();
    }
  }

  TextOutput output_;
  std::map<ProfileKey, CallTree> trees_;
  std::map<ProfileKey, StackTimes> samples_;
};

}  // namespace

std::unique_ptr<EventSink> open_folded_sink(const SinkContext& context) {
  return std::make_unique<FoldedSink>(context);
}

}  // namespace shim
