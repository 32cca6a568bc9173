#include "formats/tau/tau_profile.hpp"

#include <shim/device.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace shim {
namespace {

constexpr const char* kTopTimer = ".TAU application";

// pprof reads lines of up to 64 KiB.
constexpr size_t kLongestName = 4096;
constexpr size_t kLongestPath = 60'000;

std::string shortened(std::string_view text) {
  const std::string whole = printable(valid_xml(text));
  return whole.size() <= kLongestName ? whole
                                      : valid_utf8(first_bytes(whole, kLongestName)) + "...";
}

// The format has no quoting, and "=>" divides a call path.
std::string tau_name(std::string_view name) {
  std::string text = shortened(name);
  std::ranges::replace(text, '"', '\'');
  for (size_t arrow = 0; (arrow = text.find("=>", arrow)) != std::string::npos;) {
    text[arrow] = '-';
  }
  return text.empty() ? "?" : text;
}

std::string group_name(std::string_view api) {
  std::string group;
  for (const char letter : api.substr(0, 64)) {
    const bool is_kept = (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    const bool is_lower = letter >= 'a' && letter <= 'z';
    group += is_kept ? letter : is_lower ? static_cast<char>(letter - 'a' + 'A') : '_';
  }
  return group.empty() ? "TAU_DEFAULT" : group;
}

std::string xml_text(std::string_view value) {
  std::string text;
  for (const char letter : shortened(value)) {
    const bool is_markup = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
    text += is_markup ? format("&#{};", int{letter}) : std::string(1, letter);
  }
  return text;
}

// Functions whose names read the same share a row.
class Timers {
 public:
  struct Row {
    std::string groups;
    uint64_t calls = 0;
    uint64_t child_calls = 0;
    int64_t self_ns = 0;
    int64_t total_ns = 0;
  };

  void add(const std::string& name, const Row& more) {
    const auto [entry, is_new] = rows_.try_emplace(name, more);
    if (is_new) {
      order_.push_back(&*entry);
      return;
    }
    Row& row = entry->second;
    row.calls += more.calls;
    row.child_calls += more.child_calls;
    row.self_ns += more.self_ns;
    row.total_ns += more.total_ns;
  }

  size_t count() const { return rows_.size(); }

  std::string text() const {
    std::string lines;
    for (const auto* entry : order_) {
      const Row& row = entry->second;
      lines += format("\"{}\" {} {} {:.16G} {:.16G} 0 GROUP=\"{}\" \n", entry->first, row.calls,
                      row.child_calls, static_cast<double>(row.self_ns) / 1000,
                      static_cast<double>(row.total_ns) / 1000, row.groups);
    }
    return lines;
  }

 private:
  std::unordered_map<std::string, Row> rows_;
  std::vector<const std::pair<const std::string, Row>*> order_;
};

Timers timers_of(const CallTree& tree, int64_t elapsed_ns, bool is_lane, const char* suffix) {
  const std::vector<CallTree::Node>& nodes = tree.nodes();
  std::vector<uint64_t> child_calls(nodes.size());
  int64_t inside_ns = 0;
  for (const CallTree::Node& node : nodes) {
    child_calls[node.parent] += node.calls;
    inside_ns += node.self_ns;
  }
  Timers timers;
  const int64_t outside_ns = std::max<int64_t>(elapsed_ns - inside_ns, 0);
  timers.add(kTopTimer, {"TAU_DEFAULT", 1, child_calls[0], outside_ns, outside_ns + inside_ns});
  Strings paths{kTopTimer};  // empty where one is too long
  for (size_t index = 1; index < nodes.size(); ++index) {
    const CallTree::Node& node = nodes[index];
    const std::string name = tau_name(node.name->name) + suffix;
    const std::string& above = paths[node.parent];
    const bool fits = !above.empty() && above.size() + name.size() < kLongestPath;
    paths.push_back(fits ? format("{} => {}", above, name) : "");
    if (node.calls == 0) {
      continue;
    }
    const std::string group = is_lane ? "DEVICE" : group_name(node.name->api);
    timers.add(name, {group, node.calls - node.pieces, child_calls[index], node.self_ns,
                      node.outermost_ns});
    if (fits) {
      timers.add(paths.back(), {"TAU_CALLPATH|" + group, node.calls, child_calls[index],
                                node.self_ns, node.total_ns});
    }
  }
  return timers;
}

}  // namespace

void TauProfile::Samples::add(double value) {
  ++count;
  max = std::max(max, value);
  min = std::min(min, value);
  sum += value;
  sum_of_squares += value * value;
}

bool TauProfile::add(const shim_event& event) {
  if (event.type == SHIM_EVENT_COUNTER) {
    if (!std::isfinite(event.value * event.value)) {
      return false;
    }
    values_[event.name->name].add(event.value);
  } else if (event.type == SHIM_EVENT_INSTANT) {
    values_[event.name->name].add(1);
  } else {
    tree_.add(event);
    unfinished_ += unfinished_count(event);
    add_bytes(event);
  }
  if (event.type != SHIM_EVENT_TOTALS) {
    first_ns_ = std::min(first_ns_, event.start_ns);
    last_ns_ = std::max(last_ns_, event.start_ns + event.duration_ns);
  }
  return true;
}

void TauProfile::add_bytes(const shim_event& event) {
  if (const shim_attribute* bytes = find_attribute(event, SHIM_KEY_BYTES);
      bytes != nullptr && bytes->text == nullptr) {
    bytes_[event.name->name].add(static_cast<double>(bytes->number));
  } else if (const uint64_t moved = shim_message_bytes(&event); moved != 0) {
    bytes_[event.name->name].add(static_cast<double>(moved));
  }
  for (const shim_message& message : messages_of(event)) {
    const auto bytes = static_cast<double>(message.bytes);
    if (message.role == SHIM_MESSAGE_RECEIVED) {
      received_.add(bytes);
    } else if (message.role == SHIM_MESSAGE_SENT) {
      sent_.add(bytes);
      if (message.peer >= 0) {
        sent_to_[message.peer].add(bytes);
      }
    }
  }
}

std::string TauProfile::user_events(std::string_view suffix, bool has_peers) const {
  std::string lines;
  size_t count = 0;
  const auto add_line = [&](std::string_view name, const Samples& samples) {
    if (samples.count != 0) {
      ++count;
      lines += format("\"{}{}\" {} {:.16G} {:.16G} {:.16G} {:.16G}\n", tau_name(name), suffix,
                      samples.count, samples.max, samples.min,
                      samples.sum / static_cast<double>(samples.count), samples.sum_of_squares);
    }
  };
  add_line("Message size sent to all nodes", sent_);
  add_line("Message size received from all nodes", received_);
  for (const auto& [peer, samples] : sent_to_) {
    if (has_peers) {
      add_line(format("Message size sent to node {}", peer), samples);
    }
  }
  for (const auto& [name, samples] : bytes_) {
    add_line(format("Bytes in {}", name), samples);
  }
  for (const auto& [name, samples] : values_) {
    add_line(name, samples);
  }
  return count == 0
             ? ""
             : format("{} userevents\n# eventname numevents max min mean sumsqr\n{}", count, lines);
}

void TauProfile::write(const File& file, const shim_track& track, Metadata metadata,
                       bool has_peers) const {
  const char* suffix = simulation_suffix(track);
  const Timers timers =
      timers_of(tree_, last_ns_ - std::min(first_ns_, last_ns_), is_device(track), suffix);
  metadata.insert(metadata.begin(), {{"Metric Name", "TIME"}, {"Creator", "Shim " SHIM_VERSION}});
  metadata.emplace_back("unfinished_calls", std::to_string(unfinished_));
  std::string attributes;
  for (const auto& [key, value] : metadata) {
    attributes +=
        format("<attribute><name>{}</name><value>{}</value></attribute>", key, xml_text(value));
  }
  file.write(format(
      "{} templated_functions_MULTI_TIME\n"
      "# Name Calls Subrs Excl Incl ProfileCalls # <metadata>{}</metadata>\n{}0 aggregates\n{}",
      timers.count(), attributes, timers.text(), user_events(suffix, has_peers)));
}

}  // namespace shim
