// Each kernel against a naive computation in doubles, on seeded random shapes, in f32 and bf16.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <synapse_kit.hpp>

namespace {

using kit::Floats;
using kit::Sizes;
using Index = std::array<unsigned, 5>;
using Formula = std::function<double(Index)>;

size_t count_of(const Sizes& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), size_t{1}, std::multiplies());
}

struct Array {
  Sizes sizes;
  Floats values;

  // A dimension of size 1 ignores its index.
  double operator[](const Index& index) const {
    size_t offset = 0;
    for (size_t dim = sizes.size(); dim-- > 0;) {
      offset = offset * sizes[dim] + (sizes[dim] == 1 ? 0 : index[dim]);
    }
    return values.at(offset);
  }

  // Of an image; none outside it.
  std::optional<double> pixel(unsigned channel, int x, int y, unsigned image) const {
    if (x < 0 || y < 0 || x >= static_cast<int>(sizes[1]) || y >= static_cast<int>(sizes[2])) {
      return {};
    }
    return (*this)[{channel, static_cast<unsigned>(x), static_cast<unsigned>(y), image}];
  }

  std::vector<double> line(Index index, unsigned dim) const {
    std::vector<double> result;
    for (index[dim] = 0; index[dim] < sizes[dim]; ++index[dim]) {
      result.push_back((*this)[index]);
    }
    return result;
  }
};

double sum_of(const std::vector<double>& line) {
  return std::accumulate(line.begin(), line.end(), 0.0);
}

double mean_of(const std::vector<double>& line) {
  return sum_of(line) / static_cast<double>(line.size());
}

class Trials {
 protected:
  void repeat(int times, const std::function<void()>& trial) {
    for (int round = 0; round < 2 * times; ++round) {
      CAPTURE(round);
      type_ = round % 2 == 0 ? syn_type_float : syn_type_bf16;
      trial();
    }
  }

  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  unsigned size(int most) { return pick(1, most); }

  Sizes shape() {
    Sizes sizes(size(5));
    std::ranges::generate(sizes, [this] { return size(4); });
    return sizes;
  }

  Sizes with_ones(Sizes sizes) {
    std::ranges::replace_if(
        sizes, [this](unsigned) { return pick(0, 2) == 0; }, 1);
    return sizes;
  }

  // The values are exact in the trial's type.
  Array array(const Sizes& sizes, float least = -3) {
    Array result{sizes, Floats(count_of(sizes))};
    for (float& value : result.values) {
      const auto bits =
          std::bit_cast<uint32_t>(std::uniform_real_distribution(least, 3.0F)(random_));
      value = std::bit_cast<float>(type_ == syn_type_bf16 ? bits & 0xFFFF0000 : bits);
    }
    return result;
  }

  std::string typed(const std::string& name) const {
    return name + (type_ == syn_type_bf16 ? "_fwd_bf16" : "_fwd_f32");
  }

  Floats run(const std::string& guid, const std::vector<Array>& inputs, const Sizes& sizes,
             kit::Params params, synDataType output_type) {
    kit::Graph graph;
    std::vector<kit::Tensor> tensors;
    tensors.reserve(inputs.size());
    for (const Array& input : inputs) {
      tensors.push_back(graph.tensor(std::to_string(tensors.size()), input.sizes, type_));
    }
    graph.node(guid, "node", tensors, {graph.tensor("out", sizes, output_type)}, params);
    kit::Runner runner(device_, graph.compile("trial"));
    for (size_t index = 0; index < inputs.size(); ++index) {
      runner.set(std::to_string(index), inputs[index].values);
    }
    runner.set("out", Floats(count_of(sizes), 77));
    runner.run();
    return runner.get("out");
  }

  void expect(const std::string& guid, const std::vector<Array>& inputs, const Sizes& sizes,
              kit::Params params, const Formula& formula) {
    CAPTURE(guid);
    const Floats actual = run(guid, inputs, sizes, params, type_);
    // Half a unit in the last place of a bf16, so cutting off instead of rounding would fail.
    const double tolerance = type_ == syn_type_bf16 ? 1.001 / 256 : 2e-6;
    size_t misses = 0;
    for (size_t at = 0; at < actual.size(); ++at) {
      Index index{};
      for (size_t dim = 0, rest = at; dim < sizes.size(); rest /= sizes[dim++]) {
        index[dim] = static_cast<unsigned>(rest % sizes[dim]);
      }
      const double expected = formula(index);
      const bool is_close = actual[at] == expected || std::abs(actual[at] - expected) <=
                                                          tolerance * std::abs(expected) + 3e-5;
      misses += is_close ? 0 : 1;
    }
    CHECK(misses == 0);
  }

