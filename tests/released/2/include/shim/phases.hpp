// Which of a device's launches and copies a plugin traces, and where one trace ends and the next
// begins. The names of the phases are those of hl-prof-config.
#pragma once

#include <array>
#include <shim/ranges.hpp>

namespace shim {

class Phases {
 public:
  enum class Phase {
    kEachLaunch,    // "enq"
    kLaunchRanges,  // "multi-enq": from a range's first launch to its last, with the copies between
    kEachCopy,      // "mem"
    kDevice,        // "device-acq"
    kProgram        // "profileApi"
  };

  // The count of one device or recipe. In the last two phases the plugin sets `is_open` itself.
  struct Counter {
    uint64_t counted = 0;
    bool is_open = false;
  };

  struct Turn {
    bool is_traced = false;
    bool opens = false;  // it begins a trace, which is known by `label`: "07", or "07-30"
    bool closes = false;
    std::string label;
  };

  // Throws std::invalid_argument.
  Phases(std::string_view phase, std::string_view ranges) : ranges_(ranges) {
    constexpr std::array kNames{"enq", "multi-enq", "mem", "device-acq", "profileApi"};
    const auto* name = std::ranges::find(kNames, phase);
    if (name == kNames.end()) {
      throw std::invalid_argument("there is no phase '" + std::string(phase) + "'");
    }
    phase_ = static_cast<Phase>(name - kNames.begin());
  }

  Phase phase() const { return phase_; }
  bool counts_launches() const {
    return phase_ == Phase::kEachLaunch || phase_ == Phase::kLaunchRanges;
  }
  bool counts_copies() const { return phase_ == Phase::kEachCopy; }

  Turn launch(Counter& counter) const {
    return counts_launches() ? count(counter) : Turn{counter.is_open, false, false, ""};
  }

  Turn copy(Counter& counter) const {
    return counts_copies() ? count(counter) : Turn{counter.is_open, false, false, ""};
  }

 private:
  Turn count(Counter& counter) const {
    const uint64_t number = ++counter.counted;
    const Ranges::Range* range = ranges_.find(number);
    if (range == nullptr) {
      return {};
    }
    if (phase_ != Phase::kLaunchRanges) {
      return {true, true, true, padded(number)};
    }
    const bool opens = !counter.is_open;
    counter.is_open = number != range->last;
    return {true, opens, !counter.is_open,
            opens ? padded(range->first) + "-" + padded(range->last) : ""};
  }

  // So that the names sort.
  std::string padded(uint64_t number) const {
    const std::string digits = number == Ranges::kEndless ? "end" : std::to_string(number);
    const size_t width = number == Ranges::kEndless ? 0 : std::to_string(ranges_.largest()).size();
    return std::string(width - std::min(width, digits.size()), '0') + digits;
  }

  Phase phase_;
  Ranges ranges_;
};

}  // namespace shim
