// What must hold for any graphs, submitted in any way, on any chip.
#include "model/simulator.hpp"
#include "support/graphs.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

using gaudi::Played;
using gaudi::Recipe;

struct Job {
  std::shared_ptr<const Recipe> recipe;  // null for a copy
  int64_t submitted_ns = 0;
  std::vector<size_t> after;  // by its stream and events
  std::vector<Played> steps;
  int64_t end_ns = 0;
};

class Notetaker : public gaudi::Audience {
 public:
  explicit Notetaker(Job& job) : job_(job) {}
  void played(uint32_t /*step*/, const gaudi::Work& /*work*/, const Played& played) override {
    job_.steps.push_back(played);
  }
  void ended(int64_t /*start_ns*/, int64_t end_ns) override { job_.end_ns = end_ns; }

 private:
  Job& job_;
};

// Submissions come much faster than the device works, so that they compete.
std::deque<Job> play_at_random(const gaudi::Chip& chip, unsigned seed) {
  std::mt19937 random(seed);
  const std::array recipes{std::make_shared<const Recipe>(random_graph(random), chip, 1),
                           std::make_shared<const Recipe>(random_graph(random), chip, 2)};
  const std::array streams{gaudi::make_moment(), gaudi::make_moment(), gaudi::make_moment()};
  std::array<std::vector<size_t>, 3> before;
  gaudi::Simulator simulator;
  simulator.add_device(0, chip);
  std::deque<Job> jobs;
  for (int64_t now_ns = 0; jobs.size() < 12; now_ns += static_cast<int64_t>(random() % 20'000)) {
    const size_t stream = random() % streams.size();
    if (const size_t other = random() % 8; other < streams.size()) {
      const gaudi::Moment event = gaudi::make_moment();
      simulator.order(0, streams.at(other), event, now_ns);
      simulator.order(0, event, streams.at(stream), now_ns);
      const std::vector<size_t> awaited = before.at(other);
      before.at(stream).insert(before.at(stream).end(), awaited.begin(), awaited.end());
    }
    Job& job = jobs.emplace_back(Job{
        random() % 3 == 0 ? nullptr : recipes.at(random() % 2), now_ns, before.at(stream), {}, 0});
    before.at(stream) = {jobs.size() - 1};
    if (job.recipe != nullptr) {
      simulator.launch(0, streams.at(stream), now_ns, job.recipe, std::make_unique<Notetaker>(job));
    } else {
      simulator.copy(0, streams.at(stream), now_ns, static_cast<gaudi::Copy>(random() % 4),
                     random() % (1U << 26), std::make_unique<Notetaker>(job));
    }
  }
  return jobs;
}

template <class Check>
void for_random_runs(Check check) {
  const Sandbox box;
  const std::string small =
      box.write("small.json", R"({"memory": {"sram_mib": 1}, "tpc": {"count": 3}})");
  for (const gaudi::Chip& chip :
       {gaudi::Chip::load("gaudi"), gaudi::Chip::load("gaudi2"), gaudi::Chip::load("gaudi3"),
        gaudi::Chip::load("gaudi2", small)}) {
    for (unsigned seed = 0; seed < 60; ++seed) {
      INFO(chip.name, ", seed ", seed);
      check(chip, play_at_random(chip, seed));
    }
  }
}

// For each of the graph's nodes: how it was played, or null if it is a view.
std::vector<const Played*> by_node(const Job& job) {
  std::vector<const Played*> played(job.recipe->graph.nodes.size());
  for (size_t step = 0; step < job.steps.size(); ++step) {
    for (const uint32_t node : job.recipe->steps[step].nodes) {
      REQUIRE(std::exchange(played[node], &job.steps[step]) == nullptr);
    }
  }
  return played;
}

void check_dependencies(const Job& job) {
  const gaudi::Graph& graph = job.recipe->graph;
  const std::vector<const Played*> played = by_node(job);
  std::vector<const Played*> writers(graph.tensors.size());
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    const gaudi::Node& node = graph.nodes[index];
    REQUIRE((played[index] != nullptr || node.guid == "reshape"));
    writers[node.outputs[0]] = played[index] != nullptr ? played[index] : writers[node.inputs[0]];
    std::vector<const Played*> before;
    for (const uint32_t input : node.inputs) {
      before.push_back(writers[input]);
    }
    for (const uint32_t earlier : node.after) {
      before.push_back(played[earlier]);
    }
    for (const Played* earlier : before) {
      REQUIRE((played[index] == nullptr || earlier == nullptr || earlier == played[index] ||
               earlier->end_ns <= played[index]->start_ns));
    }
  }
}

