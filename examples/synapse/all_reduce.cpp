// Two devices each square their own numbers, and both end up with the sum of the squares.
#include <cstdio>

#include "synapse_kit.hpp"

namespace {

synRecipeHandle build() {
  kit::Graph graph;
  const kit::Tensor x = graph.tensor("x", {3});
  graph.op("all_reduce", "sum", {graph.op("mult_fwd_f32", "square", {x, x})}, {},
           synAllReduceParams{.group = 0, .ranks = 2});
  return graph.compile("sum_of_squares");
}

}  // namespace

int main() try {
  const kit::Library library;
  const kit::Device devices[2];
  kit::Runner runners[] = {{devices[0], build()}, {devices[1], build()}};
  runners[0].set("x", {3, 5, 8});
  runners[1].set("x", {4, 12, 15});

  // Launch on all devices before waiting for any: each needs the others to finish.
  for (kit::Runner& runner : runners) {
    runner.launch();
  }
  bool all_match = true;
  for (size_t rank = 0; rank < std::size(runners); ++rank) {
    runners[rank].wait();
    const kit::Floats sum = runners[rank].get("sum");
    printf("device %u: %g %g %g\n", devices[rank].id, sum[0], sum[1], sum[2]);
    all_match &= sum == kit::Floats{25, 169, 289};
  }
  return all_match ? 0 : 1;
} catch (const std::exception& error) {
  fprintf(stderr, "all_reduce: %s\n", error.what());
  return 1;
}
