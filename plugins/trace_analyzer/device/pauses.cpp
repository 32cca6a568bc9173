#include "device/pauses.hpp"

#include <array>

#include "tools/sums.hpp"

namespace trace_analyzer::device {
namespace {

// Up to this, the host's time before a launch is taken as that launch's preparation.
constexpr int64_t kPreparationNs = 50'000;
// A loop that is tight most of the time is also interrupted by the system: for up to this long
// anywhere, and for any time between two runs of one kernel, where the program has no other step.
constexpr int64_t kInterruptionNs = 20'000'000;

// Work that starts later than this after its call was held up by something else than its launch.
constexpr int64_t kLaunchLatencyNs = 200'000;

// How much of each of an extent's equal pieces a union covers.
class PieceCoverage {
 public:
  explicit PieceCoverage(Interval extent) : extent_(extent), covered_until_ns_(extent.start_ns) {}

  Interval piece(size_t index) const {
    const int64_t step_ns = extent_.length_ns() / int64_t{kPieces};
    const int64_t start_ns = extent_.start_ns + static_cast<int64_t>(index) * step_ns;
    return {start_ns, index + 1 < kPieces ? start_ns + step_ns : extent_.end_ns};
  }

  // In order of their starts.
  void add(Interval time) {
    time.start_ns = std::max(time.start_ns, covered_until_ns_);
    for (; latest_ < kPieces && time.length_ns() > 0; ++latest_) {
      const Interval own = piece(latest_);
      covered_ns_.at(latest_) += std::max<int64_t>(
          std::min(time.end_ns, own.end_ns) - std::max(time.start_ns, own.start_ns), 0);
      if (time.end_ns <= own.end_ns) {
        covered_until_ns_ = time.end_ns;
        return;
      }
    }
  }

  int64_t covered_ns(size_t index) const { return covered_ns_.at(index); }

 private:
  Interval extent_;
  int64_t covered_until_ns_;
  size_t latest_ = 0;
  std::array<int64_t, kPieces> covered_ns_{};
};

class Pauses {
 public:
  Pauses(const Scene& scene, std::unordered_map<uint32_t, Hold>& holds, Losses& losses)
      : scene_(scene), holds_(holds), losses_(losses), seen_busy_(losses.extent) {}

  void add(const Command& command) {
    const HostCall* call = scene_.call_of(command);
    const bool is_kernel = command.kind == SHIM_KIND_COMPUTE;
    const bool is_tiny = is_kernel && call != nullptr && !command.shares_call &&
                         command.time.length_ns() <= kTinyKernelNs;
    losses_.kernels += is_kernel ? 1U : 0U;
    if (is_tiny) {
      Loss& tiny = losses_.tiny_launches;
      tiny.blame(command.name, command, call);
      add_capped(tiny.work_ns, command.time.length_ns());
      add_capped(tiny.call_ns, call->time.length_ns());
    }
    Pause pause{{busy_.extent().end_ns, command.time.start_ns}, &command};
    if (latest_ != nullptr && command.window == latest_->window && pause.time.length_ns() > 0) {
      pause.time.start_ns += scene_.blamed_ns(command, pause.time);
    }
    if (latest_ != nullptr && pause.time.length_ns() > 0) {
      if (command.window != latest_->window) {
        unobserved_ns_ += pause.time.length_ns();
        seen_busy_.add(pause.time);
      } else if (pause.time.length_ns() > kLongGapNs) {
        losses_.long_pauses.push_back(pause);
      } else {
        explain(pause, call, is_tiny);
      }
    }
    latest_ = &command;
    busy_.add(command.time);
    seen_busy_.add(command.time);
  }

  void finish() {
    losses_.busy_ns = busy_.length_ns();
    losses_.observed_ns = losses_.extent.length_ns() - unobserved_ns_;
    const bool are_loops_tight = 2 * slack_in_loops_ < pauses_in_loops_;
    if (!are_loops_tight) {
      slack_.insert(slack_.end(), interruptions_.begin(), interruptions_.end());
    }
    find_dominant_pause();
    std::ranges::sort(slack_, {}, [](const Pause& pause) { return pause.time.start_ns; });
    find_slack_pieces();
  }

