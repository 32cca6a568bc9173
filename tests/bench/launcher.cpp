// launcher NODES LAUNCHES [mixed]: builds, compiles and launches a graph of tiny nodes, and prints
// the CPU time that this thread took. Each node uses one engine, which is the most work for each
// event. With `mixed`, four different graphs share the nodes, some of which use many engines. They
// are launched on two streams, and nothing waits for them until the end.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <deque>

#include "synapse_kit.hpp"

namespace {

synRecipeHandle compile(int nodes, unsigned wide_rows = 0) {
  kit::Graph graph;
  std::vector<kit::Tensor> values(3, graph.tensor("x", {4, 4}));
  kit::Tensor wide = graph.tensor("wide", {256, std::max(wide_rows, 1U)});
  for (int node = 0; node < nodes; ++node) {
    const std::string name = "node" + std::to_string(node);
    const std::vector<kit::Tensor> inputs{values.back(), values[values.size() - 3]};
    if (wide_rows != 0 && node % 20 == 0) {
      wide = graph.op(node % 40 == 0 ? "memcpy" : "neg_fwd_f32", name, {wide});
    } else if (node % 3 == 0) {
      values.push_back(graph.op("gemm", name, inputs, {}, synGEMMParams{}));
    } else {
      values.push_back(node % 3 == 1 ? graph.op("add_fwd_f32", name, inputs)
                                     : graph.op("memcpy", name, {inputs[0]}));
    }
  }
  return graph.compile("tiny" + std::to_string(wide_rows));
}

void print_time() {
  timespec taken{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &taken);
  std::printf("%ld.%09ld\n", taken.tv_sec, taken.tv_nsec);
}

void launch_one(const kit::Device& device, int nodes, int launches) {
  kit::Runner runner(device, compile(nodes));
  for (; launches > 0; --launches) {
    runner.run();
  }
  print_time();
}

void launch_mixed(const kit::Device& device, int nodes, int launches) {
  synStreamHandle second = nullptr;
  KIT_CALL(synStreamCreate, &second, device.id, STREAM_TYPE_COMPUTE, 0);
  std::deque<kit::Runner> runners;
  for (int graph = 1; graph <= 4; ++graph) {
    runners.emplace_back(device, compile(nodes * graph / 10, 16U << graph));
  }
  for (; launches > 0; --launches) {
    runners[0].launch();
    runners[2].launch();
    for (const kit::Runner* runner : {&runners[1], &runners[3]}) {
      KIT_CALL(synLaunch, second, runner->bindings().data(),
               static_cast<uint32_t>(runner->bindings().size()), runner->workspace(),
               runner->recipe());
    }
  }
  KIT_CALL(synDeviceSynchronize, device.id);
  print_time();
}

}  // namespace

int main(int count, char** arguments) {
  try {
    const kit::Library library;
    const kit::Device device;
    synProfilerStart(synTraceDevice, device.id);  // unsupported in the bare run
    (count > 3 ? launch_mixed : launch_one)(device, std::stoi(arguments[1]),
                                            std::stoi(arguments[2]));
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