  void use(synDataType type) { type_ = type; }
  std::mt19937& random() { return random_; }

 private:
  kit::Library library_;
  kit::Device device_;
  std::mt19937 random_{7};
  synDataType type_ = syn_type_float;
};

// Counts the windows by trying them, as a check on the library's formula.
unsigned windows(int size, int before, int after, int taps, int dilation, int stride, bool full) {
  unsigned count = 0;
  for (int start = -before;; start += stride, ++count) {
    const int overhang = start + (taps - 1) * dilation + 1 - (size + after);
    if (overhang > 0 && !(full && overhang < stride && start < size)) {
      return count;
    }
  }
}

// The pixels under a pool's window, with a zero for each place on padding if that is asked for.
std::vector<double> under_window(const Array& x, const ns_SpatialReduction::Params& p, Index at,
                                 bool with_padding) {
  std::vector<double> values;
  for (int tap = 0; tap < p.kernel_w * p.kernel_h; ++tap) {
    const int w =
        static_cast<int>(at[1]) * p.stride_w + tap % p.kernel_w * p.dilation_w - p.pad_w_begin;
    const int h =
        static_cast<int>(at[2]) * p.stride_h + tap / p.kernel_w * p.dilation_h - p.pad_h_begin;
    if (const auto value = x.pixel(at[0], w, h, at[3])) {
      values.push_back(*value);
    } else if (with_padding && w < static_cast<int>(x.sizes[1]) + p.pad_w_end &&
               h < static_cast<int>(x.sizes[2]) + p.pad_h_end) {
      values.push_back(0);
    }
  }
  return values;
}

}  // namespace

