// An MLP and a transformer block, launched in turn and checked against plain C++.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>

#include "synapse_kit.hpp"

namespace {

using kit::Floats;
using kit::Tensor;

constexpr unsigned kRounds = 3;
constexpr unsigned kRows = 64;  // samples of the MLP, tokens of the block
constexpr unsigned kWidth = 128;
constexpr unsigned kHidden = 512;
constexpr unsigned kClasses = 10;
constexpr unsigned kHeads = 4;
constexpr unsigned kHeadWidth = kWidth / kHeads;
const float kScoreScale = 1 / std::sqrt(float{kHeadWidth});

Floats random_values(size_t count, float limit) {
  static std::mt19937 generator(1);
  std::uniform_real_distribution<float> distribution(-limit, limit);
  Floats values(count);
  std::ranges::generate(values, [&] { return distribution(generator); });
  return values;
}

// A graph, and random values for its weights.
struct Model {
  kit::Graph graph;
  std::map<std::string, Floats> weights;

  Tensor weight(const std::string& name, unsigned columns, unsigned rows) {
    weights[name] =
        random_values(size_t{columns} * rows, 1.5F / std::sqrt(static_cast<float>(rows)));
    return graph.tensor(name, {columns, rows});
  }

  Tensor linear(const std::string& name, const Tensor& x, unsigned width) {
    const Tensor product =
        graph.op("gemm", name + "/gemm", {x, weight(name + ".w", width, x.sizes[0])},
                 {width, kRows}, synGEMMParams{});
    return graph.op("add_fwd_f32", name + "/bias", {product, weight(name + ".b", width, 1)});
  }

  Tensor norm(const std::string& name, const Tensor& x) {
    return graph.op("layer_norm_fwd_f32", name,
                    {x, weight(name + ".beta", kWidth, 1), weight(name + ".gamma", kWidth, 1)});
  }

  // [width, head, token] to [width, token, head], or back.
  Tensor swap_heads(const std::string& name, const Tensor& x) {
    return graph.op("transpose", name, {x}, {x.sizes[0], x.sizes[2], x.sizes[1]},
                    synTransposeParams{{0, 2, 1}, 3});
  }

  Tensor heads(const std::string& name, const Tensor& x) {
    return swap_heads(name + "/heads",
                      graph.op("reshape", name + "/split", {linear(name, x, kWidth)},
                               {kHeadWidth, kHeads, kRows}));
  }
};

synRecipeHandle build_mlp(Model& model) {
  kit::Graph& graph = model.graph;
  Tensor x = graph.tensor("input", {kWidth, kRows});
  x = graph.op("relu_fwd_f32", "fc1/relu", {model.linear("fc1", x, kHidden)});
  x = graph.op("relu_fwd_f32", "fc2/relu", {model.linear("fc2", x, kWidth)});
  graph.op("softmax_fwd_f32", "output", {model.linear("fc3", x, kClasses)});
  return graph.compile("mlp");
}

synRecipeHandle build_block(Model& model) {
  kit::Graph& graph = model.graph;
  const Tensor input = graph.tensor("input", {kWidth, kRows});
  Tensor x = model.norm("norm1", input);
  const Tensor query = model.heads("query", x);
  const Tensor key = model.heads("key", x);
  const Tensor value = model.heads("value", x);
  x = graph.op("batch_gemm", "attention/scores", {query, key}, {kRows, kRows, kHeads},
               synGEMMParams{false, true});
  x = graph.op("mult_fwd_f32", "attention/scale", {x, graph.constant("scale", {1}, {kScoreScale})});
  x = graph.op("softmax_fwd_f32", "attention/softmax", {x});
  x = graph.op("batch_gemm", "attention/mix", {x, value}, value.sizes, synGEMMParams{});
  x = graph.op("reshape", "attention/join", {model.swap_heads("attention/tokens", x)}, input.sizes);
  const Tensor attended =
      graph.op("add_fwd_f32", "residual", {model.linear("project", x, kWidth), input});
  x = graph.op("gelu_fwd_f32", "up/gelu",
               {model.linear("up", model.norm("norm2", attended), kHidden)});
  graph.op("add_fwd_f32", "output", {model.linear("down", x, kWidth), attended});
  return graph.compile("transformer_block");
}

// The same two in plain C++, on matrices of kRows rows.
struct Plain {
  const std::map<std::string, Floats>& weights;

