#include "run/journal_trim.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/format/program_entry.hpp"

namespace shim::ctl {
namespace {

constexpr std::string_view kEndOfEntry("\0\n", 2);

std::string whole_entries_from(const File& file, uint64_t offset) {
  std::string text(std::max(file.size(), offset) - offset, 0);
  const size_t last =
      file.read_at(offset, text.data(), text.size()) ? text.rfind(kEndOfEntry) : std::string::npos;
  text.resize(last != std::string::npos ? last + kEndOfEntry.size() : 0);
  return text;
}

}  // namespace

// The launchers of a job's ranks share one journal.
JournalTrim::JournalTrim(const Plan& plan)
    : path_(plan.run_directory / (host_name() + capture::kJournalExtension)),
      least_bytes_(
          plan.job_rank.empty()
              ? std::min<uint64_t>(
                    static_cast<uint64_t>(plan.general["capture.keep_last_mib"].integer()) << 16,
                    capture::kMostProgramBytes / 4)
              : 0),
      mode_(file_mode(plan.general)) {}

void JournalTrim::trim() {
  carry_over();
  std::error_code absent;
  const uint64_t bytes = std::filesystem::file_size(path_, absent);
  if (least_bytes_ == 0 || absent || bytes < std::max(least_bytes_, trimmed_bytes_ * 3 / 2)) {
    return;
  }
  File old = File::open(path_);
  const std::string entries = whole_entries_from(old, 0);
  const std::string kept = without_gone(entries);
  trimmed_bytes_ = kept.size();
  if (kept.size() != entries.size()) {
    write_whole_file(path_, [&](const File& file) {
      fchmod(file.descriptor(), mode_);
      file.write(kept);
    });
    replaced_.emplace(std::move(old));
    carried_bytes_ = entries.size();
    carry_over();
  }
}

void JournalTrim::count_folded(size_t processes) {
  constexpr uint64_t kUsualProcessBytes = 200;
  trimmed_bytes_ -= std::min<uint64_t>(trimmed_bytes_, processes * kUsualProcessBytes);
}

void JournalTrim::carry_over() {
  if (const std::string late = replaced_ ? whole_entries_from(*replaced_, carried_bytes_) : "";
      !late.empty() &&
      write(RawFile(path_.c_str(), O_WRONLY | O_APPEND).number(), late.data(), late.size()) > 0) {
    carried_bytes_ += late.size();
  }
}

std::string JournalTrim::without_gone(std::string_view entries) {
  // Until something is folded, a capture that is gone has vanished, and a reader must learn of it.
  const bool has_folded = is_present(Path(path_).replace_extension(capture::kEndedSuffix));
  std::set<std::string> captures;
  std::set<std::string> pids;
  for (const Path& path : list_directory(path_.parent_path(), capture::kExtension)) {
    captures.insert(path.filename());
    if (const Strings parts = split(path.stem().native(), '.'); parts.size() > 2) {
      pids.insert(parts[parts.size() - 2]);
    }
  }
  std::string kept;
  while (!entries.empty()) {
    const std::string_view entry =
        entries.substr(0, entries.find(kEndOfEntry) + kEndOfEntry.size());
    entries.remove_prefix(entry.size());
    const Strings fields = split(entry, '\0');
    const bool is_old = entries.size() > least_bytes_ / 2 && fields.size() >= 2;
    if (is_old && (fields[0] == capture::kProgramEntry || fields[0] == capture::kReapedEntry) &&
        !pids.contains(fields[1])) {
      ++dropped_programs_;
    } else if (!is_old || !has_folded || fields[0] != capture::kCaptureEntry ||
               captures.contains(fields[1])) {
      kept += entry;
    }
  }
  return kept;
}

}  // namespace shim::ctl