void check_limits(const gaudi::Chip& chip, const Recipe& recipe, const gaudi::Step& step,
                  const Played& played) {
  const auto duration_ns = static_cast<double>(played.end_ns - played.start_ns);
  const std::vector<gaudi::Tensor>& tensors = recipe.graph.tensors;
  std::array<double, 2> bytes{};
  for (const gaudi::Indexes& side : {step.inputs, step.outputs}) {
    for (const uint32_t tensor : side) {
      bytes.at(recipe.placements[tensor].memory == gaudi::Placement::Memory::kSram ? 1 : 0) +=
          static_cast<double>(tensors[tensor].bytes());
    }
  }
  REQUIRE(bytes[0] / duration_ns <= chip.dram_gb_s * 1.000001);
  REQUIRE(bytes[1] / duration_ns <= chip.sram_gb_s * 1.000001);
  const gaudi::Tensor& output = tensors[step.outputs[0]];
  const auto elements = static_cast<double>(output.elements());
  if (step.operation == "gemm") {
    const double flops = 2 * elements * tensors[step.inputs[0]].sizes[0];
    REQUIRE(flops / duration_ns / 1000 <=
            (output.data_type == syn_type_bf16 ? chip.mme_bf16_tflops : chip.mme_f32_tflops));
  } else if (step.work.unit == gaudi::Unit::kTpc) {
    REQUIRE(2 * elements * static_cast<double>(step.nodes.size()) / duration_ns / 1000 <=
            chip.tpc_bf16_tflops);
  } else {
    REQUIRE(static_cast<double>(output.bytes()) / duration_ns <= chip.dma_gb_s);
  }
}

struct Tenancy {
  gaudi::Placement placement;
  uint64_t bytes = 0;
  int64_t from_ns = INT64_MAX;
  int64_t to_ns = 0;

  bool collides(const Tenancy& other) const {
    return placement.memory == other.placement.memory && from_ns < other.to_ns &&
           other.from_ns < to_ns && placement.offset < other.placement.offset + other.bytes &&
           other.placement.offset < placement.offset + bytes;
  }
};

std::vector<Tenancy> tenancies_of(const Job& job) {
  const Recipe& recipe = *job.recipe;
  std::vector<Tenancy> all(recipe.graph.tensors.size());
  for (size_t step = 0; step < job.steps.size(); ++step) {
    for (const gaudi::Indexes& side : {recipe.steps[step].inputs, recipe.steps[step].outputs}) {
      for (const uint32_t tensor : side) {
        Tenancy& tenancy = all[recipe.storage[tensor]];
        tenancy = {recipe.placements[tensor], recipe.graph.tensors[tensor].bytes(),
                   std::min(tenancy.from_ns, job.steps[step].start_ns),
                   std::max(tenancy.to_ns, job.steps[step].end_ns)};
      }
    }
  }
  std::erase_if(all, [](const Tenancy& tenancy) { return !tenancy.placement.has_offset(); });
  return all;
}

}  // namespace

