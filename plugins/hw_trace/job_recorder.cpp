#include "job_recorder.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hw_trace {
namespace {

using gaudi::Busy;
using gaudi::Indexes;

Attribute number(Pen& pen, const char* key, int64_t value) {
  return shim_short_record(SHIM_RECORD_SMALL_NUMBER, pen.key(key),
                           static_cast<uint32_t>(std::min<int64_t>(value, UINT32_MAX)));
}

Attribute text(Pen& pen, const char* key, const std::string& value) {
  return shim_short_record(SHIM_RECORD_TEXT_ID, pen.key(key), pen.text(value));
}

std::string show_handle(const void* handle) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.begin(), std::to_chars(digits.begin(), digits.end(),
                                                          reinterpret_cast<uintptr_t>(handle), 16)
                                                .ptr);
}

template <class Describe>
std::string list_of(const Indexes& indexes, Describe describe) {
  std::string list = "[";
  for (const uint32_t& index : indexes) {
    list += (&index == indexes.data() ? "" : ", ") + std::string(describe(index));
  }
  return list + "]";
}

struct TensorKeys {
  const char* names;
  const char* shapes;
  const char* types;
  const char* places;
  const char* ideal_ns;
};

void describe_tensors(Pen& pen, const gaudi::Recipe& recipe, const Indexes& tensors,
                      const TensorKeys& keys, Attributes& attributes) {
  const std::vector<gaudi::Tensor>& all = recipe.graph.tensors;
  const auto is_in_sram = [&recipe](uint32_t tensor) {
    return recipe.placements[tensor].memory == gaudi::Placement::Memory::kSram;
  };
  const auto add = [&](const char* key, auto describe) {
    attributes.push_back(text(pen, key, list_of(tensors, describe)));
  };
  add(keys.names, [&](uint32_t tensor) { return all[tensor].name; });
  add(keys.shapes, [&](uint32_t tensor) { return all[tensor].shape(); });
  add(keys.types, [&](uint32_t tensor) { return all[tensor].type_name(); });
  add(keys.places, [&](uint32_t tensor) { return is_in_sram(tensor) ? "SRAM" : "DRAM"; });
  double sram_ns = 0;
  double dram_ns = 0;
  for (const uint32_t tensor : tensors) {
    (is_in_sram(tensor) ? sram_ns : dram_ns) +=
        static_cast<double>(all[tensor].bytes()) /
        (is_in_sram(tensor) ? recipe.chip->sram_gb_s : recipe.chip->dram_gb_s);
  }
  attributes.push_back(number(pen, keys.ideal_ns, std::llround(std::max(sram_ns, dram_ns))));
}

Attributes describe_step(Pen& pen, const gaudi::Recipe& recipe, const gaudi::Step& step,
                         bool with_fusion) {
  Attributes attributes{number(pen, SHIM_KEY_IDEAL_COMPUTE_NS, step.work.ideal_compute_ns)};
  describe_tensors(pen, recipe, step.inputs,
                   {SHIM_KEY_INPUT_TENSORS, SHIM_KEY_INPUT_SHAPES, SHIM_KEY_INPUT_TYPES,
                    SHIM_KEY_INPUT_PLACES, SHIM_KEY_IDEAL_INPUT_NS},
                   attributes);
  describe_tensors(pen, recipe, step.outputs,
                   {SHIM_KEY_OUTPUT_TENSORS, SHIM_KEY_OUTPUT_SHAPES, SHIM_KEY_OUTPUT_TYPES,
                    SHIM_KEY_OUTPUT_PLACES, SHIM_KEY_IDEAL_OUTPUT_NS},
                   attributes);
  if (with_fusion && step.nodes.size() > 1) {
    const std::vector<gaudi::Node>& nodes = recipe.graph.nodes;
    attributes.push_back(text(pen, SHIM_KEY_FUSED_NODES, list_of(step.nodes, [&](uint32_t node) {
                                return nodes[node].name;
                              })));
    attributes.push_back(
        text(pen, SHIM_KEY_FUSED_OPERATIONS,
             list_of(step.nodes, [&](uint32_t node) { return nodes[node].guid; })));
  }
  return attributes;
}

shim_kind kind_of(gaudi::Unit unit) {
  if (unit == gaudi::Unit::kMme || unit == gaudi::Unit::kTpc) {
    return SHIM_KIND_COMPUTE;
  }
  return unit == gaudi::Unit::kNic ? SHIM_KIND_COMMUNICATION : SHIM_KIND_COPY;
}

class JobRecorder : public gaudi::Audience {
 public:
  JobRecorder(Pen& pen, Submission submission, uint32_t name, Attributes own)
      : pen_(pen), submission_(std::move(submission)), name_(name), of_job_(std::move(own)) {
    of_job_.push_back(number(pen, SHIM_KEY_WINDOW, submission_.window->number()));
    of_job_.push_back(number(pen, SHIM_KEY_LAUNCH, submission_.number));
    of_job_.push_back(text(pen, SHIM_KEY_STREAM_HANDLE, show_handle(submission_.stream)));
  }

