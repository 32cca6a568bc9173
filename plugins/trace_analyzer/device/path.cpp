// Walks back from the last work, always to what came last of all that a step had to wait for. Each
// moment is spent once, so the causes add up.
#include "device/path.hpp"

#include "device/process_work.hpp"

namespace trace_analyzer::device {
namespace {

constexpr int64_t kHandOverPauseNs = 1'000'000;

Path::Cause cause_of(uint16_t kind) {
  switch (kind) {
    case SHIM_KIND_COMPUTE:
      return Path::kCompute;
    case SHIM_KIND_COPY:
      return Path::kCopy;
    case SHIM_KIND_COMMUNICATION:
      return Path::kCommunication;
    default:
      return Path::kOtherWork;
  }
}

// Whether `moment_ns` lies in the later half of `wait`, and at least `least_ns` into it.
bool is_late_in(Interval wait, int64_t moment_ns, int64_t least_ns) {
  return moment_ns - wait.start_ns >= std::max(least_ns, wait.end_ns - moment_ns);
}

class Walk {
 public:
  Walk(const Scene& scene, uint32_t last)
      : scene_(scene),
        commands_(scene.commands),
        calls_(scene.calls),
        work_(scene, *commands_.stream_of(commands_[last]).track->process),
        now_ns_(commands_[last].time.end_ns),
        is_command_passed_(commands_.all().size()),
        is_call_passed_(calls_.all().size()) {
    path_.last_stream = &commands_.stream_of(commands_[last]);
    path_.time.end_ns = now_ns_;
    for (uint32_t command = last; command != kNone;) {
      command = pass_command(command);
    }
    path_.time.start_ns = now_ns_;
  }

  Path take() { return std::move(path_); }

 private:
  // What a command's start waited for: a command or a call.
  struct Edge {
    int64_t time_ns = INT64_MIN;
    uint32_t command = kNone;
    uint32_t call = kNone;
  };

  void spend(Path::Label label, int64_t back_to_ns) {
    if (back_to_ns >= now_ns_) {
      return;
    }
    const Interval time{back_to_ns, std::exchange(now_ns_, back_to_ns)};
    const int64_t unobserved_ns = work_.unobserved_ns(time);
    path_.causes_ns[Path::kUnobserved] += unobserved_ns;
    if (unobserved_ns != time.length_ns()) {
      path_.causes_ns.at(label.cause) += time.length_ns() - unobserved_ns;
      Path::Share& share = path_.shares[label];
      ++share.count;
      share.time_ns += time.length_ns() - unobserved_ns;
    }
  }

  bool is_open(uint32_t command) const { return command != kNone && !is_command_passed_[command]; }

  // These return the next command to pass, or kNone at the path's start.
  uint32_t pass_command(uint32_t index) {
    is_command_passed_[index] = true;
    const Command& command = commands_[index];
    pass_parts(index);
    spend({commands_.parts_of(index).empty() ? cause_of(command.kind) : Path::kKernelWait,
           command.name},
          command.time.start_ns);
    const Edge edge = edge_before(command);
    if (edge.call != kNone) {
      spend({Path::kLaunchDelay, command.name}, edge.time_ns);
      return pass_host(edge.call);
    }
    if (edge.command != kNone) {
      // Without its call, a longer wait may as well have been the host's.
      const bool is_known = command.call != kNone || now_ns_ - edge.time_ns < kKernelWaitNs;
      spend({is_known ? Path::kKernelWait : Path::kUnknown, command.name, true}, edge.time_ns);
    }
    return edge.command;
  }

  Edge edge_before(const Command& command) {
    Edge edge;
    for (const uint32_t call : {command.call, command.release}) {
      if (call != kNone) {
        const Interval time = calls_[call].time;
        const bool is_held = call == command.call && command.holds_call();
        const int64_t ready_ns = std::min(is_held ? time.start_ns : time.end_ns, now_ns_);
        edge = ready_ns > edge.time_ns ? Edge{ready_ns, kNone, call} : edge;
      }
    }
    for (const uint32_t earlier : {command.previous, command.awaited}) {
      // Commands that overlap in a queue did not wait for each other.
      if (is_open(earlier) && commands_[earlier].time.end_ns >= edge.time_ns &&
          commands_[earlier].time.end_ns - now_ns_ < kKernelWaitNs) {
        edge = {commands_[earlier].time.end_ns, earlier, kNone};
      }
    }
    // Waits for another stream's event, or for room on the device, show only in the times.
    const uint32_t other = work_.last_ended(now_ns_);
    if (is_open(other) && other != edge.command &&
        (edge.time_ns == INT64_MIN ||
         is_late_in({edge.time_ns, now_ns_}, commands_[other].time.end_ns, kKernelWaitNs))) {
      ++path_.inferred_edges;
      edge = {commands_[other].time.end_ns, other, kNone};
    }
    return edge;
  }

