// Functions of one element or of two, and casts.
#include <cmath>
#include <numbers>

#include "kernels/kernel.hpp"

namespace synapse {
namespace {

using Unary = float (*)(float);
using Binary = float (*)(float, float);

constexpr std::pair<const char*, Unary> kUnary[] = {
    {"relu", [](float x) { return larger(x, 0.0F); }},
    {"gelu", [](float x) { return 0.5F * x * std::erfc(-x / std::numbers::sqrt2_v<float>); }},
    {"sigmoid", [](float x) { return 1 / (1 + std::exp(-x)); }},
    {"tanh", [](float x) { return std::tanh(x); }},
    {"exp", [](float x) { return std::exp(x); }},
    {"log", [](float x) { return std::log(x); }},
    {"sqrt", [](float x) { return std::sqrt(x); }},
    {"rsqrt", [](float x) { return 1 / std::sqrt(x); }},
    {"neg", [](float x) { return -x; }},
    {"abs", [](float x) { return std::abs(x); }},
    {"sin", [](float x) { return std::sin(x); }},
    {"cos", [](float x) { return std::cos(x); }}};

constexpr std::pair<const char*, Binary> kBinary[] = {
    {"add", [](float x, float y) { return x + y; }},
    {"sub", [](float x, float y) { return x - y; }},
    {"mult", [](float x, float y) { return x * y; }},
    {"div", [](float x, float y) { return x / y; }},
    {"customdiv", [](float x, float y) { return x / y; }},
    {"max", larger<float>},
    {"min", smaller<float>}};

Run map_one(const Signature& node, Unary function) {
  node.require_counts({1});
  node.require_no_params();
  node.require_output(0, node.inputs[0].sizes);
  return [function](const Operands& call) {
    Floats values = call.inputs[0].load();
    for (float& value : values) {
      value = function(value);
    }
    call.outputs[0].store(values);
  };
}

Run map_two(const Signature& node, Binary function) {
  node.require_counts({2});
  node.require_no_params();
  node.require_output(0, broadcast(node.inputs[0].sizes, node.inputs[1].sizes));
  return [function](const Operands& call) {
    const Floats left = call.inputs[0].load();
    const Floats right = call.inputs[1].load();
    Floats result(call.outputs[0].elements());
    walk(call.outputs[0].sizes, strides_of(call.inputs[0].sizes), strides_of(call.inputs[1].sizes),
         [&](size_t at, size_t in_left, size_t in_right) {
           result[at] = function(left[in_left], right[in_right]);
         });
    call.outputs[0].store(result);
  };
}

void add_cast(KernelTable& table, synDataType from, synDataType to) {
  table.add(formatted("cast_{}_to_{}", type_name(from), type_name(to)),
            [from, to](const Signature& node) {
              node.require_types(from, to);
              return map_one(node, [](float x) { return x; });
            });
}

}  // namespace

void add_elementwise_kernels(KernelTable& table) {
  for (const auto& entry : kUnary) {
    table.add_typed(entry.first,
                    [&entry](const Signature& node) { return map_one(node, entry.second); });
  }
  for (const auto& entry : kBinary) {
    table.add_typed(entry.first,
                    [&entry](const Signature& node) { return map_two(node, entry.second); });
  }
  add_cast(table, syn_type_float, syn_type_bf16);
  add_cast(table, syn_type_bf16, syn_type_float);
}

}  // namespace synapse
