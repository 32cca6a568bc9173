#include "process/shared_pass.hpp"

#include <shim/ranges.hpp>

#include "base/environment.hpp"
#include "process/blame.hpp"

namespace shim {

SharedPass::SharedPass() {
  constexpr uint64_t kMostParts = 1024;
  const std::string given = environment("SHIM_ANALYSIS_PARTS");
  part_count_ = given.empty() ? 1 : parse_whole_number(given).value_or(0);
  if (part_count_ == 0 || part_count_ > kMostParts) {
    throw Error("SHIM_ANALYSIS_PARTS: expected a number from 1 to {}, found '{}'", kMostParts,
                printable(given));
  }
}

void SharedPass::add(const Instance& instance, const shim_analysis& analysis) {
  if (analysis.add == nullptr || (analysis.begin_part == nullptr) != (analysis.merge == nullptr)) {
    throw Error("an analysis needs add, and both or neither of begin_part and merge");
  }
  entries_.push_back({&instance, analysis, {analysis.whole}});
}

void SharedPass::give(const Entry& entry, const shim_event& event) {
  if (entry.instance->has_failed()) {
    return;
  }
  Blame::point_at(entry.instance);
  const size_t parts = entry.parts.size();
  void* part = entry.parts[parts == 1 ? 0 : event.track->process->index % parts];
  if (event.repeat_count == 0 || (entry.analysis.flags & SHIM_ANALYSIS_GROUPED) != 0) {
    entry.analysis.add(part, &event);
  } else {
    shim_event single = event;
    single.repeats = nullptr;
    single.repeat_count = 0;
    entry.analysis.add(part, &single);
    for (size_t index = 0; index < event.repeat_count && !entry.instance->has_failed(); ++index) {
      single.start_ns = event.repeats[index].start_ns;
      single.self_ns = single.duration_ns = event.repeats[index].duration_ns;
      entry.analysis.add(part, &single);
    }
  }
  Blame::point_at(nullptr);
}

void SharedPass::read(RunReader& run) {
  for (Entry& entry : entries_) {
    Blame::point_at(entry.instance);
    while (entry.analysis.merge != nullptr && entry.parts.size() < part_count_ &&
           !entry.instance->has_failed()) {
      entry.parts.push_back(entry.analysis.begin_part(entry.analysis.whole));
    }
  }
  Blame::point_at(nullptr);
  const auto visit = [](void* pass, const shim_event* event) {
    for (const Entry& entry : static_cast<SharedPass*>(pass)->entries_) {
      give(entry, *event);
    }
    return true;
  };
  if (!entries_.empty()) {
    run.read({.visit = visit, .data = this, .takes_repeats = true});
  }
}

void SharedPass::add_derived(const Instance& author, const shim_event& event) {
  for (const Entry& entry : entries_) {
    if (entry.instance->index() > author.index()) {
      give(entry, event);
    }
  }
  Blame::point_at(&author);
}

void SharedPass::merge(const Instance& instance) {
  for (const Entry& entry : entries_) {
    for (size_t part = 1;
         entry.instance == &instance && part < entry.parts.size() && !instance.has_failed();
         ++part) {
      entry.analysis.merge(entry.analysis.whole, entry.parts[part]);
    }
  }
}

}  // namespace shim