TEST_CASE("gaudi model: no engine does two things at once") {
  for_random_runs([](const gaudi::Chip& chip, const std::deque<Job>& jobs) {
    std::vector<std::map<int64_t, int64_t>> engines(chip.engines.size());
    for (const Job& job : jobs) {
      for (const Played& step : job.steps) {
        for (const gaudi::Busy& busy : step.busy) {
          REQUIRE((busy.start_ns < busy.end_ns &&
                   engines.at(busy.engine).emplace(busy.start_ns, busy.end_ns).second));
        }
      }
    }
    for (const auto& spans : engines) {
      REQUIRE((std::ranges::adjacent_find(spans, [](auto& left, auto& right) {
                 return left.second > right.first;
               }) == spans.end()));
    }
  });
}

TEST_CASE("gaudi model: work waits for its launch, stream, events and inputs") {
  for_random_runs([](const gaudi::Chip&, const std::deque<Job>& jobs) {
    for (const Job& job : jobs) {
      const int64_t start_ns = std::ranges::min(job.steps, {}, &Played::start_ns).start_ns;
      REQUIRE(start_ns > job.submitted_ns);
      REQUIRE(job.end_ns == std::ranges::max(job.steps, {}, &Played::end_ns).end_ns);
      for (const size_t earlier : job.after) {
        REQUIRE(jobs[earlier].end_ns <= start_ns);
      }
      if (job.recipe != nullptr) {
        check_dependencies(job);
      }
    }
  });
}

TEST_CASE("gaudi model: nothing is faster than the chip, alone or together") {
  for_random_runs([](const gaudi::Chip& chip, const std::deque<Job>& jobs) {
    std::map<int64_t, double> changes;
    for (const Job& job : jobs) {
      for (size_t step = 0; step < job.steps.size(); ++step) {
        if (job.recipe != nullptr) {
          check_limits(chip, *job.recipe, job.recipe->steps[step], job.steps[step]);
        }
        for (const auto& [start_ns, end_ns, gb_s] : job.steps[step].dram) {
          REQUIRE((start_ns >= job.steps[step].start_ns && end_ns <= job.steps[step].end_ns));
          changes[start_ns] += gb_s;
          changes[end_ns] -= gb_s;
        }
      }
    }
    double gb_s = 0;
    for (const auto& [time_ns, change] : changes) {
      REQUIRE((gb_s += change) <= chip.dram_gb_s * 1.000001);
    }
  });
}

TEST_CASE("gaudi model: tensors that are in use never share memory") {
  size_t reuses = 0;
  for_random_runs([&reuses](const gaudi::Chip& chip, const std::deque<Job>& jobs) {
    std::vector<Tenancy> in_sram;
    for (const Job& job : jobs) {
      std::vector<Tenancy> in_workspace;  // each launch has its own
      for (const Tenancy& tenancy :
           job.recipe != nullptr ? tenancies_of(job) : std::vector<Tenancy>()) {
        const bool is_in_sram = tenancy.placement.memory == gaudi::Placement::Memory::kSram;
        std::vector<Tenancy>& others = is_in_sram ? in_sram : in_workspace;
        REQUIRE(std::ranges::none_of(
            others, [&](const Tenancy& other) { return tenancy.collides(other); }));
        REQUIRE(tenancy.placement.offset + tenancy.bytes <=
                (is_in_sram ? chip.sram_bytes : job.recipe->workspace_bytes));
        reuses +=
            !others.empty() && others.back().placement.offset >= tenancy.placement.offset ? 1 : 0;
        others.push_back(tenancy);
      }
    }
  });
  CHECK(reuses > 100);
}

TEST_CASE("gaudi model: an idle device plays a recipe as it was scheduled") {
  size_t compared = 0;
  for_random_runs([&compared](const gaudi::Chip& chip, const std::deque<Job>& jobs) {
    const Job& job = jobs.front();
    for (size_t step = 0; job.recipe != nullptr && step < job.steps.size(); ++step, ++compared) {
      REQUIRE(job.steps[step].start_ns - chip.submit_ns == job.recipe->steps[step].start_ns);
      REQUIRE(job.steps[step].end_ns - chip.submit_ns == job.recipe->steps[step].end_ns);
    }
  });
  CHECK(compared > 1000);
}

}  // namespace shim::test
