// Rebuilds each graph from the calls that make it, and compiles it when the program does.
#pragma once

#include <shim/api/synapse.h>

#include <functional>
#include <mutex>
#include <shim/host.hpp>
#include <unordered_map>

#include "model/recipe.hpp"

namespace gaudi {

// An answer in place of the library has made or done nothing, whatever it says.
template <class Function>
bool has_succeeded(const shim::Call<Function>& call) {
  return call.result() == synSuccess && !call.answered();
}

// Runs `body(args)` after each call of the function that succeeds, with the mutex held.
template <class Function, class Body>
void after_success(shim::Host& host, std::mutex& mutex, Body body) {
  host.on_exit<Function>([&mutex, body](shim::Call<Function>& call) {
    if (has_succeeded(call)) {
      const shim::Uncancellable uncancellable;
      const std::lock_guard lock(mutex);
      body(call.args());
    }
  });
}

class GraphObserver {
 public:
  using Compiled = std::function<void(synRecipeHandle, std::shared_ptr<const Recipe>)>;

  // `compiled` runs with the mutex held. Recipes are numbered from 1.
  GraphObserver(shim::Host& host, std::mutex& mutex, Chips& chips, Compiled compiled);

  // The child has none of its parent's graphs.
  void restart_after_fork();

 private:
  struct Section {
    bool is_persistent = true;
  };

  // A node keeps its tensors after the program has destroyed them.
  struct SeenTensor {
    Tensor tensor;
    std::shared_ptr<Section> section;
    synGraphHandle owner = nullptr;
  };
  using SeenTensors = std::vector<std::shared_ptr<SeenTensor>>;

  struct SeenNode {
    Node node;
    SeenTensors inputs;
    SeenTensors outputs;
  };

  struct SeenGraph {
    int device_type = 0;
    std::vector<SeenNode> nodes;
    std::unordered_map<synNodeId, uint32_t> nodes_by_id;
    std::vector<synTensor> own_tensors;
  };

  void watch_tensors(shim::Host& host, std::mutex& mutex);
  void watch_graphs(shim::Host& host, std::mutex& mutex);
  SeenTensor& tensor(synTensor handle);
  SeenTensor& add_tensor(synTensor handle, const char* name);
  SeenTensor& add_tensor(synTensor handle, const synTensorDescriptor& descriptor);
  template <class Args>
  SeenGraph& add_node(const Args& args);
  void forget_graph(synGraphHandle handle);
  static Graph assemble(const SeenGraph& seen, const char* name);

  Chips& chips_;
  Compiled compiled_;
  uint32_t recipe_count_ = 0;
  std::unordered_map<synSectionHandle, std::shared_ptr<Section>> sections_;
  std::unordered_map<synTensor, std::shared_ptr<SeenTensor>> tensors_;
  std::unordered_map<synGraphHandle, SeenGraph> graphs_;
};

}  // namespace gaudi
