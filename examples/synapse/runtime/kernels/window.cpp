// Convolution and pooling: a window slides over the width and height of [C, W, H, N].
#include <perf_lib_layer_params.h>

#include <algorithm>
#include <cmath>

#include "kernels/kernel.hpp"

namespace synapse {
namespace {

// The window along the width or the height.
struct Slide {
  int64_t size;  // of the input
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t pad_before;
  int64_t pad_after;

  size_t stops(bool rounds_up) const {
    constexpr int64_t kMost = INT32_MAX;
    require(std::min({taps, stride, dilation}) >= 1 && std::max({taps, stride, dilation}) <= kMost,
            "its kernel sizes, strides and dilations must be from 1 to {}", kMost);
    require(pad_before >= 0 && pad_after >= 0, "its padding is negative");
    const int64_t extent = (taps - 1) * dilation + 1;
    const int64_t room = pad_before + size + pad_after - extent;
    if (room < 0) {
      fail(synInvalidTensorDimensions, "its window spans {} and the padded input only {}", extent,
           room + extent);
    }
    // Rounding up adds no window that would start beyond the input.
    const int64_t whole = room / stride + 1;
    return whole + (rounds_up && room % stride != 0 && position(whole, 0) < size ? 1 : 0);
  }

  int64_t position(int64_t stop, int64_t tap) const {
    return stop * stride + tap * dilation - pad_before;
  }

  // The number of taps that come before a position.
  int64_t taps_before(int64_t stop, int64_t limit) const {
    return std::clamp<int64_t>((limit - position(stop, 0) + dilation - 1) / dilation, 0, taps);
  }
};

// One position of the window.
struct Stop {
  int64_t x;
  int64_t y;
  int64_t image;
};

struct Window {
  Slide across;
  Slide down;

  Sizes output_sizes(const Sizes& input, size_t channels, bool rounds_up) const {
    if (input[4] != 1) {
      fail(synInvalidTensorDimensions, "input 0 is {} instead of [C, W, H, N]", to_text(input));
    }
    return {channels, across.stops(rounds_up), down.stops(rounds_up), input[3], 1};
  }

  // Visits each tap that is not on padding, with the index of its pixel in the input.
  template <class Visit>
  void for_each_tap(const Stop& stop, const Visit& visit) const {
    const int64_t first_x = across.taps_before(stop.x, 0);
    const int64_t end_x = across.taps_before(stop.x, across.size);
    const int64_t end_y = down.taps_before(stop.y, down.size);
    for (int64_t y = down.taps_before(stop.y, 0); y < end_y; ++y) {
      const int64_t row = stop.image * down.size + down.position(stop.y, y);
      for (int64_t x = first_x; x < end_x; ++x) {
        visit(static_cast<size_t>(y * across.taps + x),
              static_cast<size_t>(row * across.size + across.position(stop.x, x)));
      }
    }
  }

