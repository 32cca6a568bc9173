// Building, compiling and storing graphs, and what the library says to bad ones.
#include <synapse_kit.hpp>

#include "support/profile.hpp"

using namespace shim::test;

// The binary interface of SynapseAI_Core.
static_assert(sizeof(synLaunchTensorInfo) == 40 && sizeof(synLaunchTensorInfoExt) == 48);
static_assert(sizeof(synTensorGeometry) == 24 && sizeof(synTensorDescriptor) == 96);
static_assert(sizeof(synDeviceInfo) == 48 && sizeof(synTraceEvent) == 112);
static_assert(sizeof(TensorMetadataInfo) == 96 && sizeof(ns_AveragePooling::Params) == 48);
static_assert(synUnsupported == 18 && synFail == 26 && synTraceDevice == 3);

namespace {

using kit::Floats;
using kit::Sizes;

template <class Body>
synStatus status_of(const Body& body) {
  try {
    body();
    return synSuccess;
  } catch (const kit::Error& error) {
    return error.status;
  }
}

synStatus one_node(const char* guid, const std::vector<Sizes>& inputs, const Sizes& output,
                   kit::Params params = {}, synDataType type = syn_type_float) {
  return status_of([&] {
    kit::Graph graph;
    std::vector<kit::Tensor> tensors;
    tensors.reserve(inputs.size());
    for (const Sizes& sizes : inputs) {
      tensors.push_back(graph.tensor("", sizes, type));
    }
    graph.node(guid, "", tensors, {graph.tensor("", output, type)}, params);
    graph.compile("one");
  });
}

struct Building : Sandbox {
  kit::Library library;
  kit::Device device;
  kit::Graph graph;
  kit::Tensor x = graph.tensor("x", {2});

  // The status, and the build log after it.
  std::string compile() const {
    synRecipeHandle recipe = nullptr;
    const synStatus status = synGraphCompile(&recipe, graph.handle(), "r", (*this / "log").c_str());
    return std::to_string(status) + " " + read_text(*this / "log");
  }

  synSectionHandle section(bool is_persistent) const {
    synSectionHandle made = nullptr;
    KIT_CALL(synSectionCreate, &made, 0, graph.handle());
    KIT_CALL(synSectionSetPersistent, made, is_persistent);
    return made;
  }

  Floats run(synRecipeHandle recipe, const Floats& input) const {
    kit::Runner runner(device, recipe);
    runner.set("x", input);
    runner.run();
    return runner.get("y");
  }
};

}  // namespace

TEST_CASE_FIXTURE(kit::Library, "synapse: a node with the wrong shapes does not compile") {
  const synStatus bad = synInvalidTensorDimensions;
  CHECK(one_node("add_fwd_f32", {{2, 3}, {2}}, {2, 3, 1}) == synSuccess);
  CHECK(one_node("add_fwd_f32", {{2, 3}, {3}}, {2, 3}) == bad);
  CHECK(one_node("relu_fwd_f32", {{2, 3}}, {3, 2}) == bad);
  CHECK(one_node("gemm", {{2, 3}, {4, 5}}, {4, 3}) == bad);
  CHECK(one_node("gemm", {{2, 3}, {4, 2}, {3}}, {4, 3}) == bad);
  CHECK(one_node("gemm", {{2, 3, 2}, {4, 2}}, {4, 3, 2}) == bad);
  CHECK(one_node("batch_gemm", {{2, 3, 2}, {4, 2, 3}}, {4, 3, 3}) == bad);
  CHECK(one_node("reshape", {{2, 3}}, {7}) == bad);
  CHECK(one_node("memcpy", {{2, 3}}, {6}) == bad);
  CHECK(one_node("layer_norm_fwd_f32", {{4, 2}, {4}, {2}}, {4, 2}) == bad);
  CHECK(one_node("spatial_convolution", {{2, 4, 4}, {3, 1}}, {3, 4, 4}, synConvolutionParams{}) ==
        bad);
  CHECK(one_node("spatial_convolution", {{2, 4, 4}, {3, 2, 5}}, {3, 1, 4},
                 synConvolutionParams{5}) == bad);
  for (const Sizes& sizes : {Sizes{}, {2, 0}, Sizes(6, 1), Sizes(5, 1U << 31)}) {
    CHECK(one_node("memset", {}, sizes) == bad);
  }
}

