// The part of a frame that the user has chosen, added up and in order.
#pragma once

#include <array>

#include "base/json.hpp"
#include "capture/live/frame.hpp"

namespace shim::top {

enum class Order : size_t { kTime, kCalls, kMean, kBytes, kErrors };
constexpr std::array<std::string_view, 5> kOrderNames{"time", "calls", "mean", "bytes", "errors"};

struct Choice {
  bool takes(const live::ProcessFrame& process) const {
    return (pid < 0 || process.pid == pid) && (rank < 0 || process.rank == rank);
  }

  Order order = Order::kTime;
  int64_t pid = -1;
  int64_t rank = -1;
  size_t most_rows = SIZE_MAX;
};

struct Summary {
  Summary(const live::Frame& whole, const Choice& chosen);

  double per_second(uint64_t amount) const {
    return static_cast<double>(amount) * 1e9 / static_cast<double>(frame.interval_ns);
  }

  const live::Frame& frame;
  Choice choice;
  bool is_partial = false;
  live::Figures total;
  // All of them, also those that are not chosen.
  std::vector<std::pair<const live::ProcessFrame*, live::Figures>> processes;
  std::vector<std::pair<const shim_name*, live::Figures>> functions;
  std::vector<std::pair<const live::ProcessFrame*, const live::BusyThread*>> threads;
  std::vector<std::pair<std::vector<std::string_view>, double>> stacks;  // with CPU nanoseconds
  Strings notes;
};

const char* name_of(live::RunState state);

// As in "a message from rank 1 with tag 7".
std::string describe(const shim_message& awaited);

Json as_json(const Summary& summary);

}  // namespace shim::top
