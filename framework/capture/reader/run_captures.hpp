// Opens a run's captures, and works out what is known of it before its events are read.
#pragma once

#include "capture/format/ended_processes.hpp"
#include "capture/reader/journal.hpp"
#include "capture/reader/run_clocks.hpp"

namespace shim::capture {

// Of a capture it reads only the headers and the definitions.
class RunCaptures {
 public:
  // A capture that cannot be read becomes a warning, or an Error if it is the only one.
  RunCaptures(const RunFolder& folder, RunFacts& facts, StackTable& stacks, Cores cores);

  // Adds the facts that need the final clocks. With several hosts, it first reads `source`.
  void finish(const RunFolder& folder, EventSource& source, Cores cores);

  CaptureList all() const { return captures_; }
  bool has_secrets() const { return has_secrets_; }
  const std::optional<std::string>& snapshot_cause() const { return snapshot_cause_; }

 private:
  void open_files(const RunFolder& folder, size_t threads);
  std::vector<Strings> read_definitions(const RunFolder& folder, StackTable& stacks, Crew& crew);
  void settle_cache(const StackTable& stacks);
  void add_process(OpenedCapture& capture, const Json& launched);
  void take_journal(const RunFolder& folder, const Journal& journal);
  void describe_trouble(const OpenedCapture& capture, const Definitions& definitions);
  void describe_full_captures();
  void describe_programs();
  void describe_windows(const RunFolder& folder);

  CapturesLock lock_;
  RunFacts& facts_;
  std::vector<std::unique_ptr<OpenedCapture>> opened_;
  std::vector<std::reference_wrapper<OpenedCapture>> captures_;  // the same
  RunClocks clocks_;
  std::vector<WindowEdge> edges_;
  std::optional<std::string> snapshot_cause_;
  bool has_secrets_ = false;
};

}  // namespace shim::capture
