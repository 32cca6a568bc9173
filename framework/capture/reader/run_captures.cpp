#include "capture/reader/run_captures.hpp"

#include <algorithm>
#include <cstring>

#include "capture/format/attachment.hpp"
#include "capture/reader/team_opening.hpp"

namespace shim::capture {
namespace {

std::string describe_cause(uint32_t cause) {
  if (cause == kConfiguredLimit) {
    return "it reached GeneralSettings.capture.max_mib";
  }
  return cause == kDiskReserve
             ? "the disk's free space is kept for the program (capture.keep_free_percent)"
             : std::strerror(static_cast<int>(cause));
}

void skip_folded_captures(std::vector<std::unique_ptr<OpenedCapture>>& captures) {
  std::multimap<decltype(FileHeader::host_name), FileHeader> ended;
  for (const auto& capture : captures) {
    if (const FileHeader& header = capture->index.header;
        (header.facts.flags & kHasEndedProcesses) != 0) {
      ended.emplace(header.host_name, header);
    }
  }
  std::erase_if(captures, [&ended](const auto& capture) {
    const FileHeader& header = capture->index.header;
    const auto [first, last] = ended.equal_range(header.host_name);
    return std::any_of(first, last,
                       [&](const auto& each) { return stands_for(each.second, header); });
  });
}

// Those of all captures in turn. They are loaded in batches, as one is not worth waking a thread.
class DefinitionChunks {
 public:
  DefinitionChunks(CaptureList captures, Crew& crew)
      : batches_(make_batches(captures)),
        ahead_(crew, batches_.size(), [this](size_t number, size_t slot) { load(number, slot); }) {}

  const ChunkBuffer& next() {
    if (left_.empty()) {
      left_ = slots_.at(ahead_.take());
    }
    return std::exchange(left_, left_.subspan(1)).front();
  }

 private:
  using Batch = std::vector<std::pair<const OpenedCapture*, ChunkPlace>>;

  static std::vector<Batch> make_batches(CaptureList captures) {
    constexpr uint64_t kBatchBytes = 128 << 10;
    std::vector<Batch> batches;
    uint64_t bytes = kBatchBytes;
    for (const OpenedCapture& capture : captures) {
      for (const ChunkPlace& place : capture.index.definitions) {
        if ((bytes += place.bytes) > kBatchBytes) {
          batches.emplace_back();
          bytes = place.bytes;
        }
        batches.back().emplace_back(&capture, place);
      }
    }
    return batches;
  }

  void load(size_t number, size_t slot) {
    std::vector<ChunkBuffer>& chunks = slots_.at(slot);
    chunks.resize(batches_[number].size());
    auto chunk = chunks.begin();
    for (const auto& [capture, place] : batches_[number]) {
      chunk++->load(capture->open(), place);
    }
  }

