#include "model/recipe.hpp"

#include <algorithm>
#include <queue>

#include "model/arena.hpp"
#include "model/fusion.hpp"

namespace gaudi {
namespace {

using Memory = Placement::Memory;

// Things by time, and then by index so that the order is always the same.
using Agenda = std::priority_queue<std::pair<int64_t, uint32_t>,
                                   std::vector<std::pair<int64_t, uint32_t>>, std::greater<>>;

void keep_each_once(Indexes& indexes) {
  std::ranges::sort(indexes);
  indexes.erase(std::unique(indexes.begin(), indexes.end()), indexes.end());
}

// Issues each step as it becomes ready, and gives its outputs memory that is free by then.
class Scheduler {
 public:
  explicit Scheduler(Recipe& recipe)
      : recipe_(recipe),
        device_(*recipe.chip),
        sram_(recipe.chip->sram_bytes),
        unissued_(make_steps(recipe.graph, recipe.storage)),
        issued_as_(unissued_.size()),
        uses_(recipe.graph.tensors.size()) {}

  void run() {
    std::vector<Indexes> followers(unissued_.size());
    Indexes waiting;
    Agenda ready;
    recipe_.steps.reserve(unissued_.size());
    recipe_.cues.reserve(unissued_.size());
    for (uint32_t index = 0; index < unissued_.size(); ++index) {
      const Indexes waits = unissued_[index].waits();
      waiting.push_back(static_cast<uint32_t>(waits.size()));
      for (const uint32_t earlier : waits) {
        followers[earlier].push_back(index);
      }
      if (waits.empty()) {
        ready.emplace(0, index);
      }
      for_each_stored(unissued_[index], [this](uint32_t tensor) { ++uses_[tensor].left; });
    }
    while (!ready.empty()) {
      const auto [ready_ns, index] = ready.top();
      ready.pop();
      issued_as_[index] = static_cast<uint32_t>(recipe_.steps.size());
      issue(recipe_.steps.emplace_back(std::move(unissued_[index])), ready_ns);
      for (const uint32_t follower : followers[index]) {
        if (--waiting[follower] == 0) {
          ready.emplace(renumber_waits(unissued_[follower]), follower);
        }
      }
    }
    recipe_.sram_bytes = sram_.high_water();
    recipe_.workspace_bytes = workspace_.high_water();
  }

 private:
  struct Uses {
    uint32_t left = 0;
    Indexes steps;  // its writer, and then its readers
  };

  template <class Visit>
  void for_each_stored(const Step& step, Visit visit) const {
    for (const Indexes* tensors : {&step.inputs, &step.outputs}) {
      for (const uint32_t tensor : *tensors) {
        visit(recipe_.storage[tensor]);
      }
    }
  }

  // Returns when the step is ready.
  int64_t renumber_waits(Step& step) const {
    int64_t ready_ns = 0;
    for (Indexes* waits : {&step.data_sources, &step.ordered_after}) {
      for (uint32_t& earlier : *waits) {
        earlier = issued_as_[earlier];
        ready_ns = std::max(ready_ns, ends_ns_[earlier] + recipe_.chip->sync_ns);
      }
    }
    return ready_ns;
  }

  void issue(Step& step, int64_t ready_ns) {
    release_memory(ready_ns);
    for (const uint32_t output : step.outputs) {
      place(output, step);
    }
    keep_each_once(step.memory_sources);
    step.work = compute_work(recipe_.graph, step.nodes, step.work.unit, *recipe_.chip);
    count_bytes(step);
    device_.forget_before(ready_ns);
    device_.choose_engines(step.work);
    for (const Indexes* waits : {&step.data_sources, &step.ordered_after, &step.memory_sources}) {
      recipe_.waits.insert(recipe_.waits.end(), waits->begin(), waits->end());
    }
    recipe_.cues.push_back({Load(step.work, *recipe_.chip, recipe_.parts),
                            static_cast<uint32_t>(recipe_.waits.size()), step.work.ranks > 1});
    const Played& played = device_.play(recipe_.cues.back().load, recipe_.parts, ready_ns);
    step.start_ns = played.start_ns;
    step.end_ns = played.end_ns;
    step.busy = played.busy;
    ends_ns_.push_back(played.end_ns);
    recipe_.duration_ns = std::max(recipe_.duration_ns, played.end_ns);
    for_each_stored(step, [this](uint32_t tensor) { note_use(tensor); });
  }