TEST_CASE_FIXTURE(kit::Library, "synapse: nor does one with the wrong guid, types or parameters") {
  const synStatus bad = synInvalidArgument;
  CHECK(one_node("relu_f32", {{2}}, {2}) == synSuccess);
  CHECK(one_node("memcpy", {{2}}, {2}, {}, syn_type_int8) == synSuccess);
  CHECK(one_node("rleu_fwd_f32", {{2}}, {2}) == bad);
  CHECK(one_node("add_fwd_f32", {{2}}, {2}) == bad);
  CHECK(one_node("gemm", {}, {2}) == bad);
  CHECK(one_node("relu_fwd_bf16", {{2}}, {2}) == bad);
  CHECK(one_node("cast_f32_to_bf16", {{2}}, {2}) == bad);
  CHECK(one_node("gemm", {{1}, {1}}, {1}, {}, syn_type_int32) == bad);
  CHECK(one_node("memcpy", {{2}}, {2}, {}, syn_type_na) == bad);
  CHECK(one_node("relu_fwd_f32", {{2}}, {2}, 1.0F) == bad);
  CHECK(one_node("reduce_sum_fwd_f32", {{2}}, {1}) == bad);
  CHECK(one_node("reduce_sum_fwd_f32", {{2}}, {2}, ns_Reduction::Params{1}) == bad);
  CHECK(one_node("softmax_fwd_f32", {{2}}, {2}, ns_Softmax::Params{-1}) == bad);
  CHECK(one_node("transpose", {{2, 2}}, {2, 2}, synTransposeParams{{1, 1}, 2}) == bad);
  CHECK(one_node("transpose", {{2, 2}}, {2, 2}, synTransposeParams{{1, 0}, 9}) == bad);
  CHECK(one_node("maxpool_2d_fwd_f32", {{2, 2}}, {2, 2}, ns_SpatialReduction::Params{}) == bad);
  CHECK(one_node("spatial_convolution", {{3}, {2}}, {2}, synConvolutionParams{.nGroups = 2}) ==
        bad);
  CHECK(one_node("all_reduce", {{2}}, {2}, synAllReduceParams{0, 0}) == bad);
  CHECK(one_node("all_reduce", {{2}}, {2}, synAllReduceParams{0, 17}) == bad);
}

TEST_CASE_FIXTURE(Building, "synapse: a badly connected graph is refused, with the cause") {
  const kit::Tensor y = graph.tensor("y", {2});
  SUBCASE("empty") { CHECK(compile() == "1 error: the graph has no nodes\n"); }
  SUBCASE("two producers") {
    graph.node("neg_fwd_f32", "a", {x}, {y});
    graph.node("abs_fwd_f32", "b", {x}, {y});
    CHECK(compile() == "1 error: the tensor 'y' is written by both 'a' and 'b'\n");
  }
  SUBCASE("a cycle") {
    graph.op("neg_fwd_f32", "behind", {y});
    graph.node("add_fwd_f32", "loop", {x, y}, {y});
    CHECK(compile() == "1 error: the node 'loop' is on a cycle\n");
  }
  SUBCASE("a cycle through a dependency") {
    const synNodeId first = graph.node("neg_fwd_f32", "a", {x}, {y});
    const synNodeId second = graph.node("neg_fwd_f32", "b", {y}, {graph.tensor("z", {2})});
    const synNodeId unknown = 1;
    CHECK(synNodeDependencySet(graph.handle(), &unknown, &first, 1, 1) == synInvalidArgument);
    CHECK(synNodeDependencySet(graph.handle(), &second, &first, 1, 1) == synSuccess);
    CHECK_HAS(compile(), "is on a cycle");
  }
  SUBCASE("one name twice") {
    graph.op("neg_fwd_f32", "x", {x});
    CHECK(compile() == "21 error: two persistent tensors are named 'x'\n");
  }
  SUBCASE("a constant as output") {
    graph.node("neg_fwd_f32", "a", {x}, {graph.constant("c", {2}, {1, 2})});
    CHECK(compile() == "1 error: the node 'a' (neg_fwd_f32): it writes the constant 'c'\n");
  }
  SUBCASE("workspace that nothing writes") {
    graph.op("neg_fwd_f32", "a", {graph.tensor("t", {2}, syn_type_float, section(false))});
    CHECK_HAS(compile(), "1 error: the tensor 't' is read, but");
  }
  SUBCASE("an unknown layout") {
    const char* layout = "NCHW";
    CHECK(synNodeCreate(graph.handle(), &x.handle, &y.handle, 1, 1, nullptr, 0, "memcpy", nullptr,
                        &layout, nullptr) == synUnsupported);
  }
}

TEST_CASE_FIXTURE(Building, "synapse: nodes are sorted, and outlive their tensors' handles") {
  const kit::Tensor middle = graph.tensor("middle", {2});
  graph.op("neg_fwd_f32", "y", {middle});
  graph.node("mult_fwd_f32", "square", {x, x}, {middle});
  CHECK(synTensorDestroy(middle.handle) == synSuccess);
  CHECK(compile() ==
        "0 recipe r: 128 bytes of workspace\n"
        "square: mult_fwd_f32(x f32 [2], x f32 [2]) -> middle f32 [2]\n"
        "y: neg_fwd_f32(middle f32 [2]) -> y f32 [2]\n");
  CHECK(run(graph.compile("r"), {2, 3}) == Floats{-4, -9});
}

