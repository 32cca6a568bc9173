// The Gaudi model's parts: fusion, calibration, chip files, ranges and phases.
#include <perf_lib_layer_params.h>

#include <shim/phases.hpp>

#include "model/recipe.hpp"
#include "support/graphs.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

const gaudi::Chip& gaudi2() {
  static const gaudi::Chip chip = gaudi::Chip::load("gaudi2");
  return chip;
}

// The graph's nodes by step, as in "0 1|2".
std::string fusion_of(GraphMaker& maker) {
  Strings steps;
  for (const gaudi::Step& step : gaudi::Recipe(maker.graph(), gaudi2(), 1).steps) {
    Strings nodes;
    for (const uint32_t node : step.nodes) {
      nodes.push_back(std::to_string(node));
    }
    steps.push_back(join(nodes, " "));
  }
  return join(steps, "|");
}

double gemm_ns(uint32_t rows, uint32_t depth, uint32_t columns) {
  GraphMaker maker;
  maker.op("gemm", {maker.input({depth, rows}), maker.input({columns, depth})}, {columns, rows});
  return static_cast<double>(gaudi::Recipe(maker.graph(), gaudi2(), 1).duration_ns);
}

std::string refusal_of(const std::string& content) {
  const Sandbox box;
  const std::string file = box.write("chip.json", content);
  try {
    gaudi::Chip::load("gaudi2", file);
    return "accepted";
  } catch (const std::runtime_error& error) {
    return std::string(error.what()).substr(file.size());
  }
}

// A word for each turn: the label where a trace opens, "+" within one, and "." outside.
std::string turns(const char* phase, const char* ranges, const std::string& submissions) {
  const Phases phases(phase, ranges);
  Phases::Counter counter;
  Strings shown;
  for (const char kind : submissions) {
    const Phases::Turn turn = kind == 'L' ? phases.launch(counter) : phases.copy(counter);
    const char* plain = turn.is_traced ? "+" : ".";
    shown.push_back(turn.opens ? turn.label : plain);
  }
  return join(shown, " ");
}

}  // namespace

TEST_CASE("gaudi model: elementwise nodes fuse unless something else needs their output") {
  GraphMaker maker;
  const uint32_t sum = maker.op("add_fwd_bf16", {maker.input({64, 64}), maker.input({64})});
  const uint32_t swish = maker.op("mult_fwd_bf16", {sum, maker.op("sigmoid_fwd_bf16", {sum})});
  CHECK(fusion_of(maker) == "0 1 2");
  const gaudi::Recipe fused(maker.graph(), gaudi2(), 1);
  CHECK(fused.placements[sum].memory == gaudi::Placement::Memory::kRegisters);
  CHECK(fused.steps[0].work.input_bytes == 64 * 64 * 2 + 64 * 2);

  SUBCASE("not into a softmax") {
    maker.op("relu_fwd_bf16", {maker.op("softmax_fwd_bf16", {swish})});
    CHECK(fusion_of(maker) == "0 1 2|3|4");
  }
  SUBCASE("not with a reader outside") {
    maker.op("softmax_fwd_bf16", {sum});
    CHECK(fusion_of(maker) == "0|1 2|3");
  }
  SUBCASE("not where the program reads the tensor") {
    maker.graph().tensors[sum].life = gaudi::Tensor::Life::kPersistent;
    CHECK(fusion_of(maker) == "0|1 2");
  }
  SUBCASE("a reshape is a view, unless it makes an output") {
    maker.op("reshape", {maker.op("softmax_fwd_bf16", {maker.op("reshape", {swish}, {4096})})});
    CHECK(fusion_of(maker) == "0 1 2|4|5");
  }
}

TEST_CASE("gaudi model: Gaudi2 lands near the figures that its users report") {
  const double tflops = 2 * 4096.0 * 4096 * 4096 / gemm_ns(4096, 4096, 4096) / 1000;
  const double weights_gb_s = 8192.0 * 8192 * 2 / gemm_ns(1, 8192, 8192);
  GraphMaker maker;
  maker.op("softmax_fwd_bf16", {maker.op("memcpy", {maker.input({1 << 29})})});
  const gaudi::Recipe recipe(maker.graph(), gaudi2(), 1);
  const double copy_gb_s = 2.0 * (1 << 30) / static_cast<double>(recipe.steps[0].end_ns);

  CHECK((tflops >= 260 && tflops <= 276));
  CHECK((weights_gb_s >= 1200 && weights_gb_s <= 2200));
  CHECK(copy_gb_s == doctest::Approx(1949).epsilon(0.01));
  CHECK(recipe.steps[1].start_ns - recipe.steps[0].end_ns == 1500);
}

