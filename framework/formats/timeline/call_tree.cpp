#include "formats/timeline/call_tree.hpp"

#include <shim/relations.h>
#include <shim/traits.h>

#include <algorithm>

namespace shim {

size_t CallTree::descend(size_t parent, const shim_name* name) {
  if (nodes_[nodes_[parent].latest_child].name != name) {
    const auto [entry, is_new] = children_.try_emplace({parent, name->index}, nodes_.size());
    if (is_new) {
      nodes_.push_back({name, parent});
    }
    nodes_[parent].latest_child = entry->second;
  }
  return nodes_[parent].latest_child;
}

void CallTree::add(const shim_event& event) {
  const size_t parent = callers_.of(event, 0, [this](size_t around, const shim_caller& caller) {
    return descend(around, caller.name);
  });
  const size_t index = descend(parent, event.name);
  Node& node = nodes_[index];
  node.calls += calls_in(event);
  if ((event.name->traits & SHIM_TRAIT_FRAME) != 0 &&
      number_attribute(event, SHIM_KEY_CONTINUES) != 0) {
    ++node.pieces;
  }
  node.total_ns += event.duration_ns;
  node.outermost_ns += (event.flags & SHIM_EVENT_RECURSIVE) == 0 ? event.duration_ns : 0;
  node.self_ns += event.self_ns;
}

std::vector<const shim_name*> CallTree::path_to(const Node& node) const {
  std::vector<const shim_name*> path;
  for (const Node* step = &node; step->name != nullptr; step = &nodes_[step->parent]) {
    path.push_back(step->name);
  }
  std::ranges::reverse(path);
  return path;
}

bool ProfileKey::operator<(const ProfileKey& other) const {
  const auto order = [](const ProfileKey& key) {
    const shim_track& own = *key.track;
    return std::tuple(static_cast<uint32_t>(own.process->rank), own.process->index, is_device(own),
                      key.has_thread_spans || own.thread_id == 0, own.thread_id != own.process->pid,
                      own.index);
  };
  return order(*this) < order(other);
}

std::string ProfileKey::track_label() const {
  const std::string id = std::to_string(track->thread_id);
  const bool adds_id = track->thread_id != 0 && !contains(split(track->name, ' '), id);
  return track->name + (adds_id ? format(" (tid {})", id) : "") +
         (has_thread_spans ? " spans" : "");
}

std::string ProfileKey::device_label() const {
  Strings details{track->model, is_simulated(*track) ? "simulated" : ""};
  std::erase(details, "");
  return details.empty() ? track->device : format("{} ({})", track->device, join(details, ", "));
}

}  // namespace shim