  void ended(int64_t start_ns, int64_t end_ns) override {
    if (!submission_.window->has_overflowed() &&
        pen_.span(submission_.stream_lane, name_, SHIM_KIND_UNKNOWN, start_ns, end_ns)) {
      write(of_job_);
    }
  }

 protected:
  // `describe(is_first, is_last)` adds to each span. The last is the one that ends last.
  template <class Describe>
  void write_spans(uint32_t name, const gaudi::Work& work, const gaudi::Played& played,
                   Describe describe) {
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
          pen_.span(lanes[busy.engine], name, kind_of(work.unit), busy.start_ns, busy.end_ns)) {
        write(of_job_);
        describe(std::exchange(is_first, false), &busy == last);
        if (const uint64_t flow = std::exchange(submission_.enqueue_flow, 0); flow != 0) {
          pen_.writer().flow_end(pen_.key(SHIM_FLOW_ENQUEUE), flow);
        }
      }
    }
    window.played(work, played);
  }

  void write(const Attributes& attributes) const {
    shim_write_short_records(pen_.writer().raw(), attributes.data(),
                             static_cast<uint32_t>(attributes.size()));
  }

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
    write_spans(name(), work, played, [&](bool is_first, bool /*is_last*/) {
      if (is_first) {
        pen().add(SHIM_KEY_BYTES, static_cast<int64_t>(work.output_bytes));
      }
    });
  }
};

class LaunchRecorder : public JobRecorder {
 public:
  LaunchRecorder(Pen& pen, Submission submission, std::shared_ptr<const RecipeNotes> notes)
      : JobRecorder(pen, std::move(submission), pen.text(notes->recipe->graph.name),
                    notes->of_recipe),
        notes_(std::move(notes)),
        first_flow_(pen.flow_ids(notes_->steps.size())) {}

  void played(uint32_t step, const gaudi::Work& work, const gaudi::Played& played) override {
    const RecipeNotes::StepNotes& notes = notes_->steps[step];
    write_spans(notes.name, work, played, [&](bool is_first, bool is_last) {
      write(notes.on_every_span);
      if (is_first) {
        write(notes.on_first_span);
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
  void end_flows(bool is_shown, const char* name, const Indexes& sources) const {
    for (const uint32_t source : is_shown ? std::span(sources) : std::span<const uint32_t>()) {
      pen().writer().flow_end(pen().key(name), first_flow_ + source);
    }
  }

  std::shared_ptr<const RecipeNotes> notes_;
  uint64_t first_flow_;
};

}  // namespace

RecipeNotes::RecipeNotes(Pen& pen, std::shared_ptr<const gaudi::Recipe> source, const void* handle,
                         const Extras& extras)
    : recipe(std::move(source)),
      shown(extras),
      of_recipe{number(pen, SHIM_KEY_RECIPE_ID, recipe->id),
                text(pen, SHIM_KEY_RECIPE_NAME, recipe->graph.name),
                text(pen, SHIM_KEY_RECIPE_HANDLE, show_handle(handle))} {
  for (const gaudi::Step& step : recipe->steps) {
    for (const uint32_t earlier : step.data_sources) {
      steps[earlier].starts_flow |= extras.data_flow;
    }
    for (const uint32_t earlier : step.memory_sources) {
      steps[earlier].starts_flow |= extras.memory_reuse;
    }
    steps.push_back({pen.text(step.name),
                     {number(pen, SHIM_KEY_NODE_ID, static_cast<int64_t>(steps.size())),
                      text(pen, SHIM_KEY_OPERATION, step.operation),
                      text(pen, SHIM_KEY_DATA_TYPE, step.data_type)},
                     describe_step(pen, *recipe, step, extras.fuser_metadata),
                     false});
  }
}

std::unique_ptr<gaudi::Audience> record_launch(Pen& pen, Submission submission,
                                               std::shared_ptr<const RecipeNotes> notes) {
  return std::make_unique<LaunchRecorder>(pen, std::move(submission), std::move(notes));
}

std::unique_ptr<gaudi::Audience> record_copy(Pen& pen, Submission submission, gaudi::Copy copy) {
  constexpr std::array kNames{"copy to device", "copy to host", "copy within device", "memset"};
  constexpr std::array kDirections{SHIM_DIRECTION_TO_DEVICE, SHIM_DIRECTION_TO_HOST,
                                   SHIM_DIRECTION_ON_DEVICE, SHIM_DIRECTION_FILL};
  const char* name = kNames.at(static_cast<size_t>(copy));
  return std::make_unique<CopyRecorder>(
      pen, std::move(submission), pen.text(name),
      Attributes{text(pen, SHIM_KEY_OPERATION, name),
                 text(pen, SHIM_KEY_DIRECTION, kDirections.at(static_cast<size_t>(copy)))});
}

}  // namespace hw_trace