 private:
  void explain(Pause pause, const HostCall* call, bool is_tiny) {
    const Interval time = pause.time;
    if (call == nullptr) {
      slack_.push_back(pause);
      return;
    }
    const int64_t called_ns = std::clamp(call->time.start_ns, time.start_ns, time.end_ns);
    const bool was_queued = call->time.end_ns <= time.start_ns;
    // What is left of the pause once its cause is mended: the host's own time, unless that is
    // hidden.
    Interval slack{time.start_ns, called_ns};
    Loss* cause = nullptr;
    if (const auto held = holds_.extract(pause.next->call); held && slack.length_ns() > 0) {
      const Hold& hold = held.mapped();
      cause = &blame(hold, *pause.next);
      slack.start_ns = std::clamp(hold.released_ns, time.start_ns, called_ns);
      slack.start_ns += std::min(hold.blocked_ns, slack.length_ns());
    } else if (is_tiny) {
      cause = &losses_.tiny_launches;
      slack = was_queued ? time : slack;
      slack.start_ns += std::min(was_queued ? kKernelWaitNs : kPreparationNs, slack.length_ns());
    } else {
      slack = time;
    }
    if (cause == nullptr) {
      slack_.push_back(pause);
      return;
    }
    // Nor does mending it help with a call that compiles, or with work that waits for other work.
    const int64_t due_ns =
        std::min(call->time.end_ns, call->time.start_ns + kLongCallNs) + kLaunchLatencyNs;
    const Interval late{std::clamp(due_ns, slack.end_ns, time.end_ns), time.end_ns};
    cause->idle_ns += time.length_ns() - slack.length_ns() - late.length_ns();
    ++pauses_in_loops_;
    slack_in_loops_ += slack.length_ns() + late.length_ns() > 0 ? 1U : 0U;
    for (const Interval rest : {slack, late}) {
      if (rest.length_ns() > 0) {
        const bool may_be_interruption =
            rest.length_ns() < kInterruptionNs || pause.next->name == latest_->name;
        (may_be_interruption ? interruptions_ : slack_).push_back({rest, pause.next});
      }
    }
  }

  // One that is most of the device's time is a gap too, and no habit.
  void find_dominant_pause() {
    const auto dominant = std::ranges::find_if(slack_, [this](const Pause& pause) {
      return pause.time.length_ns() > std::max(losses_.observed_ns / 2, kShortestGapNs);
    });
    if (dominant != slack_.end()) {
      losses_.long_pauses.push_back(*dominant);
      slack_.erase(dominant);
    }
  }

  Loss& blame(const Hold& hold, const Command& next) {
    if (hold.cause != Hold::kNeedlessSync) {
      return hold.cause == Hold::kBlockingCopy ? losses_.blocking_copies : losses_.pageable_copies;
    }
    const HostCall& sync = scene_.calls[hold.call];
    losses_.needless_syncs.blame(sync.name->name, next, &sync);
    add_capped(losses_.needless_syncs.call_ns, hold.blocked_ns);
    return losses_.needless_syncs;
  }

  void find_slack_pieces() {
    PieceCoverage slack(losses_.extent);
    PieceCoverage late(losses_.extent);
    for (const Pause& pause : slack_) {
      slack.add(pause.time);
      const HostCall* call = scene_.call_of(*pause.next);
      if (call != nullptr && call->time.end_ns > pause.time.start_ns) {
        late.add({pause.time.start_ns, std::min(call->time.end_ns, pause.time.end_ns)});
      }
      if (pause.time.length_ns() > losses_.longest_slack.time.length_ns()) {
        losses_.longest_slack = pause;
      }
    }
    for (size_t index = 0; index < kPieces; ++index) {
      const int64_t slack_ns = slack.covered_ns(index);
      if (slack_ns != 0 && 2 * seen_busy_.covered_ns(index) < slack.piece(index).length_ns()) {
        ++losses_.slack_pieces;
        losses_.slack_ns += slack_ns;
        losses_.late_host_ns += late.covered_ns(index);
      }
    }
  }

  const Scene& scene_;
  std::unordered_map<uint32_t, Hold>& holds_;
  Losses& losses_;
  Coverage busy_;
  PieceCoverage seen_busy_;  // and what was not observed, which may have been busy
  const Command* latest_ = nullptr;
  int64_t unobserved_ns_ = 0;
  std::vector<Pause> slack_;
  std::vector<Pause> interruptions_;
  // The pauses that have a cause of their own, and those of them that it does not wholly explain.
  size_t pauses_in_loops_ = 0;
  size_t slack_in_loops_ = 0;
};

}  // namespace

void add_pauses(const Scene& scene, std::span<const Command* const> commands,
                std::unordered_map<uint32_t, Hold>& holds, Losses& losses) {
  Coverage all;
  for (const Command* command : commands) {
    all.add(command->time);
  }
  losses.extent = all.extent();
  Pauses pauses(scene, holds, losses);
  for (const Command* command : commands) {
    pauses.add(*command);
  }
  pauses.finish();
}

}  // namespace trace_analyzer::device
