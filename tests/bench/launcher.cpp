// launcher NODES LAUNCHES: builds, compiles and launches a graph of tiny nodes, and prints the CPU
// time that this thread took. Each node uses one engine, which is the most work for each event.
#include <cstdio>
#include <ctime>

#include "synapse_kit.hpp"

namespace {

synRecipeHandle compile(int nodes) {
  kit::Graph graph;
  std::vector<kit::Tensor> values(3, graph.tensor("x", {4, 4}));
  for (int node = 0; node < nodes; ++node) {
    const std::string name = "node" + std::to_string(node);
    const std::vector<kit::Tensor> inputs{values.back(), values[values.size() - 3]};
    if (node % 3 == 0) {
      values.push_back(graph.op("gemm", name, inputs, {}, synGEMMParams{}));
    } else {
      values.push_back(node % 3 == 1 ? graph.op("add_fwd_f32", name, inputs)
                                     : graph.op("memcpy", name, {inputs[0]}));
    }
  }
  return graph.compile("tiny");
}

}  // namespace

int main(int /*count*/, char** arguments) {
  try {
    const kit::Library library;
    const kit::Device device;
    kit::Runner runner(device, compile(std::stoi(arguments[1])));
    synProfilerStart(synTraceDevice, device.id);  // unsupported in the bare run
    for (int launch = std::stoi(arguments[2]); launch > 0; --launch) {
      runner.run();
    }
    timespec taken{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &taken);
    std::printf("%ld.%09ld\n", taken.tv_sec, taken.tv_nsec);
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