  Floats linear(const std::string& name, const Floats& x) const {
    const Floats& matrix = weights.at(name + ".w");
    const Floats& bias = weights.at(name + ".b");
    const size_t depth = x.size() / kRows;
    Floats y(kRows * bias.size());
    for (size_t at = 0; at < y.size(); ++at) {
      const size_t row = at / bias.size();
      const size_t column = at % bias.size();
      float sum = bias[column];
      for (size_t inner = 0; inner < depth; ++inner) {
        sum += x[row * depth + inner] * matrix[inner * bias.size() + column];
      }
      y[at] = sum;
    }
    return y;
  }

  Floats norm(const std::string& name, Floats x) const {
    const Floats& gamma = weights.at(name + ".gamma");
    const Floats& beta = weights.at(name + ".beta");
    for (auto row = x.begin(); row != x.end(); row += kWidth) {
      const float mean = std::accumulate(row, row + kWidth, 0.0F) / kWidth;
      const float variance =
          std::inner_product(row, row + kWidth, row, 0.0F) / kWidth - mean * mean;
      for (unsigned at = 0; at < kWidth; ++at) {
        row[at] = (row[at] - mean) / std::sqrt(variance + 1e-5F) * gamma[at] + beta[at];
      }
    }
    return x;
  }

  template <class Function>
  static Floats each(Floats x, const Function& function) {
    std::ranges::transform(x, x.begin(), function);
    return x;
  }

  static Floats add(Floats x, const Floats& y) {
    std::ranges::transform(x, y, x.begin(), std::plus());
    return x;
  }

  static Floats softmax(const Floats& x, unsigned width) {
    Floats y = each(x, [](float value) { return std::exp(value); });
    for (auto row = y.begin(); row != y.end(); row += width) {
      const float sum = std::accumulate(row, row + width, 0.0F);
      std::transform(row, row + width, row, [sum](float value) { return value / sum; });
    }
    return y;
  }

  static Floats attend(const Floats& query, const Floats& key, const Floats& value) {
    Floats mixed(query.size());
    for (size_t start = 0; start < query.size(); start += kHeadWidth) {
      const size_t head = start % kWidth;
      Floats scores(kRows);
      for (size_t token = 0; token < kRows; ++token) {
        scores[token] = kScoreScale * std::inner_product(&query[start], &query[start] + kHeadWidth,
                                                         &key[token * kWidth + head], 0.0F);
      }
      scores = softmax(scores, kRows);
      for (size_t token = 0; token < kRows; ++token) {
        for (size_t at = 0; at < kHeadWidth; ++at) {
          mixed[start + at] += scores[token] * value[token * kWidth + head + at];
        }
      }
    }
    return mixed;
  }

  Floats mlp(const Floats& input) const {
    const auto relu = [](float x) { return std::max(x, 0.0F); };
    return softmax(linear("fc3", each(linear("fc2", each(linear("fc1", input), relu)), relu)),
                   kClasses);
  }

  Floats block(const Floats& input) const {
    const auto gelu = [](float x) { return x * (1 + std::erf(x / std::sqrt(2.0F))) / 2; };
    const Floats x = norm("norm1", input);
    const Floats attended = add(
        linear("project", attend(linear("query", x), linear("key", x), linear("value", x))), input);
    return add(linear("down", each(linear("up", norm("norm2", attended)), gelu)), attended);
  }
};

void upload_weights(const Model& model, kit::Runner& runner) {
  for (const auto& [name, values] : model.weights) {
    runner.set(name, values);
  }
}

bool matches(const char* name, unsigned round, const Floats& actual, const Floats& expected) {
  const bool is_close = std::ranges::equal(
      actual, expected, [](float left, float right) { return std::abs(left - right) < 1e-3F; });
  printf("round %u, %s: %zu values %s\n", round, name, actual.size(),
         is_close ? "match" : "DIFFER");
  return is_close;
}

}  // namespace

int main() try {
  const kit::Library library;
  const kit::Device device;
  Model mlp_model;
  Model block_model;
  kit::Runner mlp(device, build_mlp(mlp_model));
  kit::Runner block(device, build_block(block_model));
  upload_weights(mlp_model, mlp);
  upload_weights(block_model, block);

  bool all_match = true;
  for (unsigned round = 1; round <= kRounds; ++round) {
    const Floats input = random_values(size_t{kWidth} * kRows, 1);
    mlp.set("input", input);
    mlp.launch();
    block.set("input", input);
    block.launch();
    block.wait();
    all_match &= matches("mlp", round, mlp.get("output"), Plain{mlp_model.weights}.mlp(input));
    all_match &= matches("transformer block", round, block.get("output"),
                         Plain{block_model.weights}.block(input));
  }
  return all_match ? 0 : 1;
} catch (const std::exception& error) {
  fprintf(stderr, "network: %s\n", error.what());
  return 1;
}