  std::vector<Batch> batches_;
  std::array<std::vector<ChunkBuffer>, Crew::Ahead::kSlots> slots_;
  std::span<const ChunkBuffer> left_;
  Crew::Ahead ahead_;  // last, as other threads use the rest from then on
};

}  // namespace

RunCaptures::RunCaptures(const RunFolder& folder, RunFacts& facts, StackTable& stacks, Cores cores)
    : lock_(RawFile(folder.directory.c_str(), O_RDONLY | O_DIRECTORY), LOCK_SH), facts_(facts) {
  const size_t threads =
      std::min(folder.captures.size(), cores.threads_for(folder.captures.size() * kOpeningBytes));
  open_files(folder, threads);
  Journal journal(folder);
  snapshot_cause_ = journal.snapshot_cause;
  facts_.programs.add_entries(std::move(journal.programs));
  for (OpenedCapture& capture : captures_) {
    add_process(capture, folder.manifest["launched"]);
  }
  take_journal(folder, journal);
  edges_ = std::move(journal.edges);
  facts_.is_dated = !folder.manifest[kUndatedKey].boolean();
  facts_.load_filter(folder.manifest);
  // A run with windows needs a start even if it has no capture.
  clocks_.fit(captures_, edges_.empty() ? 0 : bounded_date(folder.created_unix_ns()), facts_);
  if (const auto pinned = PinnedClock::from_json(folder.manifest[kPinnedClockKey])) {
    clocks_.pin(*pinned, captures_, facts_);
  }
  Crew crew(threads);
  std::vector<Strings> warnings;
  crew.run(1, [&](size_t /*number*/) { warnings = read_definitions(folder, stacks, crew); });
  // Only the thread that has started MPI may use the team.
  if (folder.team != nullptr) {
    share_definitions(*folder.team, facts_, stacks, std::move(warnings));
    facts_.needs_one_thread = std::ranges::any_of(
        captures_, [](const OpenedCapture& each) { return each.index.is_copy; });
  }
  settle_cache(stacks);
}

// The order of names depends on that of the captures, so other threads only load the chunks.
std::vector<Strings> RunCaptures::read_definitions(const RunFolder& folder, StackTable& stacks,
                                                   Crew& crew) {
  DefinitionChunks chunks(captures_, crew);
  Definitions::FunctionLists lists;
  std::vector<Strings> warnings;  // with a team, for each of its own processes
  for (OpenedCapture& capture : captures_) {
    if (capture.is_outline()) {
      continue;
    }
    const size_t earlier_warnings = facts_.warnings.size();
    auto definitions = std::make_unique<Definitions>(
        capture.index, facts_.tables, stacks, capture.process,
        [&](ChunkPlace /*place*/) -> const ChunkBuffer& { return chunks.next(); }, &lists);
    describe_trouble(capture, *definitions);
    capture.keep(std::move(definitions));
    if (folder.team != nullptr) {
      facts_.own_processes.push_back(capture.process->index);
      warnings.push_back(facts_.take_warnings(earlier_warnings));
    }
  }
  return warnings;
}

// Only a seal shows that a capture is final, and tells later whether it is still whole.
void RunCaptures::settle_cache(const StackTable& stacks) {
  if (facts_.is_still_growing || std::ranges::any_of(captures_, [](const OpenedCapture& each) {
        return each.index.header.facts.seal == 0;
      })) {
    facts_.cache.reset();
  }
  if (!facts_.cache) {
    return;
  }
  std::set<std::string_view> changed;
  for (const auto& [key, module] : stacks.modules()) {
    if (*module.path == '/' && !module.is_unchanged) {
      changed.insert(module.path);
    }
  }
  facts_.cache->depend_on(join({changed.begin(), changed.end()}, "\n"));
  facts_.cache->depend_on(join(facts_.warnings, "\n"));
}

void RunCaptures::open_files(const RunFolder& folder, size_t threads) {
  opened_.resize(folder.captures.size());
  const auto open = [&](size_t place) {
    if (opened_[place] == nullptr) {
      opened_[place] = std::make_unique<OpenedCapture>(folder.captures[place]);
    }
  };
  const auto [first, last] = folder.own_captures();
  try {
    Crew(threads).run(last - first, [&open, from = first](size_t number) { open(from + number); });
  } catch (const Error&) {
    // Those that are missing are tried again in order, so that the errors come in that order.
  }
  Strings failures;
  for (size_t place = first; place < last; ++place) {
    const Path& path = folder.captures[place];
    try {
      open(place);
    } catch (const Error& error) {
      // A run may have been killed while its only process was writing the header.
      if (std::error_code gone;
          folder.captures.size() == 1 &&
          (!folder.manifest.has("plan") || std::filesystem::file_size(path, gone) > kBlockBytes)) {
        throw;
      }
      failures.emplace_back(error.what());
    }
  }
  if (folder.team != nullptr) {
    failures = folder.team->gather_lists(failures);
    share_outlines(folder, opened_);
  }
  for (const std::string& failure : failures) {
    facts_.warn(failure);
  }
  std::erase(opened_, nullptr);
  skip_folded_captures(opened_);
  std::sort(opened_.begin(), opened_.end(), [](const auto& left, const auto& right) {
    return left->index.first_chunk_anchor.unix_ns < right->index.first_chunk_anchor.unix_ns;
  });
  for (const std::unique_ptr<OpenedCapture>& capture : opened_) {
    captures_.emplace_back(*capture);
  }
}

void RunCaptures::finish(const RunFolder& folder, EventSource& source, Cores cores) {
  if (clocks_.count() > 1) {
    RunClocks::align(captures_, source, cores, facts_, folder.team);
  }
  for (const OpenedCapture& capture : captures_) {
    const ProcessFacts& known = capture.index.header.facts;
    facts_.to_ns = std::max(facts_.to_ns, capture.last_seen_ns());
    if (const uint64_t ticks = capture.kept_from_ticks(); ticks != 0) {
      facts_.tables.edit(capture.process).kept_from_ns =
          std::clamp<int64_t>(capture.clock->time_ns(ticks), 1, int64_t{1} << 60);
    }
    facts_.tables.edit(capture.process).profiling_ns = std::max<int64_t>(
        capture.clock->duration_ns(known.cost_ticks + capture.index.most_thread_cost_ticks), 0);
  }
  // Another host's time of day may be far off.
  if (const int64_t end = bounded_date(folder.manifest["launched"]["ended_unix_ns"].integer());
      end != 0 && folder.manifest["format"].integer() > 1 && clocks_.count() <= 1 &&
      facts_.start_unix_ns != 0) {
    facts_.to_ns = std::max(facts_.to_ns, end - facts_.start_unix_ns);
  }
  describe_full_captures();
  describe_programs();
  describe_windows(folder);
}

void RunCaptures::describe_windows(const RunFolder& folder) {
  std::unordered_map<std::string_view, const ClockFit*> by_host;
  for (const OpenedCapture& capture : captures_) {
    by_host.try_emplace(capture.process->host_name, capture.clock);
  }
  const auto time_of = [&](const WindowEdge& edge) {
    const auto found = by_host.find(edge.host);
    return found != by_host.end() ? found->second->time_ns(edge.ticks)
                                  : bounded_date(edge.unix_ns) - facts_.start_unix_ns;
  };
  find_windows(folder, std::move(edges_), time_of, facts_);
}

void RunCaptures::describe_programs() {
  std::map<std::string, int64_t> origins;
  for (const OpenedCapture& capture : captures_) {
    const Anchor& start = capture.index.header.start;
    const int64_t start_ns = bounded_date(capture.clock->time_ns(start.ticks));
    facts_.tables.edit(capture.process).start_ns = start_ns;
    origins.try_emplace(capture.process->host_name,
                        bounded_date(bounded_date(start.unix_ns) - start_ns));
  }
  facts_.programs.finish(facts_.tables, origins, facts_.start_unix_ns);
}

void RunCaptures::add_process(OpenedCapture& capture, const Json& launched) {
  const FileHeader& header = capture.index.header;
  capture.process = facts_.tables.add_process(header.pid, header.parent_pid,
                                              text_of(header.host_name), capture.index.command);
  shim_process& process = facts_.tables.edit(capture.process);
  static_assert(uint32_t{SHIM_PROCESS_HAS_ALL_BYTES} == kHasAllBytes &&
                uint32_t{SHIM_PROCESS_HAS_KERNEL_BYTES} == kHasKernelBytes &&
                uint32_t{SHIM_PROCESS_ATTACHED} == kIsAttached);
  process.flags = header.facts.flags;
  process.kernel_read_bytes = header.facts.kernel_read_bytes;
  process.kernel_written_bytes = header.facts.kernel_written_bytes;
  facts_.programs.add_capture(process, header);
  capture.launcher_saw_unix_ns =
      launched["pid"].integer() == header.pid ? launched["ended_unix_ns"].integer() : 0;
  has_secrets_ = has_secrets_ || capture.index.holds_secrets;
  facts_.lost_events += header.lost_events;
  if (header.facts.locked_out_programs != 0) {
    facts_.add_unseen({kUnseenProcess,
                       format("a program that {} started", shortened(process.command)),
                       "it may not write to the run's folder, as after a change of user",
                       "run Shim as that user"});
  }
}

void RunCaptures::take_journal(const RunFolder& folder, const Journal& journal) {
  size_t running = journal.survivors.size();
  uint64_t gone = 0;
  uint64_t awaited = 0;
  for (const OpenedCapture& capture : captures_) {
    const FileHeader& header = capture.index.header;
    const bool may_go_on =
        capture.running_unix_ns != 0 ||
        (header.exit.ticks == 0 &&
         (journal.snapshot_cause ||
          ((journal.is_running || journal.may_be_running) && capture.may_run_elsewhere())));
    (may_go_on ? awaited : gone) += header.facts.held_events;
    running +=
        capture.running_unix_ns != 0 && !journal.survivors.contains(capture.process->pid) ? 1 : 0;
  }
  facts_.is_still_growing = running > 0 || journal.is_running;
  if (facts_.is_still_growing && !is_between_windows(journal.edges)) {
    facts_.warn(format("the run is not over: {} of its processes still record", running));
  }
  if (awaited != 0) {
    facts_.warn(
        format("events that a driver still holds, and that this report lacks: {}", awaited));
  }
  if (gone != 0) {
    facts_.lost_events += gone;
    facts_.warn(format("events that a driver still held when their process ended: {}", gone));
  }
  facts_.ending = journal.ending;
  for (const std::string& warning : journal.warnings) {
    facts_.warn(warning);
  }
  for (const std::string& cause : folder.manifest["if_empty"].strings()) {
    if (captures_.empty()) {
      facts_.warn(cause);
    }
  }
  facts_.unseen.insert(facts_.unseen.begin(), journal.unseen.begin(), journal.unseen.end());
}

void RunCaptures::describe_full_captures() {
  const OpenedCapture* first = nullptr;
  size_t count = 0;
  for (const OpenedCapture& capture : captures_) {
    const uint64_t ticks = capture.index.header.facts.full_ticks;
    const int64_t time_ns = std::max<int64_t>(capture.clock->time_ns(ticks), 0);
    if (ticks != 0 && (count++ == 0 || time_ns < facts_.totals_from_ns)) {
      first = &capture;
      facts_.totals_from_ns = time_ns;
    }
  }
  if (first != nullptr) {
    facts_.warn(format("from {:.3f} s on, process {}{} recorded calls only as totals: {}",
                       static_cast<double>(facts_.totals_from_ns) / 1e9, first->process->pid,
                       count > 1 ? format(" and later {} more", count - 1) : "",
                       describe_cause(first->index.header.facts.full_cause)));
  }
}

void RunCaptures::describe_trouble(const OpenedCapture& capture, const Definitions& definitions) {
  const CaptureIndex& index = capture.index;
  const FileHeader& header = index.header;
  for (const std::string& warning : definitions.warnings()) {
    facts_.warn(warning);
  }
  facts_.followers.insert(definitions.followers().begin(), definitions.followers().end());
  if (index.is_cut_short) {
    facts_.warn(format("{} is cut short, so its last events are missing", index.path.string()));
  }
  if (index.damaged_bytes != 0) {
    facts_.warn(
        format("{} is damaged; {} bytes were skipped", index.path.string(), index.damaged_bytes));
  }
  if (header.first_refusal_ticks != 0) {
    const bool is_spare = index.path.stem().stem() == Path(kSpareName).stem();
    facts_.warn(
        format("process {} {} capture, first at {:.3f} s: {}", header.pid,
               is_spare ? "and perhaps others could not create a"
                        : "or a child of it could not extend its",
               static_cast<double>(capture.clock->time_ns(header.first_refusal_ticks)) / 1e9,
               describe_cause(header.refusal_cause)));
  }
  if (header.exit.ticks == 0 && !index.threads_in_hooks.empty() && capture.running_unix_ns == 0) {
    for (const ThreadStatus& thread : index.threads_in_hooks) {
      facts_.warn(format("process {} ended while thread {} was in a hook of the plugin {}",
                         header.pid, thread.thread_id,
                         definitions.instance(thread.running.instance - 1U)));
    }
  }
}

}  // namespace shim::capture