  void pass_parts(uint32_t command) {
    for (const Part* part : chain_of_parts(scene_, command)) {
      const Task& task = scene_.work.tasks()[part->task];
      spend({Path::kKernelWait, commands_[command].name}, task.active.extent().end_ns);
      spend({cause_of(part->kind), task.name}, task.active.extent().start_ns);
    }
  }

  uint32_t pass_host(uint32_t index) {
    while (true) {
      const HostCall& call = calls_[index];
      is_call_passed_[index] = true;
      spend({Path::kHost, call.name->name}, call.time.start_ns);
      index = call_before(index);
      if (index == kNone || is_call_passed_[index]) {
        return kNone;
      }
      pass_pause(call, calls_[index].time.end_ns);
      if (const uint32_t awaited = awaited_by(index); is_open(awaited)) {
        const int64_t done_ns = std::min(commands_[awaited].time.end_ns, now_ns_);
        ++path_.sync_edges;
        path_.sync_ns += std::exchange(now_ns_, done_ns) - done_ns;
        return awaited;
      }
    }
  }

  void pass_pause(const HostCall& next, int64_t back_to_ns) {
    const char* caller = calls_.place_of(next).caller;
    const Path::Label own_code{Path::kHost, caller != nullptr ? caller : next.name->name, true};
    const auto long_calls = calls_.long_calls(next.thread, {back_to_ns, now_ns_});
    for (auto call = long_calls.rbegin(); call != long_calls.rend(); ++call) {
      spend(own_code, std::max(call->time.end_ns, back_to_ns));
      spend({Path::kHost, call->name->name}, std::max(call->time.start_ns, back_to_ns));
    }
    spend(own_code, back_to_ns);
  }

  // A thread that resumes just as another falls silent has taken over from it, as PyTorch's
  // backward pass does from the forward.
  uint32_t call_before(uint32_t index) {
    const HostCall& call = calls_[index];
    if (index == 0 || call.previous == index - 1) {
      return call.previous;
    }
    const HostCall& other = calls_[index - 1];
    const bool goes_on =
        index + 1 < calls_.all().size() && calls_[index + 1].thread == other.thread;
    const bool has_taken_over =
        other.thread->process == call.thread->process && other.time.end_ns <= now_ns_ &&
        (call.previous == kNone ||
         (!goes_on && is_late_in({calls_[call.previous].time.end_ns, now_ns_}, other.time.end_ns,
                                 kHandOverPauseNs)));
    path_.inferred_edges += has_taken_over ? 1U : 0U;
    return has_taken_over ? index - 1 : call.previous;
  }

  // A sync is taken to have waited for the last work that ended during it.
  uint32_t awaited_by(uint32_t index) const {
    const HostCall& call = calls_[index];
    const uint32_t found =
        call.is_sync ? work_.last_ended(call.time.end_ns) : commands_.launched_by(index);
    if (found == kNone || (!call.is_sync && !commands_[found].holds_call())) {
      return kNone;
    }
    const int64_t end_ns = commands_[found].time.end_ns;
    return end_ns > call.time.start_ns && end_ns <= call.time.end_ns ? found : kNone;
  }

  const Scene& scene_;
  const Commands& commands_;
  const HostCalls& calls_;
  ProcessWork work_;
  Path path_;
  int64_t now_ns_;
  // Damaged times can make a circle.
  std::vector<bool> is_command_passed_;
  std::vector<bool> is_call_passed_;
};

}  // namespace

Path find_critical_path(const Scene& scene) {
  const std::vector<Command>& all = scene.commands.all();
  const auto last =
      std::ranges::max_element(all, {}, [](const Command& command) { return command.time.end_ns; });
  return Walk(scene, static_cast<uint32_t>(last - all.begin())).take();
}

}  // namespace trace_analyzer::device
