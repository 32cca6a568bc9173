// Kernels that work along one dimension: reductions, softmax and layer norm.
#include <perf_lib_layer_params.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/kernel.hpp"

namespace synapse {
namespace {

using Line = std::vector<double>;

// Passes each line of input 0 along `dim` through `change`, which leaves the line of output 0 at
// its start.
void map_lines(const Operands& call, size_t dim, const std::function<void(Line&)>& change) {
  const Floats input = call.inputs[0].load();
  const Operand& output = call.outputs[0];
  Floats result(output.elements());
  Line line(call.inputs[0].sizes[dim]);
  Sizes starts = output.sizes;
  starts[dim] = 1;
  const size_t stride = product(starts, 0, dim);
  walk(starts, strides_of(call.inputs[0].sizes), strides_of(output.sizes),
       [&](size_t, size_t from, size_t to) {
         for (size_t index = 0; index < line.size(); ++index) {
           line[index] = input[from + index * stride];
         }
         change(line);
         for (size_t index = 0; index < output.sizes[dim]; ++index) {
           result[to + index * stride] = static_cast<float>(line[index]);
         }
       });
  output.store(result);
}

size_t checked_dim(const Signature& node, int64_t dim) {
  require(dim >= 0 && dim < node.inputs[0].dims, "input 0 has no dimension {}", dim);
  return dim;
}

double sum_of(const Line& line) { return std::accumulate(line.begin(), line.end(), 0.0); }
double mean_of(const Line& line) { return sum_of(line) / static_cast<double>(line.size()); }
double max_of(const Line& line) {
  return std::accumulate(line.begin(), line.end(), line[0], larger<double>);
}
double min_of(const Line& line) {
  return std::accumulate(line.begin(), line.end(), line[0], smaller<double>);
}

Kernel reduction(double (*reduce)(const Line&)) {
  return [reduce](const Signature& node) -> Run {
    node.require_counts({1});
    const size_t dim = checked_dim(node, node.params_as<ns_Reduction::Params>().reductionDimension);
    Sizes sizes = node.inputs[0].sizes;
    sizes[dim] = 1;
    node.require_output(0, sizes);
    return [reduce, dim](const Operands& call) {
      map_lines(call, dim, [reduce](Line& line) { line[0] = reduce(line); });
    };
  };
}

void softmax_line(Line& line) {
  const double peak = max_of(line);
  for (double& value : line) {
    value = std::exp(value - peak);
  }
  const double sum = sum_of(line);
  for (double& value : line) {
    value /= sum;
  }
}

Run softmax(const Signature& node) {
  node.require_counts({1});
  const size_t dim = checked_dim(node, node.params_or(ns_Softmax::Params{0}).dim);
  node.require_output(0, node.inputs[0].sizes);
  return [dim](const Operands& call) { map_lines(call, dim, softmax_line); };
}

void normalize(const Operands& call, double epsilon) {
  const size_t width = call.inputs[0].sizes[0];
  const bool is_affine = call.inputs.size() == 3;
  const Floats beta = is_affine ? call.inputs[1].load() : Floats(width, 0);
  const Floats gamma = is_affine ? call.inputs[2].load() : Floats(width, 1);
  map_lines(call, 0, [&](Line& line) {
    const double mean = mean_of(line);
    double squares = 0;
    for (double& value : line) {
      value -= mean;
      squares += value * value;
    }
    const double scale = 1 / std::sqrt(squares / static_cast<double>(width) + epsilon);
    for (size_t index = 0; index < width; ++index) {
      line[index] = line[index] * scale * gamma[index] + beta[index];
    }
  });
}

Run layer_norm(const Signature& node) {
  node.require_counts({1, 3});
  const auto params = node.params_or(ns_LayerNormKernel::Params{});
  const double epsilon = params.epsValid ? params.eps : 1e-5;
  require(epsilon >= 0, "its eps is {}", epsilon);
  for (size_t index = 1; index < node.inputs.size(); ++index) {
    node.require_input(index, {node.inputs[0].sizes[0], 1, 1, 1, 1});
  }
  node.require_output(0, node.inputs[0].sizes);
  return [epsilon](const Operands& call) { normalize(call, epsilon); };
}

}  // namespace

void add_axis_kernels(KernelTable& table) {
  table.add_typed("reduce_sum", reduction(sum_of));
  table.add_typed("reduce_mean", reduction(mean_of));
  table.add_typed("reduce_max", reduction(max_of));
  table.add_typed("reduce_min", reduction(min_of));
  table.add_typed("softmax", softmax);
  table.add_typed("layer_norm", layer_norm);
}

}  // namespace synapse
