#include "capture/live/run_watch.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "base/raw_file.hpp"
#include "capture/format/windows.hpp"
#include "capture/reader/journal.hpp"
#include "capture/symbols/symbolizer.hpp"

namespace shim::live {
namespace {

int64_t steady_ns() { return static_cast<int64_t>(shim_read_monotonic_ns()); }

// The most that any may have, so that the small ones are read whole.
uint64_t fair_share(std::vector<uint64_t> backlogs, uint64_t bytes) {
  std::ranges::sort(backlogs);
  size_t left = backlogs.size();
  for (const uint64_t backlog : backlogs) {
    if (backlog > bytes / left) {
      return bytes / left;
    }
    bytes -= backlog;
    --left;
  }
  return UINT64_MAX;
}

}  // namespace

RunWatch::RunWatch(const Path& folder, int64_t interval_ns, uint64_t bytes_per_s)
    : directory_(File::open(folder)),
      here_(format("/proc/self/fd/{}", directory_.descriptor())),
      stacks_(tables_, symbols::open_symbolizer({folder, {}, {}, {}}, facts_)),
      interval_ns_(interval_ns),
      bytes_per_ns_(static_cast<double>(bytes_per_s) / 1e9),
      allowance_bytes_(static_cast<double>(bytes_per_s)),
      read_ns_(steady_ns()) {
  // The journal names each later capture, so the folder is listed only now.
  std::error_code absent;
  const uint64_t size =
      std::filesystem::file_size(here_ / (host_name() + capture::kJournalExtension), absent);
  journal_offset_ = absent ? 0 : size;
  const RunFolder run = RunFolder::locate(folder);
  created_unix_ns_ = run.created_unix_ns();
  destination_ = run.final_directory();
  for (const Path& path : run.captures) {
    follow_if_live(path);
  }
  // The first frame has the past. The second has what happened while that was read and named.
  take_frame();
  take_frame();
}

void RunWatch::follow_if_live(const Path& path) {
  capture::FileHeader header{};
  try {
    if (!File::open(path).read_at(0, &header, offsetof(capture::FileHeader, command)) ||
        header.magic != capture::kFileMagic || path.extension() != capture::kExtension) {
      return;
    }
  } catch (const Error&) {
    if (is_present(path)) {
      throw;
    }
    return;
  }
  // The mappings cannot be seen of another user's process, or after the first thread has ended.
  std::array<char, 1> byte{};
  if (capture::text_of(header.host_name) == host_name() && header.exit.ticks == 0 &&
      is_alive(header.pid) &&
      (capture::CaptureIndex::is_mapped(path, header.pid) ||
       RawFile(format("/proc/{}/maps", header.pid).c_str(), O_RDONLY).read(byte).empty())) {
    follow(path.filename());
  } else {
    known_.insert(path.filename());
  }
}

void RunWatch::follow(const std::string& name) {
  if (name.find('/') == std::string::npos && known_.insert(name).second) {
    try {
      followed_.push_back({std::make_unique<LiveCapture>(here_ / name, tables_, stacks_)});
    } catch (const Error&) {
      ++unread_processes_;
    }
  }
}

void RunWatch::read_journal() {
  // A flight recorder's launcher replaces it with a shorter one.
  struct stat status {};
  const bool is_replaced =
      journal_ && fstat(journal_->descriptor(), &status) == 0 && status.st_nlink == 0;
  if (is_replaced) {
    journal_.reset();
    journal_offset_ = 0;
  }
  if (const Path path = here_ / (host_name() + capture::kJournalExtension);
      !journal_ && is_present(path)) {
    journal_.emplace(File::open(path));
  }
  std::string news(journal_ ? std::max(journal_->size(), journal_offset_) - journal_offset_ : 0, 0);
  if (news.empty() || !journal_->read_at(journal_offset_, news.data(), news.size())) {
    return;
  }
  std::string_view rest = news;
  while (rest.find(kEntryEnd) != std::string_view::npos) {
    const JournalEntry fields = take_entry(rest);
    if (fields[0] == capture::kCaptureEntry && !fields[1].empty()) {
      if (!is_replaced || is_present(here_ / fields[1])) {
        follow(fields[1]);
      }
    } else if (fields[0] == capture::kExitEntry) {
      ending_ = fields[3];
      next_survey_ns_ = 0;
    }
  }
  journal_offset_ += news.size() - rest.size();
}

void RunWatch::read(bool takes_all) {
  const Moment now = this_moment();
  const int64_t now_ns = now[SHIM_CLOCK_MONOTONIC].monotonic_ns;
  // Capped, or a slow reading would allow a yet slower one.
  allowance_bytes_ =
      std::min(allowance_bytes_ +
                   bytes_per_ns_ * static_cast<double>(now_ns - std::exchange(read_ns_, now_ns)),
               bytes_per_ns_ * std::max(1e9, 2 * static_cast<double>(interval_ns_)));
  std::vector<LiveCapture*> chosen;
  std::vector<uint64_t> backlogs;
  for (const Followed& each : followed_) {
    if (takes_all || each.capture->is_hurried()) {
      chosen.emplace_back(each.capture.get())->look(now, backlogs);
    }
  }
  const uint64_t share = fair_share(std::move(backlogs), static_cast<uint64_t>(allowance_bytes_));
  for (LiveCapture* capture : chosen) {
    allowance_bytes_ = std::max(allowance_bytes_ - static_cast<double>(capture->read(share)), 0.0);
  }
}

void RunWatch::keep_up() { read(false); }

// This takes longer the more processes the run has had, so it gets a hundredth of the time.
void RunWatch::survey() {
  const int64_t start_ns = steady_ns();
  const bool is_there = is_present(here_ / capture::kManifestName);
  if (start_ns < next_survey_ns_ && is_there) {
    return;
  }
  const std::clock_t start_cpu = std::clock();
  bool is_running = false;
  try {
    const Journal journal(RunFolder::locate(here_));
    is_running = journal.is_running || journal.may_be_running || !journal.survivors.empty();
    ending_ = journal.ending.empty() ? ending_ : journal.ending;
    other_hosts_ = static_cast<uint64_t>(
        std::ranges::count_if(list_directory(here_, capture::kJournalExtension),
                              [](const Path& path) { return path.stem() != host_name(); }));
  } catch (const Error&) {
    // It has been removed, or has moved to another disk.
  }
  const bool has_live_process = !std::ranges::all_of(
      followed_, [](const Followed& each) { return each.capture->has_ended(); });
  is_over_ = !is_running && (!has_live_process || !ending_.empty());
  next_survey_ns_ = start_ns + (std::clock() - start_cpu) * 100 * (1'000'000'000 / CLOCKS_PER_SEC);
}

// Nothing if the run has no windows.
std::optional<uint64_t> RunWatch::window_state() const {
  capture::WindowPage page;
  if (RawFile((here_ / (host_name() + capture::kWindowPageEnding)).c_str(), O_RDONLY | O_NONBLOCK)
          .read({reinterpret_cast<char*>(&page), sizeof page})
          .size() != sizeof page) {
    return std::nullopt;
  }
  const bool waits = (page.flags & (capture::kProgramWaits | capture::kProgramStarted)) ==
                         capture::kProgramWaits &&
                     page.state < capture::kOutsideStart;
  return waits ? capture::kBeforeWindows : capture::edge_of(page.state);
}

Frame RunWatch::take_frame() {
  read_journal();
  for (Followed& each : followed_) {
    if (!is_alive(each.capture->pid())) {
      each.capture->note_gone();
    }
  }
  // Before the reading, so that the last frame has all that the run wrote.
  survey();
  read_journal();
  read(true);
  Frame frame;
  frame.unix_ns = now_unix_ns();
  frame.interval_ns = read_ns_ - std::exchange(frame_ns_, read_ns_);
  frame.run_age_ns = frame.unix_ns - capture::bounded_date(created_unix_ns_);
  const std::optional<uint64_t> before = std::exchange(window_, window_state());
  frame.has_switched = before && window_ && before != window_;
  const bool is_stopped = window_ && !capture::is_window_open(*window_);
  // One that has ended is kept for a further frame, as an exec that fails takes the end back.
  std::erase_if(followed_, [&](Followed& each) {
    ProcessFrame process = each.capture->take();
    process.is_partial = process.is_partial || frame.has_switched || is_stopped;
    const bool is_done = std::exchange(each.has_told_end, process.has_ended) && process.has_ended;
    if (!is_done || !process.functions.empty()) {
      frame.processes.push_back(std::move(process));
    }
    return is_done;
  });
  frame.state = is_over_ ? RunState::kOver : is_stopped ? RunState::kStopped : RunState::kRecording;
  frame.unread_processes = std::exchange(unread_processes_, 0);
  frame.other_hosts = other_hosts_;
  frame.ending = frame.state == RunState::kOver ? ending_ : "";
  frame.folder = destination_;
  return frame;
}

}  // namespace shim::live
