#include "samples/loops.hpp"

#include <algorithm>
#include <shim/arch/cpu.hpp>
#include <unordered_map>

#include "samples/instructions.hpp"

namespace trace_analyzer::samples {
namespace {

using Work = Instruction::Work;
using Addresses = std::vector<uint64_t>;

// These bound the time that a large program takes.
constexpr size_t kMostAddresses = 2'000;
constexpr size_t kMostInstructionsSearched = 1'000;

constexpr size_t kLongestSpinLoop = 48;

// Empty if there is none.
Addresses shortest_cycle(Instructions& code, uint64_t start) {
  std::unordered_map<uint64_t, uint64_t> came_from;
  Addresses queue{start};
  for (size_t index = 0; index < std::min(queue.size(), kMostInstructionsSearched); ++index) {
    const uint64_t address = queue[index];
    const Instruction& instruction = code.at(address);
    for (const std::optional<uint64_t>& step : {instruction.next, instruction.target}) {
      if (step == start) {
        Addresses cycle{address};
        while (cycle.back() != start) {
          cycle.push_back(came_from[cycle.back()]);
        }
        return cycle;
      }
      if (step && came_from.try_emplace(*step, address).second) {
        queue.push_back(*step);
      }
    }
  }
  return {};
}

// As OpenBLAS's threads wait for work on some processors.
bool only_watches_clock(Instructions& code, const Addresses& cycle) {
  constexpr size_t kLongest = 24;
  const auto count = [&](Work work) {
    return std::ranges::count(cycle, work, [&](uint64_t address) { return code.at(address).work; });
  };
  return cycle.size() <= kLongest && count(Work::kClock) == 1 &&
         count(Work::kOther) + 1 == std::ssize(cycle);
}

void count(Loop& loop, const Instruction& instruction) {
  ++loop.instructions;
  loop.calls += instruction.work == Work::kCall ? 1 : 0;
  loop.scalar_float_instructions += instruction.work == Work::kScalarFloat ? 1 : 0;
  if (instruction.work == Work::kVector) {
    ++loop.vector_instructions;
    loop.vector_bits = std::max(loop.vector_bits, instruction.vector_bits);
  }
}

}  // namespace

const char* Loop::kind() const {
  // One vector instruction among many others only copies a struct, or the like.
  constexpr uint32_t kLeastPart = 8;
  if (vector_instructions * kLeastPart < instructions) {
    return "scalar";
  }
  return scalar_float_instructions * 2 > vector_instructions ? "mixed" : "vector";
}

Loops::Loops(const Tally& tally) {
  std::map<Place, int64_t> times;
  for (const auto& [situation, time] : tally.situations) {
    if (situation.stack != nullptr && situation.stack->module != nullptr) {
      times[{situation.stack->module, situation.stack->address}] += time.cpu_ns;
    }
  }
  std::vector<std::pair<Place, int64_t>> hottest(times.begin(), times.end());
  std::ranges::sort(hottest, std::greater(),
                    [](const auto& each) { return std::pair(each.second, each.first.second); });
  hottest.resize(std::min(hottest.size(), kMostAddresses));
  std::map<const shim_module*, Addresses> by_module;
  for (const auto& [place, time_ns] : hottest) {
    by_module[place.first].push_back(place.second);
  }
  for (const auto& [module, addresses] : by_module) {
    read_module(*module, addresses);
  }
}

void Loops::read_module(const shim_module& module, const Addresses& addresses) {
  const auto code = module.is_unchanged ? Instructions::open(module.path) : nullptr;
  if (code == nullptr) {
    if (*module.path == '/' && Instructions::can_decode()) {
      unread_modules_.insert(module.path);
    }
    return;
  }
  const auto is_pause = [&code](uint64_t address) {
    return code->at(address).work == Work::kPause;
  };
  std::set<std::pair<uint64_t, uint64_t>> counted;
  for (const uint64_t sampled : addresses) {
    const Addresses cycle = shortest_cycle(*code, sampled);
    if (is_pause(sampled - shim::arch::kPauseBytes) || only_watches_clock(*code, cycle) ||
        (cycle.size() <= kLongestSpinLoop && std::ranges::any_of(cycle, is_pause))) {
      spinning_.insert({&module, sampled});
    }
    if (cycle.empty()) {
      continue;
    }
    const uint64_t head = std::ranges::min(cycle);
    Loop& loop = loops_.try_emplace({&module, head}, Loop{&module, head}).first->second;
    loop_of_instruction_[{&module, sampled}] = &loop;
    for (const uint64_t address : cycle) {
      if (counted.insert({head, address}).second) {
        count(loop, code->at(address));
      }
    }
  }
}

const Loop* Loops::around(const shim_frame& frame) const {
  const auto found = loop_of_instruction_.find({frame.module, frame.address});
  return found != loop_of_instruction_.end() ? found->second : nullptr;
}

bool Loops::is_spinning(const shim_frame& frame) const {
  return spinning_.contains({frame.module, frame.address});
}

}  // namespace trace_analyzer::samples