TEST_CASE_FIXTURE(Building, "synapse: a tensor can be described piece by piece") {
  kit::Tensor scale{nullptr, {2}, syn_type_float};
  synTensor other = nullptr;
  KIT_CALL(synTensorHandleCreate, &scale.handle, graph.handle(), DATA_TENSOR, "scale");
  CHECK(synTensorHandleCreate(&other, graph.handle(), DATA_TENSOR, "scale") ==
        synNameIsAlreadyUsed);
  CHECK(synTensorHandleCreate(&other, graph.handle(), SHAPE_TENSOR, "") == synUnsupported);
  graph.op("mult_fwd_f32", "y", {x, scale});
  CHECK_HAS(compile(), "the tensor 'scale': it has no geometry");

  synTensorGeometry geometry{{2}, 1};
  synTensorDeviceLayout layout{{}, syn_type_float};
  float values[] = {10, 100};
  KIT_CALL(synTensorSetGeometry, scale.handle, &geometry, synGeometrySizes);
  KIT_CALL(synTensorSetDeviceLayout, scale.handle, &layout);
  KIT_CALL(synTensorSetHostPtr, scale.handle, values, 4, syn_type_float, true);
  CHECK_HAS(compile(), "it needs 8 bytes of f32, and its host data is 4 bytes of f32");
  KIT_CALL(synTensorSetHostPtr, scale.handle, values, 8, syn_type_float, true);
  values[0] = 0;
  CHECK(run(graph.compile("r"), {2, 3}) == Floats{20, 300});

  geometry.sizes[0] = 1;
  CHECK(synTensorSetGeometry(scale.handle, &geometry, synGeometryMinSizes) == synUnsupported);
  CHECK(synTensorAssignToSection(scale.handle, section(true), 0) == synInvalidArgument);
  KIT_CALL(synTensorGetGeometry, scale.handle, &geometry, synGeometryMinSizes);
  CHECK(geometry.sizes[0] == 2);
  char name[6];
  CHECK(synTensorGetName(scale.handle, 5, name) == synInvalidArgument);
  KIT_CALL(synTensorGetName, scale.handle, 6, name);
  CHECK(std::string(name) == "scale");

  kit::Graph stranger;
  CHECK(status_of([&] { stranger.op("memcpy", "z", {scale}); }) == synInvalidArgument);
  KIT_CALL(synGraphDestroy, graph.handle());
  CHECK(synTensorGetDeviceLayout(scale.handle, &layout) == synInvalidArgument);
  CHECK(synTensorGetDeviceLayout(x.handle, &layout) == synSuccess);
}

TEST_CASE_FIXTURE(Building, "synapse: a recipe comes back from its file") {
  // Two halves that a section joins, so only the dependency orders the nodes.
  synSectionHandle joined = section(false);
  const synNodeId reader =
      graph.node("memcpy", "\"join\"\n\xff", {graph.tensor("all", {4}, syn_type_float, joined)},
                 {graph.tensor("y", {4}, syn_type_float, section(true))});
  const synNodeId writers[] = {
      graph.node("softmax_fwd_f32", "low", {x}, {graph.tensor("a", {2}, syn_type_float, joined, 0)},
                 ns_Softmax::Params{0}),
      graph.node("add_fwd_f32", "high", {x, graph.constant("c", {2}, {1, 2})},
                 {graph.tensor("b", {2}, syn_type_float, joined, 8)})};
  KIT_CALL(synNodeDependencySet, graph.handle(), writers, &reader, 2, 1);
  synRecipeHandle recipe = graph.compile("r");
  KIT_CALL(synRecipeSerialize, recipe, (*this / "first").c_str());
  CHECK(synRecipeSerialize(recipe, (*this / "no/folder").c_str()) == synFail);
  CHECK(run(recipe, {5, 5}) == Floats{0.5, 0.5, 6, 7});

  const std::string text = read_text(*this / "first");
  KIT_CALL(synRecipeDeSerialize, &recipe, write("saved", "\xEF\xBB\xBF" + text + "\r\n").c_str());
  KIT_CALL(synRecipeSerialize, recipe, (*this / "second").c_str());
  CHECK(read_text(*this / "second") == text);
  CHECK(run(recipe, {5, 5}) == Floats{0.5, 0.5, 6, 7});

  CHECK(synRecipeDeSerialize(&recipe, (*this / "absent").c_str()) == synWrongParamsFile);
  for (const std::string& bad : {std::string(), std::string("[]"), std::string(100'000, '['),
                                 text.substr(0, text.size() / 2)}) {
    CHECK(synRecipeDeSerialize(&recipe, write("bad", bad).c_str()) == synWrongParamsFile);
  }
  size_t refused = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string damaged = std::string(text).replace(at, 1, "7");
    refused += synRecipeDeSerialize(&recipe, write("bad", damaged).c_str()) != synSuccess ? 1 : 0;
  }
  CHECK(refused > text.size() * 3 / 4);
}