TEST_CASE_FIXTURE(Trials, "synapse kernels: functions of one element") {
  const std::map<std::string, double (*)(double)> functions{
      {"relu", [](double x) { return x > 0 ? x : 0; }},
      {"gelu", [](double x) { return x * (1 + erf(x / sqrt(2))) / 2; }},
      {"sigmoid", [](double x) { return (1 + tanh(x / 2)) / 2; }},
      {"rsqrt", [](double x) { return pow(x, -0.5); }},
      {"neg", [](double x) { return -x; }},
      {"tanh", tanh},
      {"exp", exp},
      {"log", log},
      {"sqrt", sqrt},
      {"abs", fabs},
      {"sin", sin},
      {"cos", cos}};
  repeat(3, [&] {
    for (const auto& entry : functions) {
      const bool needs_positive = entry.first == "log" || entry.first.ends_with("sqrt");
      const Array x = array(shape(), needs_positive ? 0.01F : -3);
      expect(typed(entry.first), {x}, x.sizes, {}, [&](Index at) { return entry.second(x[at]); });
    }
  });
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: functions of two elements broadcast both ways") {
  const std::map<std::string, std::function<double(double, double)>> functions{
      {"add", std::plus()},
      {"sub", std::minus()},
      {"mult", std::multiplies()},
      {"div", std::divides()},
      {"customdiv", std::divides()},
      {"max", fmax},
      {"min", fmin}};
  repeat(5, [&] {
    for (const auto& entry : functions) {
      Sizes sizes = shape();
      const Array x = array(with_ones(sizes));
      const Array y = array(with_ones(sizes));
      std::ranges::transform(x.sizes, y.sizes, sizes.begin(), std::ranges::max);
      expect(typed(entry.first), {x, y}, sizes, {},
             [&](Index at) { return entry.second(x[at], y[at]); });
    }
  });
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: casts round to nearest even and keep NaN") {
  const float step = 1.0F / 128;  // between bf16 values from 1 to 2
  const Floats values{1 + step / 2, 1 + 3 * step / 2, 1 + step * 0.51F, 3.4e38F,
                      std::bit_cast<float>(0x7F800001)};
  const Floats narrow = run("cast_f32_to_bf16", {{{5}, values}}, {5}, {}, syn_type_bf16);
  CHECK((Floats(narrow.begin(), narrow.end() - 1) == Floats{1, 1 + 2 * step, 1 + step, INFINITY}));
  CHECK(std::isnan(narrow.back()));

  use(syn_type_bf16);
  const Array x = array(shape());
  CHECK((run("cast_bf16_to_f32", {x}, x.sizes, {}, syn_type_float) == x.values));
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: matrix products") {
  repeat(30, [&] {
    const synGEMMParams params{pick(0, 1) == 1, pick(0, 1) == 1};
    const bool is_batched = pick(0, 1) == 1;
    const unsigned m = size(9);
    const unsigned n = size(20);
    const unsigned k = size(12);
    const auto matrices = [&](unsigned columns, unsigned rows, bool is_transposed) {
      Sizes sizes = is_batched ? with_ones({1, 1, 3, 2, 2}) : Sizes(2);
      sizes[is_transposed ? 1 : 0] = columns;
      sizes[is_transposed ? 0 : 1] = rows;
      return array(sizes);
    };
    std::vector<Array> in{matrices(k, m, params.transpose_a), matrices(n, k, params.transpose_b)};
    Sizes sizes{n, m};
    for (size_t dim = 2; dim < in[0].sizes.size(); ++dim) {
      sizes.push_back(std::max(in[0].sizes[dim], in[1].sizes[dim]));
    }
    if (pick(0, 1) == 1) {
      in.push_back(array({n}));
    }
    expect(is_batched ? "batch_gemm" : "gemm", in, sizes, params, [&](Index at) {
      const auto row = in[0].line({at[1], at[1], at[2], at[3], at[4]}, params.transpose_a ? 1 : 0);
      const auto column =
          in[1].line({at[0], at[0], at[2], at[3], at[4]}, params.transpose_b ? 0 : 1);
      return std::inner_product(row.begin(), row.end(), column.begin(),
                                in.size() == 3 ? in[2][at] : 0);
    });
  });

  use(syn_type_bf16);
  const Array x{{2}, {256, 1}};
  CHECK(run("gemm", {x, x}, {1}, synGEMMParams{false, true}, syn_type_float).at(0) == 65537);
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: convolution") {
  repeat(25, [&] {
    const synConvolutionParams p{size(3),    size(3),    size(3), size(3), pick(0, 2), pick(0, 2),
                                 pick(0, 2), pick(0, 2), size(2), size(2), size(3)};
    const unsigned channels = size(3);
    const unsigned filters = size(3);
    std::vector<Array> in{array({channels * p.nGroups, 4 + size(4), 4 + size(4), size(2)}),
                          array({filters * p.nGroups, channels, p.kW, p.kH})};
    if (pick(0, 1) == 1) {
      in.push_back(array({filters * p.nGroups}));
    }
    const auto s = [](unsigned value) { return static_cast<int>(value); };
    const Sizes& x = in[0].sizes;
    const Sizes sizes{filters * p.nGroups,
                      windows(s(x[1]), p.padL, p.padR, s(p.kW), s(p.dilW), s(p.dW), false),
                      windows(s(x[2]), p.padT, p.padB, s(p.kH), s(p.dilH), s(p.dH), false), x[3]};
    expect("spatial_convolution", in, sizes, p, [&](Index at) {
      double sum = in.size() == 3 ? in[2][at] : 0;
      for (unsigned tap = 0; tap < channels * p.kW * p.kH; ++tap) {
        const Index w{at[0], tap % channels, tap / channels % p.kW, tap / channels / p.kW};
        sum += in[1][w] * in[0]
                              .pixel(at[0] / filters * channels + w[1],
                                     s(at[1] * p.dW + w[2] * p.dilW) - p.padL,
                                     s(at[2] * p.dH + w[3] * p.dilH) - p.padT, at[3])
                              .value_or(0);
      }
      return sum;
    });
  });
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: pooling") {
  repeat(25, [&] {
    const bool full = pick(0, 1) == 1;
    const ns_SpatialReduction::Params p{pick(0, 2),
                                        pick(0, 2),
                                        pick(0, 2),
                                        pick(0, 2),
                                        pick(1, 3),
                                        pick(1, 3),
                                        pick(1, 3),
                                        pick(1, 3),
                                        pick(1, 2),
                                        pick(1, 2),
                                        full ? POOLING_CONVENTION_FULL : POOLING_CONVENTION_VALID};
    const Array x = array({size(3), 4 + size(4), 4 + size(4), size(2)});
    const Sizes sizes{x.sizes[0],
                      windows(static_cast<int>(x.sizes[1]), p.pad_w_begin, p.pad_w_end, p.kernel_w,
                              p.dilation_w, p.stride_w, full),
                      windows(static_cast<int>(x.sizes[2]), p.pad_h_begin, p.pad_h_end, p.kernel_h,
                              p.dilation_h, p.stride_h, full),
                      x.sizes[3]};
    expect(typed("maxpool_2d"), {x}, sizes, p, [&](Index at) {
      const auto values = under_window(x, p, at, false);
      return values.empty() ? -HUGE_VAL : std::ranges::max(values);
    });
    for (const int with_padding : {0, 1}) {
      expect(typed("avg_pool_2d"), {x}, sizes, ns_AveragePooling::Params{p, with_padding},
             [&](Index at) {
               const auto values = under_window(x, p, at, with_padding == 1);
               return values.empty() ? 0 : mean_of(values);
             });
    }
  });
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: reductions and softmax along any dimension") {
  const std::map<std::string, double (*)(const std::vector<double>&)> reductions{
      {"reduce_sum", sum_of},
      {"reduce_mean", mean_of},
      {"reduce_max", [](const std::vector<double>& line) { return std::ranges::max(line); }},
      {"reduce_min", [](const std::vector<double>& line) { return std::ranges::min(line); }}};
  repeat(12, [&] {
    const Array x = array(shape());
    const unsigned dim = size(static_cast<int>(x.sizes.size())) - 1;
    Sizes sizes = x.sizes;
    sizes[dim] = 1;
    for (const auto& entry : reductions) {
      expect(typed(entry.first), {x}, sizes, ns_Reduction::Params{dim},
             [&](Index at) { return entry.second(x.line(at, dim)); });
    }
    expect(typed("softmax"), {x}, x.sizes, ns_Softmax::Params{static_cast<int>(dim)},
           [&](Index at) {
             double sum = 0;
             for (const double value : x.line(at, dim)) {
               sum += exp(value);
             }
             return exp(x[at]) / sum;
           });
  });

  use(syn_type_float);
  expect("softmax_fwd_f32", {{{2}, {1e6, 1e6}}}, {2}, {}, [](Index) { return 0.5; });
  CHECK(std::isnan(run("reduce_max_fwd_f32", {{{3}, {1, NAN, 2}}}, {1}, ns_Reduction::Params{0},
                       syn_type_float)[0]));
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: layer norm") {
  repeat(12, [&] {
    const Array x = array(shape());
    const Array beta = array({x.sizes[0]});
    const Array gamma = array({x.sizes[0]});
    const auto normalized = [&x](Index at, double epsilon) {
      std::vector<double> line = x.line(at, 0);
      const double mean = mean_of(line);
      std::ranges::transform(line, line.begin(),
                             [mean](double value) { return pow(value - mean, 2); });
      return (x[at] - mean) / sqrt(mean_of(line) + epsilon);
    };
    expect(typed("layer_norm"), {x}, x.sizes, {}, [&](Index at) { return normalized(at, 1e-5); });
    expect(typed("layer_norm"), {x, beta, gamma}, x.sizes, ns_LayerNormKernel::Params{true, 0.25},
           [&](Index at) { return normalized(at, 0.25) * gamma[at] + beta[at]; });
  });
}

TEST_CASE_FIXTURE(Trials, "synapse kernels: transpose, copy, reshape and clear") {
  repeat(12, [&] {
    const Array x = array(shape());
    synTransposeParams params{{0, 1, 2, 3, 4}, static_cast<unsigned>(x.sizes.size())};
    std::shuffle(params.permutation, params.permutation + params.tensorDim, random());
    Sizes sizes;
    for (unsigned dim = 0; dim < params.tensorDim; ++dim) {
      sizes.push_back(x.sizes[params.permutation[dim]]);
    }
    expect("transpose", {x}, sizes, params, [&](Index at) {
      Index from{};
      for (unsigned dim = 0; dim < params.tensorDim; ++dim) {
        from[params.permutation[dim]] = at[dim];
      }
      return x[from];
    });
    expect("memcpy", {x}, x.sizes, {}, [&](Index at) { return x[at]; });
    expect("reshape", {x}, sizes, {}, [&](Index at) { return Array{sizes, x.values}[at]; });
    expect("memset", {}, sizes, {}, [](Index) { return 0; });
    expect("all_reduce", {x}, x.sizes, synAllReduceParams{0, 1}, [&](Index at) { return x[at]; });
  });
}
