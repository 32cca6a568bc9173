#include "formats/gaudi_csv/import/marks.hpp"

#include <shim/record.h>

#include <algorithm>
#include <utility>

#include "base/progress.hpp"

namespace shim {
namespace {

// One reading of sorted marks.
class Pairing {
 public:
  Pairing(const std::vector<MarkSubject>& subjects, EventVisitor visit)
      : subjects_(subjects), visit_(visit) {}

  bool read(const std::vector<Mark>& marks) {
    Progress progress("Reading the events", marks.size());
    for (const Mark& mark : marks) {
      end_ns_ = std::max(end_ns_, mark.time_ns);
    }
    for (auto mark = marks.begin(); is_wanted_ && mark != marks.end(); ++mark) {
      progress.step();
      if (std::exchange(process_, subjects_[mark->subject].track->process) !=
          subjects_[mark->subject].track->process) {
        end_process();
      }
      const MarkSubject& subject = subjects_[mark->subject];
      if (mark->phase == Phase::kInstant || mark->phase == Phase::kCounter) {
        emit(event_of(*mark, mark->time_ns));
      } else if (subject.is_call) {
        pair_call(*mark, calls_[subject.track->index]);
      } else {
        pair_span(*mark, subject);
      }
    }
    end_process();
    return is_wanted_;
  }

  uint64_t lone_begins() const { return lone_begins_; }
  uint64_t lone_ends() const { return lone_ends_; }

 private:
  struct OpenCall {
    const Mark* begin;
    int64_t children_ns;
    bool is_recursive;
  };

  void end_process() {
    for (auto& [track, stack] : std::exchange(calls_, {})) {
      while (!stack.empty()) {
        end_call(stack, end_ns_, true);
      }
    }
    for (const auto& [key, begin] : std::exchange(spans_, {})) {
      emit(event_of(*begin, end_ns_), true);
    }
  }

  shim_event event_of(const Mark& mark, int64_t end_ns) const {
    const MarkSubject& subject = subjects_[mark.subject];
    shim_event event{};
    event.size = sizeof event;
    event.type = mark.phase == Phase::kInstant   ? SHIM_EVENT_INSTANT
                 : mark.phase == Phase::kCounter ? SHIM_EVENT_COUNTER
                                                 : SHIM_EVENT_SPAN;
    event.kind = subject.kind;
    event.flags = subject.flags;
    event.name = subject.name;
    event.track = subject.track;
    event.start_ns = mark.time_ns;
    event.self_ns = event.duration_ns = end_ns - mark.time_ns;
    event.value = mark.value;
    event.attributes = subject.attributes.data();
    event.attribute_count = subject.attributes.size();
    return event;
  }

  void emit(shim_event event, bool lacks_end = false) {
    event.flags |= lacks_end ? SHIM_EVENT_UNFINISHED : 0;
    lone_begins_ += lacks_end ? 1 : 0;
    is_wanted_ = is_wanted_ && visit_(event);
  }

  // An engine is a pipeline: what began first ends first.
  void pair_span(const Mark& mark, const MarkSubject& subject) {
    const SpanKey key{subject.track->index, subject.name->index, subject.pair};
    if (mark.phase == Phase::kBegin) {
      spans_.emplace(key, &mark);
    } else if (const auto open = spans_.lower_bound(key);
               open != spans_.end() && open->first == key) {
      emit(event_of(*open->second, mark.time_ns));
      spans_.erase(open);
    } else {
      ++lone_ends_;
    }
  }

  void pair_call(const Mark& mark, std::vector<OpenCall>& stack) {
    const auto is_same = [&](const OpenCall& call) {
      return subjects_[call.begin->subject].name == subjects_[mark.subject].name;
    };
    const bool is_open = std::ranges::any_of(stack, is_same);
    if (mark.phase == Phase::kBegin) {
      // As in captures. It also bounds the cost of a file whose calls never end.
      if (stack.size() == SHIM_MAX_DEPTH) {
        end_call(stack, mark.time_ns, true);
      }
      stack.push_back({&mark, 0, is_open});
    } else if (is_open) {
      while (!is_same(stack.back())) {
        end_call(stack, mark.time_ns, true);
      }
      end_call(stack, mark.time_ns, false);
    } else {
      ++lone_ends_;
    }
  }

  void end_call(std::vector<OpenCall>& stack, int64_t end_ns, bool lacks_end) {
    shim_event event = event_of(*stack.back().begin, end_ns);
    event.type = SHIM_EVENT_CALL;
    event.flags |= stack.back().is_recursive ? SHIM_EVENT_RECURSIVE : 0;
    event.self_ns -= stack.back().children_ns;
    stack.pop_back();
    event.depth = static_cast<uint32_t>(stack.size());
    if (!stack.empty()) {
      stack.back().children_ns += event.duration_ns;
    }
    callers_.clear();
    for (const OpenCall& call : stack) {
      callers_.push_back({subjects_[call.begin->subject].name, call.begin->time_ns});
    }
    event.callers = callers_.data();
    event.caller_count = callers_.size();
    emit(event, lacks_end);
  }

  using SpanKey = std::tuple<uint32_t, uint32_t, int64_t>;

  const std::vector<MarkSubject>& subjects_;
  EventVisitor visit_;
  std::multimap<SpanKey, const Mark*> spans_;
  std::map<uint32_t, std::vector<OpenCall>> calls_;  // by track
  std::vector<shim_caller> callers_;
  const shim_process* process_ = nullptr;
  int64_t end_ns_ = 0;  // of the trace
  uint64_t lone_begins_ = 0;
  uint64_t lone_ends_ = 0;
  bool is_wanted_ = true;
};

class MarkSource : public EventSource {
 public:
  MarkSource(std::vector<MarkSubject> subjects, std::vector<Mark> marks)
      : subjects_(std::move(subjects)), marks_(std::move(marks)) {}

  bool read(EventVisitor visit) override { return Pairing(subjects_, visit).read(marks_); }

 private:
  std::vector<MarkSubject> subjects_;
  std::vector<Mark> marks_;
};

}  // namespace

std::unique_ptr<EventSource> pair_marks(std::vector<MarkSubject> subjects, std::vector<Mark> marks,
                                        const Path& origin, RunFacts& facts) {
  std::ranges::stable_sort(marks, {}, &Mark::time_ns);
  facts.start_unix_ns = marks.empty() ? 0 : marks.front().time_ns;
  facts.is_dated = false;
  for (Mark& mark : marks) {
    mark.time_ns -= facts.start_unix_ns;
  }
  std::ranges::stable_sort(
      marks, {}, [&](const Mark& mark) { return subjects[mark.subject].track->process->index; });
  Pairing trial(subjects, {[](void*, const shim_event*) { return true; }, nullptr});
  trial.read(marks);
  if (trial.lone_begins() != 0) {
    facts.warn(format("{}: spans that have no END, and so last until the trace ends: {}",
                      origin.string(), trial.lone_begins()));
  }
  if (trial.lone_ends() != 0) {
    facts.warn(format("{}: ENDs that have no BEGIN, and are left out: {}", origin.string(),
                      trial.lone_ends()));
  }
  return std::make_unique<MarkSource>(std::move(subjects), std::move(marks));
}

}  // namespace shim
