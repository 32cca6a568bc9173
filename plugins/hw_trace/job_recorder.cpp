#include "job_recorder.hpp"

namespace hw_trace {
namespace {

using gaudi::Busy;
using gaudi::Indexes;

class JobRecorder : public gaudi::Audience {
 public:
  JobRecorder(Pen& pen, Submission submission, uint32_t name, Attributes own)
      : pen_(pen), submission_(std::move(submission)), name_(name), of_job_(std::move(own)) {
    of_job_.push_back(pen.attribute(SHIM_KEY_WINDOW, submission_.window->number()));
    of_job_.push_back(pen.attribute(SHIM_KEY_LAUNCH, submission_.number));
    of_job_.push_back(pen.handle_attribute(SHIM_KEY_STREAM_HANDLE, submission_.stream));
  }

  void ended(int64_t start_ns, int64_t end_ns) override {
    if (!submission_.window->has_overflowed() &&
        pen_.span(submission_.stream_lane, name_, SHIM_KIND_UNKNOWN, start_ns, end_ns)) {
      pen_.add_all(of_job_);
    }
  }

 protected:
  // `describe(is_first, is_last)` adds to each span. The last is the one that ends last.
  template <class Describe>
  void write_spans(uint32_t name, shim_kind kind, const gaudi::Work& work,
                   const gaudi::Played& played, Describe describe) {
    Window& window = *submission_.window;
    const std::vector<uint32_t>& lanes = window.lanes().engines;
    const Busy* last = nullptr;
    for (const Busy& busy : played.busy) {
      last =
          lanes[busy.engine] != 0 && (last == nullptr || busy.end_ns > last->end_ns) ? &busy : last;
    }
    if (last == nullptr) {
      submission_.missed(work.unit);
    }
    bool is_first = true;
    for (const Busy& busy : played.busy) {
      if (lanes[busy.engine] != 0 && window.admit_span() &&
          pen_.span(lanes[busy.engine], name, kind, busy.start_ns, busy.end_ns)) {
        describe(std::exchange(is_first, false), &busy == last);
        if (const uint64_t flow = std::exchange(submission_.enqueue_flow, 0); flow != 0) {
          pen_.writer().flow_end(pen_.key(SHIM_FLOW_ENQUEUE), flow);
        }
      }
    }
    window.played(work, played);
  }

  const Attributes& of_job() const { return of_job_; }
  Pen& pen() const { return pen_; }
  uint32_t name() const { return name_; }

 private:
  Pen& pen_;
  Submission submission_;
  uint32_t name_;
  Attributes of_job_;
};

class CopyRecorder : public JobRecorder {
 public:
  using JobRecorder::JobRecorder;

  void played(uint32_t /*step*/, const gaudi::Work& work, const gaudi::Played& played) override {
    write_spans(name(), kind_of(work.unit), work, played, [&](bool is_first, bool /*is_last*/) {
      pen().add_all(of_job());
      if (is_first) {
        pen().add(SHIM_KEY_BYTES, static_cast<int64_t>(work.output_bytes));
      }
    });
  }
};

class LaunchRecorder : public JobRecorder {
 public:
  LaunchRecorder(Pen& pen, Submission submission, std::shared_ptr<RecipeNotes> notes)
      : JobRecorder(pen, std::move(submission), pen.text(notes->recipe->graph.name),
                    notes->of_recipe),
        notes_(std::move(notes)),
        first_flow_(pen.flow_ids(notes_->steps.size())) {
    if (++notes_->launches == 2) {
      notes_->share(pen, of_job());
    }
    for (size_t index = 0; index < notes_->shared_launch.size(); ++index) {
      if (of_job()[index] != notes_->shared_launch[index]) {
        changes_.push_back(of_job()[index]);
      }
    }
    has_sets_ = !notes_->shared_launch.empty();
  }

  void played(uint32_t step, const gaudi::Work& work, const gaudi::Played& played) override {
    const RecipeNotes::StepNotes& notes = notes_->steps[step];
    write_spans(notes.name, notes.kind, work, played, [&](bool is_first, bool is_last) {
      describe(step, is_first);
      if (is_first && (notes_->shown.data_flow || notes_->shown.memory_reuse)) {
        end_flows(notes_->shown.data_flow, SHIM_FLOW_DATA,
                  notes_->recipe->steps[step].data_sources);
        end_flows(notes_->shown.memory_reuse, SHIM_FLOW_MEMORY_REUSE,
                  notes_->recipe->steps[step].memory_sources);
      }
      if (is_last && notes.starts_flow) {
        pen().writer().flow_start(first_flow_ + step);
      }
    });
  }

 private:
  void describe(uint32_t step, bool is_first) const {
    const RecipeNotes::StepNotes& notes = notes_->steps[step];
    const uint32_t set = is_first ? notes.first_span_set : notes.other_spans_set;
    if (!has_sets_ || set == 0) {
      pen().add_all(of_job());
      pen().add_all(notes_->attributes_of(step, is_first));
      return;
    }
    shim_writer* writer = pen().writer().raw();
    shim_write_attribute_set(writer, set);
    for (const Attribute change : changes_) {
      shim_write_short_records(writer, &change, 1);
    }
  }

  void end_flows(bool is_shown, const char* name, const Indexes& sources) const {
    for (const uint32_t source : is_shown ? std::span(sources) : std::span<const uint32_t>()) {
      pen().writer().flow_end(pen().key(name), first_flow_ + source);
    }
  }

  std::shared_ptr<RecipeNotes> notes_;
  uint64_t first_flow_;
  bool has_sets_ = false;  // a launch that waits for other ranks may be older than they are
  Attributes changes_;     // where it differs from the launch that is in the sets
};

}  // namespace

std::unique_ptr<gaudi::Audience> record_launch(Pen& pen, Submission submission,
                                               std::shared_ptr<RecipeNotes> notes) {
  return std::make_unique<LaunchRecorder>(pen, std::move(submission), std::move(notes));
}

std::unique_ptr<gaudi::Audience> record_copy(Pen& pen, Submission submission, gaudi::Copy copy) {
  constexpr std::array kNames{"copy to device", "copy to host", "copy within device", "memset"};
  constexpr std::array kDirections{SHIM_DIRECTION_TO_DEVICE, SHIM_DIRECTION_TO_HOST,
                                   SHIM_DIRECTION_ON_DEVICE, SHIM_DIRECTION_FILL};
  const char* name = kNames.at(static_cast<size_t>(copy));
  return std::make_unique<CopyRecorder>(
      pen, std::move(submission), pen.text(name),
      Attributes{pen.attribute(SHIM_KEY_OPERATION, name),
                 pen.attribute(SHIM_KEY_DIRECTION, kDirections.at(static_cast<size_t>(copy)))});
}

}  // namespace hw_trace