  int64_t taps_at(const Stop& stop, bool with_padding) const {
    const auto along = [with_padding](const Slide& slide, int64_t at) {
      return with_padding ? slide.taps_before(at, slide.size + slide.pad_after)
                          : slide.taps_before(at, slide.size) - slide.taps_before(at, 0);
    };
    return along(across, stop.x) * along(down, stop.y);
  }
};

// `fill` gets each stop with the channels of its output pixel, which start as `initial`.
template <class Fill>
void fill_pixels(const Operand& output, float initial, const Fill& fill) {
  const Sizes& sizes = output.sizes;
  Floats result(output.elements(), initial);
  for (size_t pixel = 0; pixel < product(sizes, 1); ++pixel) {
    fill(Stop{static_cast<int64_t>(pixel % sizes[1]),
              static_cast<int64_t>(pixel / sizes[1] % sizes[2]),
              static_cast<int64_t>(pixel / sizes[1] / sizes[2])},
         &result[pixel * sizes[0]]);
  }
  output.store(result);
}

void convolve(const Operands& call, const Window& window, size_t groups) {
  const Floats input = call.inputs[0].load();
  const Floats weights = call.inputs[1].load();
  const size_t channels = call.inputs[0].sizes[0];
  const size_t filters = call.outputs[0].sizes[0];
  const size_t group_channels = channels / groups;
  const size_t group_filters = filters / groups;
  const Floats bias = call.inputs.size() == 3 ? call.inputs[2].load() : Floats(filters);
  fill_pixels(call.outputs[0], 0, [&](const Stop& stop, float* sums) {
    std::ranges::copy(bias, sums);
    window.for_each_tap(stop, [&](size_t tap, size_t pixel) {
      for (size_t channel = 0; channel < channels; ++channel) {
        const float value = input[pixel * channels + channel];
        const float* row = &weights[(tap * group_channels + channel % group_channels) * filters];
        const size_t first = channel / group_channels * group_filters;
        for (size_t filter = first; filter < first + group_filters; ++filter) {
          sums[filter] += value * row[filter];
        }
      }
    });
  });
}

Run convolution(const Signature& node) {
  node.require_counts({2, 3});
  const synDataType type = node.float_type();
  node.require_types(type, node.outputs[0].type == syn_type_float ? syn_type_float : type);
  const auto params = node.params_as<synConvolutionParams>();
  const Sizes& input = node.inputs[0].sizes;
  const size_t filters = node.inputs[1].sizes[0];
  const size_t groups = params.nGroups;
  require(groups != 0 && input[0] % groups == 0 && filters % groups == 0,
          "{} groups do not divide {} channels and {} filters", groups, input[0], filters);
  const Window window{
      {static_cast<int64_t>(input[1]), params.kW, params.dW, params.dilW, params.padL, params.padR},
      {static_cast<int64_t>(input[2]), params.kH, params.dH, params.dilH, params.padT,
       params.padB}};
  node.require_output(0, window.output_sizes(input, filters, false));
  node.require_input(1, {filters, input[0] / groups, params.kW, params.kH, 1});
  if (node.inputs.size() == 3) {
    node.require_input(2, {filters, 1, 1, 1, 1});
  }
  return [window, groups](const Operands& call) { convolve(call, window, groups); };
}

Window pool_window(const Signature& node, const ns_SpatialReduction::Params& params) {
  node.require_counts({1});
  const Sizes& input = node.inputs[0].sizes;
  const Window window{{static_cast<int64_t>(input[1]), params.kernel_w, params.stride_w,
                       params.dilation_w, params.pad_w_begin, params.pad_w_end},
                      {static_cast<int64_t>(input[2]), params.kernel_h, params.stride_h,
                       params.dilation_h, params.pad_h_begin, params.pad_h_end}};
  const bool rounds_up = params.pooling_convention == POOLING_CONVENTION_FULL;
  require(rounds_up || params.pooling_convention == POOLING_CONVENTION_VALID,
          "its pooling convention is unknown");
  node.require_output(0, window.output_sizes(input, input[0], rounds_up));
  return window;
}

Run max_pool(const Signature& node) {
  const Window window = pool_window(node, node.params_as<ns_SpatialReduction::Params>());
  return [window](const Operands& call) {
    const Floats input = call.inputs[0].load();
    const size_t channels = call.inputs[0].sizes[0];
    fill_pixels(call.outputs[0], -INFINITY, [&](const Stop& stop, float* maxima) {
      window.for_each_tap(stop, [&](size_t, size_t pixel) {
        std::transform(maxima, maxima + channels, &input[pixel * channels], maxima, larger<float>);
      });
    });
  };
}

Run average_pool(const Signature& node) {
  const auto params = node.params_as<ns_AveragePooling::Params>();
  return [window = pool_window(node, params),
          with_padding = params.includePadding != 0](const Operands& call) {
    const Floats input = call.inputs[0].load();
    const size_t channels = call.inputs[0].sizes[0];
    fill_pixels(call.outputs[0], 0, [&](const Stop& stop, float* sums) {
      window.for_each_tap(stop, [&](size_t, size_t pixel) {
        std::transform(sums, sums + channels, &input[pixel * channels], sums, std::plus());
      });
      const auto taps =
          static_cast<float>(std::max<int64_t>(window.taps_at(stop, with_padding), 1));
      std::transform(sums, sums + channels, sums, [taps](float sum) { return sum / taps; });
    });
  };
}

}  // namespace

void add_window_kernels(KernelTable& table) {
  table.add("spatial_convolution", convolution);
  table.add_typed("maxpool_2d", max_pool);
  table.add_typed("avg_pool_2d", average_pool);
}

}  // namespace synapse
