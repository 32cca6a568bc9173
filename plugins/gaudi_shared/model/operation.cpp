#include "model/operation.hpp"

namespace gaudi {
namespace {

struct Family {
  std::initializer_list<std::string_view> names;
  Operation operation;
};

}  // namespace

Operation operation_of(const Node& node) {
  std::string_view name = node.guid.starts_with("cast_") ? std::string_view("cast") : node.guid;
  for (const std::string_view ending : {"_f32", "_bf16", "_fwd"}) {
    name.remove_suffix(name.ends_with(ending) ? ending.size() : 0);
  }
  // The counts of instructions are estimates: special functions take a lookup and a polynomial.
  for (const Family& family : std::initializer_list<Family>{
           {{"gemm", "batch_gemm", "spatial_convolution"}, {Unit::kMme, false, 0}},
           {{"memcpy", "memset", "transpose"}, {Unit::kDma, false, 0}},
           {{"all_reduce"}, {Unit::kNic, false, 0}},
           {{"reshape"}, {Unit::kNone, false, 0}},
           {{"add", "sub", "mult", "max", "min", "relu", "neg", "abs", "cast"},
            {Unit::kTpc, true, 1}},
           {{"div", "customdiv", "exp", "log", "sqrt", "rsqrt"}, {Unit::kTpc, true, 8}},
           {{"gelu", "sigmoid", "tanh", "sin", "cos"}, {Unit::kTpc, true, 12}},
           {{"reduce_sum", "reduce_mean", "reduce_max", "reduce_min"}, {Unit::kTpc, false, 1}},
           {{"avg_pool_2d", "maxpool_2d"}, {Unit::kTpc, false, 1, true}},
           {{"layer_norm"}, {Unit::kTpc, false, 6}},
           {{"softmax"}, {Unit::kTpc, false, 12}}}) {
    if (std::ranges::count(family.names, name) != 0) {
      return family.operation;
    }
  }
  return {Unit::kTpc, false, 4};
}

}  // namespace gaudi
