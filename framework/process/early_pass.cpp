#include "process/early_pass.hpp"

#include "base/environment.hpp"
#include "capture/reader/packing.hpp"
#include "process/process_stage.hpp"

namespace shim {
namespace {

constexpr uint64_t kSmallCaptureBytes = 256 << 10;

// What an address stands for depends on files that may still change.
class NoSymbols : public Symbolizer {
 public:
  SourcePlaces resolve(const Module& /*module*/, uint64_t /*address*/) override {
    throw Error("the run has stacks");
  }
  void store() override {}
};

// Its captures are read from outside.
class EarlySource : public EventSource {
 public:
  explicit EarlySource(RunFacts& facts) : stacks_(facts.tables, std::make_unique<NoSymbols>()) {
    facts.stacks = &stacks_;
  }
  bool read(EventVisitor /*visit*/) override { return true; }

 private:
  StackTable stacks_;
};

int64_t first_chunk_unix_ns(const capture::OpenedCapture& file) {
  return file.index.first_chunk_anchor.unix_ns;
}

}  // namespace

void EarlyPass::open(const Plan& plan, const capture::PinnedClock& clock,
                     const std::function<void(EarlyPass&)>& work) {
  RunReader run({plan.run_directory, {}, {}, {}}, [&clock](RunFacts& facts) {
    facts.start_unix_ns = clock.origin_unix_ns;
    return std::make_unique<EarlySource>(facts);
  });
  open_early_stage(run, plan, [&](SharedPass& pass, SavedParts& saved) {
    EarlyPass early(run, pass, saved, clock.fit());
    work(early);
  });
}

EarlyPass::EarlyPass(RunReader& run, SharedPass& pass, SavedParts& saved,
                     const capture::ClockFit& clock)
    : run_(run), pass_(pass), clock_(clock) {
  for (const PassEntry& entry : pass.entries()) {
    if (entry.analysis.save == nullptr) {
      throw Error("the analysis of {} cannot be saved", entry.instance->name());
    }
    done_.analyses.push_back({saved.early_key_of(entry), {}});
  }
  if (done_.analyses.empty()) {
    throw Error("there is no analysis");
  }
}

// Processes get their indexes in the order of their first chunks. One that is too young to be sure
// of its place is left for the next time.
void EarlyPass::admit(const Pause& pause) {
  constexpr int64_t kSettlingNs = 20'000'000;
  const int64_t settled_unix_ns = now_unix_ns() - kSettlingNs;
  Strings names;
  RawFile(run_.folder().directory.c_str(), O_RDONLY | O_DIRECTORY).list([&](const char* name) {
    if (std::string_view(name).ends_with(capture::kExtension) && !admitted_.contains(name)) {
      names.emplace_back(name);
    }
  });
  std::list<capture::OpenedCapture> files;
  for (const std::string& name : names) {
    pause();
    try {
      const int64_t unix_ns =
          first_chunk_unix_ns(files.emplace_back(run_.folder().directory / name));
      if (unix_ns == 0 || unix_ns > settled_unix_ns) {
        files.pop_back();
      }
    } catch (const Error&) {
      // It has no header yet.
    }
  }
  files.sort([](const auto& left, const auto& right) {
    return first_chunk_unix_ns(left) < first_chunk_unix_ns(right);
  });
  for (; !files.empty(); files.pop_front()) {
    admitted_.insert(files.front().index.path.filename());
    readings_.emplace_back(std::move(files.front()), clock_, run_.facts());
  }
}

void EarlyPass::look(const Pause& pause) {
  admit(pause);
  for (Reading& reading : readings_) {
    pause();
    reading.capture.refresh();
  }
}

bool EarlyPass::read(const Pause& pause) {
  bool has_read = false;
  for (auto each = readings_.begin(); each != readings_.end();) {
    for (; each->capture.has_step(); has_read = true) {
      pause();
      step(*each);
    }
    each = each->capture.has_ended() ? readings_.erase(each) : std::next(each);
  }
  return has_read;
}

SharedPass::Parts& EarlyPass::parts_for(Reading& reading) {
  const capture::OpenedCapture& file = reading.capture.file();
  if (reading.parts) {
    return *reading.parts;
  }
  if (!reading.capture.has_ended() || file.weight() > kSmallCaptureBytes) {
    return reading.parts.emplace(pass_);
  }
  if (std::exchange(latest_small_, file.process->index) > file.process->index) {
    merge_small();
  }
  return small_ ? *small_ : small_.emplace(pass_);
}

void EarlyPass::merge_small() {
  if (small_) {
    small_->merge();
    small_.reset();
  }
}

void EarlyPass::step(Reading& reading) {
  const EventVisitor visit = parts_for(reading).visitor();
  do {
    reading.capture.step(visit, chunk_);
  } while (!reading.parts && reading.capture.has_step());
  if (const capture::OpenedCapture& file = reading.capture.file(); file.timed_events) {
    done_.processes.push_back({file.process->index, fingerprint_of(file), *file.timed_events});
    if (reading.parts) {
      reading.parts->merge();
    }
  }
}

std::string EarlyPass::finish(int64_t program_pid, int64_t ended_unix_ns, bool takes_all) {
  for (Reading& reading : readings_) {
    capture::GrowingCapture& capture = reading.capture;
    if (capture.has_begun()) {
      capture.refresh_last(program_pid, ended_unix_ns);
      // The usual pass has several threads, and does not wait for one process after another.
      const bool is_quicker = 2 * capture.read_bytes() >= capture.file().weight();
      while (capture.has_ended() && (is_quicker || takes_all) && capture.has_step()) {
        step(reading);
      }
    }
  }
  merge_small();
  if (done_.processes.empty() || run_.tables().has_changed_traits()) {
    return "";
  }
  auto saved = done_.analyses.begin();
  for (const PassEntry& entry : pass_.entries()) {
    Strings& blocks = (saved++)->blocks;
    entry.save(run_, [&blocks](std::string_view block) { blocks.emplace_back(block); });
    if (entry.instance->has_failed()) {
      return "";
    }
  }
  return pack(done_);
}

}  // namespace shim
