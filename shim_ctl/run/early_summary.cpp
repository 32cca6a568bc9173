#include "run/early_summary.hpp"

#include <shim/support/cpu_quota.hpp>

#include "base/environment.hpp"
#include "capture/format/capture_name.hpp"
#include "capture/format/windows.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/crew.hpp"
#include "capture/reader/journal.hpp"

namespace shim::ctl {
namespace {

// Under a quota, even idle work is taken from what the program may use.
bool may_have_free_core() {
  const auto cores = static_cast<int64_t>(Cores::wanted().count);
  const int64_t millicpus = own_cpu_quota().millicpus;
  return cores > 1 && (millicpus == 0 || millicpus >= cores * 1000);
}

}  // namespace

EarlySummary::Mode EarlySummary::wanted_mode() {
  const std::string given = environment("SHIM_EARLY_SUMMARY");
  if (given.empty() || given == "auto") {
    return Mode::kAuto;
  }
  if (given != "always" && given != "never") {
    throw Error("SHIM_EARLY_SUMMARY: expected auto, always or never, found '{}'", printable(given));
  }
  return given == "always" ? Mode::kAlways : Mode::kNever;
}

EarlySummary::EarlySummary(const Plan& plan, const Resolved& resolved) : plan_(plan) {
  Cores::wanted();  // a bad SHIM_CORES must not cost a long run its summary
  for (const ChainEntry& entry : resolved.entries) {
    if (entry.is_running() && entry.plugin->scheme.document()["analyses_early"].boolean()) {
      allowing_.push_back(entry.name);
    }
  }
}

void EarlySummary::note_launch() {
  if (allowing_.empty() || !plan_.job_rank.empty() ||
      plan_.general["capture.keep_last_mib"].integer() != 0 ||
      capture::WindowSettings(plan_.general).are_given()) {
    mode_ = Mode::kNever;
  }
  capture::read_anchor(kind_);  // the first reading is a slow one
  clock_.first = capture::read_anchor(kind_);
}

// Less is read in about the time that a worker takes to start and to hand over.
bool EarlySummary::is_worth_starting() const {
  constexpr uint64_t kLeastBytes = 2 << 20;
  uint64_t bytes = 0;
  for (const Path& path : list_directory(plan_.run_directory, capture::kExtension)) {
    std::error_code gone;
    const uint64_t size = std::filesystem::file_size(path, gone);
    bytes += gone ? 0 : size;
  }
  return bytes >= kLeastBytes;
}

// A run starts when Shim begins in its first program. One that has made no call tells that only
// when it ends, and the moment of its launch must do.
int64_t EarlySummary::find_origin(int64_t program_pid) const {
  int64_t origin = INT64_MAX;
  for (const Program& program : Journal(RunFolder::locate(plan_.run_directory)).programs) {
    if (program.pid == program_pid && program.began_unix_ns != 0) {
      origin = std::min(origin, program.began_unix_ns);
    }
  }
  const Path path =
      plan_.run_directory / capture::capture_name(host_name(), program_pid, 0).c_str();
  if (std::error_code absent;
      std::filesystem::file_size(path, absent) > capture::kBlockBytes && !absent) {
    const capture::FileHeader header = capture::CaptureIndex(path).header;
    origin = std::min({origin, header.facts.began_unix_ns, header.start.unix_ns});
  }
  return origin == INT64_MAX ? clock_.first.unix_ns : std::max(origin, clock_.first.unix_ns);
}

void EarlySummary::look(int64_t program_pid) {
  constexpr int64_t kShortestLineNs = 40'000'000;
  if (mode_ == Mode::kNever) {
    return;
  }
  const capture::Anchor now = capture::read_anchor(kind_);
  const auto since_first = [this](const capture::Anchor& anchor) {
    return anchor.monotonic_ns - clock_.first.monotonic_ns;
  };
  // A longer line is a truer one. It is drawn seldom, since the work then begins again.
  if (worker_
          ? since_first(now) < 4 * since_first(clock_.second) || clock_.error_at(now) < 0.7
          : since_first(now) < kShortestLineNs || (mode_ == Mode::kAuto && !is_worth_starting())) {
    return;
  }
  try {
    if (mode_ == Mode::kAuto && !may_have_free_core()) {
      mode_ = Mode::kNever;
      return;
    }
    clock_.origin_unix_ns = worker_ ? clock_.origin_unix_ns : find_origin(program_pid);
    clock_.second = now;
    Plan early = plan_;
    std::erase_if(early.plugins, [this](const PlannedPlugin& plugin) {
      return !contains(allowing_, plugin.name);
    });
    worker_.emplace(early, clock_, mode_ == Mode::kAlways);
  } catch (const std::exception&) {
    mode_ = Mode::kNever;  // the usual pass will meet the same, and tell
  }
}

std::string EarlySummary::finish(Json& manifest) {
  if (!worker_ || clock_.error_at(capture::read_anchor(kind_)) > 1) {
    worker_.reset();
    return "";
  }
  const Json& launched = manifest["launched"];
  std::string parts =
      worker_->finish(launched["pid"].integer(), launched["ended_unix_ns"].integer());
  if (!parts.empty()) {
    manifest.member(capture::kPinnedClockKey) = clock_.json();
  }
  return parts;
}

}  // namespace shim::ctl