TEST_CASE("gaudi model: pooling pays for its window") {
  GraphMaker maker;
  maker.op("avg_pool_2d_fwd_bf16", {maker.input({64, 64, 64, 1})});
  ns_SpatialReduction_Params window{};
  window.kernel_w = window.kernel_h = 31;
  const auto* bytes = reinterpret_cast<const char*>(&window);
  maker.graph().nodes[0].params.assign(bytes, bytes + sizeof window);
  const auto duration_ns =
      static_cast<double>(gaudi::Recipe(maker.graph(), gaudi2(), 1).duration_ns);
  CHECK(64.0 * 64 * 64 * 31 * 31 / duration_ns / 1000 == doctest::Approx(5).epsilon(0.02));
}

TEST_CASE("gaudi model: the chips have their published engines, each with a switch") {
  const Json scheme = read_json(source("schemes/hw_trace.json"));
  const auto has_switch = [&scheme](const std::string& path) {
    const Json* node = &scheme;
    for (const std::string& id : split(path, '.')) {
      const Json::Array& children = (*node)["fields"].items();
      const auto child =
          std::ranges::find(children, Json(id), [](const Json& each) { return each["id"]; });
      if (child == children.end()) {
        return false;
      }
      node = &*child;
    }
    return true;
  };
  for (const auto& [arch, counts] :
       {std::pair("gaudi", "4 8 6 2 10"), {"gaudi2", "2 24 8 2 24"}, {"gaudi3", "8 64 4 2 24"}}) {
    const gaudi::Chip chip = gaudi::Chip::load(arch);
    Strings found;
    for (const gaudi::EngineGroup& group : std::span(chip.groups).first(5)) {
      found.push_back(std::to_string(group.count));
    }
    CHECK(join(found, " ") == counts);
    for (const gaudi::Engine& engine : chip.engines) {
      CHECK_MESSAGE(has_switch(format("archProfileUnits.{}.{}", arch, engine.switch_path)),
                    engine.switch_path);
    }
    for (const gaudi::Monitor& monitor : chip.monitors) {
      CHECK_MESSAGE(has_switch(format("archProfileUnits.{}.{}", arch, monitor.switch_path)),
                    monitor.switch_path);
    }
  }
}

TEST_CASE("gaudi model: a bad chip file is refused with the place and the cause") {
  CHECK(refusal_of("\xEF\xBB\xBF{\r\n// fewer\r\n\"tpc\": {\"count\": 4.0,},\r\n}") == "accepted");
  CHECK(refusal_of("{\n\"tpc\" {}}") == ":2: Missing a colon after a name of object member.");
  CHECK(refusal_of("[]") == ":1: a chip description is a JSON object");
  CHECK(refusal_of(R"({"tpc": {"count": 0}})") == ": tpc.count: expected a number from 1 to 256");
  CHECK(refusal_of(R"({"tpc": {"count": null}})") ==
        ": tpc.count: expected a number from 1 to 256");
  CHECK(refusal_of(R"({"tpc": {"cuont": 4}})") ==
        ": tpc.cuont: a chip description has no such key");
  CHECK(refusal_of(R"({"tpc": {"lane": "TPC"}})") == ": two engines have the lane 'TPC'");
  CHECK_HAS(refusal_of(R"({"monitors": [{"measures": "heat"}]})"),
            "monitors.0.measures: expected one of: dram");
  CHECK(refusal_of(std::string(70'000, '[')) == ": a chip description has at most 64 KiB");
  CHECK_HAS(refusal_of(std::string(60'000, '[')), ":1: ");
}

TEST_CASE("phases turn ranges into traces") {
  CHECK(turns("enq", "1-2", "CLCLCL") == ". 1 . 2 . .");
  CHECK(turns("enq", "10, 2", "LLL") == ". 02 .");
  CHECK(turns("multi-enq", "0-2,4,5-", "CLCLCLLCLCL") == ". 1-2 + + . . 4-4 . 5-end + +");
  CHECK(turns("multi-enq", "2-3,1-2", "LLLL") == "1-3 + + .");
  CHECK(turns("mem", "2-3", "CLCCLC") == ". . 2 3 . .");
  CHECK(turns("profileApi", "1", "LC") == ". .");
  for (const char* bad : {"", "1,", "a", "3-2", "0", "-4", "1-2-3", "99999999999999999999"}) {
    CHECK_THROWS_AS(Ranges{bad}, std::invalid_argument);
  }
}

}  // namespace shim::test
