#include "process/early_parts.hpp"

#include "capture/reader/growing_capture.hpp"
#include "capture/reader/packing.hpp"
#include "capture/reader/run_captures.hpp"

namespace shim {
namespace {

// See <shim/early.h>.
bool holds(const EarlyParts& early, RunReader& run, const Strings& keys) {
  const RunFacts& facts = run.facts();
  if (facts.captures == nullptr || facts.captures->snapshot_cause() || !run.windows().empty() ||
      !run.filter_text().empty() || facts.tables.has_changed_traits() ||
      !std::ranges::equal(keys, early.analyses, {}, {}, &EarlyParts::Analysis::key)) {
    return false;
  }
  const std::span captures = facts.captures->all();
  return std::ranges::none_of(captures,
                              [](const capture::OpenedCapture& capture) {
                                return capture.process->rank >= 0 || capture.index.has_ring;
                              }) &&
         std::ranges::all_of(early.processes, [&](const EarlyParts::Process& process) {
           return process.index < captures.size() &&
                  fingerprint_of(captures[process.index]) == process.fingerprint;
         });
}

}  // namespace

EarlyShare::EarlyShare(RunReader& run, std::span<PassEntry* const> entries, const Strings& keys) {
  EarlyParts early;
  unpack(std::exchange(run.facts().early_parts, {}), early);
  if (!holds(early, run, keys)) {
    return;
  }
  const std::span captures = run.facts().captures->all();
  std::vector<bool> is_read(run.tables().processes().size());
  for (const EarlyParts::Process& process : early.processes) {
    is_read[process.index] = true;
    captures[process.index].get().timed_events = process.timed_events;
  }
  rest_.emplace();
  for (uint32_t index = 0; index < is_read.size(); ++index) {
    if (!is_read[index]) {
      rest_->push_back(index);
    }
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    Strings& blocks = early.analyses[index].blocks;
    size_t next = 0;
    const auto next_block = [&] { return next < blocks.size() ? std::move(blocks[next++]) : ""; };
    loaded_.emplace_back(entries[index], entries[index]->load_part(run, next_block));
  }
}

void EarlyShare::merge() {
  for (const auto& [entry, part] : std::exchange(loaded_, {})) {
    entry->merge(part);
  }
}

}  // namespace shim