  void note_use(uint32_t tensor) {
    Uses& uses = uses_[tensor];
    uses.steps.push_back(static_cast<uint32_t>(ends_ns_.size() - 1));
    if (--uses.left == 0 && recipe_.placements[tensor].has_offset()) {
      const uint32_t last =
          std::ranges::max(uses.steps, {}, [this](uint32_t step) { return ends_ns_[step]; });
      releases_.emplace(ends_ns_[last] + recipe_.chip->sync_ns, tensor);
    }
  }

  void release_memory(int64_t now_ns) {
    for (; !releases_.empty() && releases_.top().first <= now_ns; releases_.pop()) {
      const uint32_t tensor = releases_.top().second;
      const Placement& placement = recipe_.placements[tensor];
      (placement.memory == Memory::kSram ? sram_ : workspace_)
          .release(placement.offset, recipe_.graph.tensors[tensor].bytes());
    }
  }

  void place(uint32_t tensor, Step& step) {
    if (recipe_.graph.tensors[tensor].life != Tensor::Life::kIntermediate) {
      return;
    }
    const uint64_t bytes = recipe_.graph.tensors[tensor].bytes();
    Indexes overwritten;
    const std::optional<uint64_t> offset = sram_.allocate(tensor, bytes, overwritten);
    recipe_.placements[tensor] =
        offset ? Placement{Memory::kSram, *offset}
               : Placement{Memory::kWorkspace,
                           workspace_.allocate(tensor, bytes, overwritten).value()};
    for (const uint32_t old : overwritten) {
      const Indexes& users = uses_[old].steps;
      step.memory_sources.insert(step.memory_sources.end(),
                                 users.begin() + (users.size() > 1 ? 1 : 0), users.end());
    }
  }

  void count_bytes(Step& step) const {
    const auto count = [&](const Indexes& tensors, uint64_t& all, uint64_t& in_dram) {
      for (const uint32_t tensor : tensors) {
        const uint64_t bytes = recipe_.graph.tensors[tensor].bytes();
        const bool is_near = recipe_.placements[recipe_.storage[tensor]].memory == Memory::kSram;
        all += bytes;
        (is_near ? step.work.sram_bytes : in_dram) += bytes;
      }
    };
    count(step.inputs, step.work.input_bytes, step.work.dram_read_bytes);
    count(step.outputs, step.work.output_bytes, step.work.dram_write_bytes);
  }

  Recipe& recipe_;
  Device device_;
  Arena sram_;
  Arena workspace_{UINT64_MAX / 2};
  std::vector<Step> unissued_;
  Indexes issued_as_;
  std::vector<Uses> uses_;
  std::vector<int64_t> ends_ns_;
  Agenda releases_;
};

}  // namespace

const char* Placement::memory_name() const {
  constexpr std::array kNames{"persistent", "constant", "SRAM", "workspace", "registers"};
  return kNames.at(static_cast<size_t>(memory));
}

Indexes Step::waits() const {
  Indexes all = data_sources;
  all.insert(all.end(), ordered_after.begin(), ordered_after.end());
  all.insert(all.end(), memory_sources.begin(), memory_sources.end());
  keep_each_once(all);
  return all;
}

Recipe::Recipe(Graph source, const Chip& target, uint32_t number)
    : graph(std::move(source)), chip(&target), id(number), storage(find_storage(graph)) {
  for (const Tensor& tensor : graph.tensors) {
    Placement& placement = placements.emplace_back();
    if (tensor.life != Tensor::Life::kIntermediate) {
      placement.memory = tensor.life == Tensor::Life::kConstant ? Memory::kConstant : Memory::kUser;
    }
  }
  Scheduler(*this).run();
  for (uint32_t tensor = 0; tensor < storage.size(); ++tensor) {
    placements[tensor] = placements[storage[tensor]];
  }
}

std::vector<CommandBuffer> command_buffers(const Recipe& recipe) {
  std::vector<CommandBuffer> buffers;
  for (const Engine& engine : recipe.chip->engines) {
    buffers.push_back({&engine, {}});
  }
  for (uint32_t step = 0; step < recipe.steps.size(); ++step) {
    const Indexes waits = recipe.steps[step].waits();
    for (uint32_t part = 0; part < recipe.steps[step].busy.size(); ++part) {
      std::vector<Command>& buffer = buffers[recipe.steps[step].busy[part].engine].commands;
      for (const uint32_t earlier : waits) {
        buffer.push_back({Command::Kind::kWait, earlier, 0});
      }
      buffer.push_back({Command::Kind::kExecute, step, part});
      buffer.push_back({Command::Kind::kSignal, step, part});
    }
  }
  std::erase_if(buffers, [](const CommandBuffer& buffer) { return buffer.commands.empty(); });
  return buffers;
}

}  // namespace gaudi
