#include "capture/reader/journal.hpp"

#include <sys/stat.h>

#include <charconv>
#include <set>

#include "base/environment.hpp"
#include "base/proc.hpp"
#include "capture/format/capture_name.hpp"
#include "capture/format/ended_processes.hpp"
#include "capture/format/ring_format.hpp"
#include "capture/format/windows.hpp"
#include "capture/reader/capture_index.hpp"

namespace shim {
namespace {

constexpr size_t kMostJournalBytes = 256 << 20;
constexpr std::string_view kExited = "exited with status ";
constexpr std::string_view kKilled = "was killed by ";

int64_t number_in(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

Program program_in(const JournalEntry& entry, const std::string& host) {
  Program program;
  for (size_t index = 0; index < capture::kProgramFields.size(); ++index) {
    program.*capture::kProgramFields.at(index) =
        std::max<int64_t>(capture::bounded_date(number_in(entry.at(index + 1))), -1);
  }
  program.host = host;
  program.ending = entry.at(entry.size() - 2);
  program.command = entry.back();
  program.is_reaped = entry[0] == capture::kReapedEntry;
  return program;
}

class JournalReader {
 public:
  JournalReader(const RunFolder& folder, Journal& journal) : folder_(folder), journal_(journal) {
    for (const Path& path : folder.captures) {
      captures_.insert(path.filename());
    }
  }

  void read(const Path& path) {
    const std::string content = File::open(path).read_all(kMostJournalBytes);
    const bool has_folded = is_present(Path(path).replace_extension(capture::kEndedSuffix));
    std::set<int64_t> launchers;
    for (std::string_view text = content; text.find(kEntryEnd) != std::string_view::npos;) {
      const JournalEntry entry = take_entry(text);
      if (entry[0] == capture::kProgramEntry || entry[0] == capture::kReapedEntry) {
        journal_.programs.push_back(program_in(entry, path.stem()));
      } else if (entry[0] == capture::kLaunchEntry) {
        launchers.insert(number_in(entry[1]));
      } else if (entry[0] == capture::kExitEntry) {
        launchers.erase(number_in(entry[1]));
        offer_ending(status_in(entry[3]) == 0 ? INT64_MAX : number_in(entry[2]), entry[3]);
      } else if (entry[0] == capture::kCaptureEntry && !has_folded &&
                 !captures_.contains(entry[1])) {
        missing_.insert(entry[1]);
      } else if (entry[0] == capture::kWindowEntry) {
        journal_.edges.push_back({path.stem(), number_in(entry[1]), entry[2],
                                  static_cast<uint64_t>(number_in(entry[3])), number_in(entry[4])});
      } else if (entry[0] == capture::kCrashEntry) {
        add_crash(path.stem(), entry[1], entry[2]);
      } else if (entry[0] == capture::kAliveEntry && path.stem() == host_name() &&
                 !journal_.snapshot_cause) {
        if (const int64_t pid = number_in(entry[1]);
            is_alive(pid) && start_of_process(pid) == entry[2]) {
          journal_.survivors.insert(pid);
        }
      } else if (entry[0] == capture::kUnseenEntry && unseen_.insert(entry).second) {
        journal_.unseen.push_back({entry[1], entry[2], entry[3], entry[4]});
      }
    }
    if (content.size() >= capture::kMostProgramBytes) {
      journal_.warnings.push_back(
          format("{} is full, so later processes lack their figures", path.filename().string()));
    }
    for (const int64_t pid : journal_.snapshot_cause ? std::set<int64_t>() : launchers) {
      add_open_launcher(path, pid);
    }
  }

  void finish() {
    // A capture may be younger than the folder's listing.
    std::erase_if(missing_,
                  [this](const std::string& name) { return is_present(folder_.directory / name); });
    if (!missing_.empty()) {
      journal_.warnings.push_back(
          format("{} of the run's captures vanished, so their processes are missing; one is {}",
                 missing_.size(), *missing_.begin()));
    }
    const Json& plan = folder_.manifest["plan"];
    if (const int64_t pid = plan["finishing_pid"].integer();
        pid != 0 && plan.has("host") && journal_.ending.empty() && !journal_.snapshot_cause) {
      add_open_first_process(plan["host"].string(), pid);
    }
  }

 private:
  // The lowest `order` wins.
  void offer_ending(int64_t order, const std::string& ending) {
    if (order <= ending_order_) {
      ending_order_ = order;
      journal_.ending = ending;
    }
  }

  void add_crash(const std::string& host, const std::string& pid, const std::string& signal) {
    std::string command;
    for (int sequence = 0;; ++sequence) {
      const std::string name = capture::capture_name(host, number_in(pid), sequence).c_str();
      if (!captures_.contains(name)) {
        break;
      }
      try {
        command =
            format(" ({})", shortened(capture::CaptureIndex(folder_.directory / name).command));
      } catch (const Error&) {
        // Reading the captures reports it.
      }
    }
    journal_.warnings.push_back(format("process {}{} crashed with SIG{}", pid, command, signal));
  }

  // A launcher touches its journal at least once a second.
  void add_open_launcher(const Path& path, int64_t pid) {
    constexpr int64_t kLongestSilenceNs = 120'000'000'000;  // a network file system may lag
    struct stat status {};
    stat(path.c_str(), &status);
    const int64_t silence_ns = now_unix_ns() - status.st_mtim.tv_sec * 1'000'000'000;
    const std::string host = path.stem();
    if (host == host_name() ? is_alive(pid) && is_launcher(pid) : silence_ns < kLongestSilenceNs) {
      journal_.is_running = true;
      return;
    }
    if (folder_.manifest.has("attached")) {
      journal_.warnings.emplace_back("shim_ctl attach was killed before it could detach");
      return;
    }
    journal_.warnings.push_back(
        format("shim_ctl run was killed on {}, and the program with it", host));
    offer_ending(INT64_MAX - 1, format("{}SIGKILL", kKilled));
  }

  // Its id may have passed to another process.
  static bool is_launcher(int64_t pid) {
    const Strings words = split(proc_text(pid, "cmdline"), '\0');
    return contains(words, "run") || contains(words, "attach");
  }

  void add_open_first_process(const std::string& host, int64_t pid) {
    journal_.may_be_running = host != host_name();
    if (!journal_.may_be_running && is_alive(pid)) {
      journal_.is_running = true;
    } else {
      journal_.warnings.push_back(format(
          "the program (process {}) {} without exiting, as after a crash or a kill", pid,
          journal_.may_be_running ? format("still runs on {}, or has ended", host) : "ended"));
    }
  }

  const RunFolder& folder_;
  Journal& journal_;
  std::set<std::string> captures_;
  std::set<std::string> missing_;
  std::set<JournalEntry> unseen_;
  int64_t ending_order_ = INT64_MAX;
};

}  // namespace

JournalEntry take_entry(std::string_view& text) {
  std::string_view rest = text.substr(0, text.find(kEntryEnd));
  text.remove_prefix(rest.size() + kEntryEnd.size());
  JournalEntry entry;
  for (std::string& field : entry) {
    field = rest.substr(0, rest.find('\0'));
    rest.remove_prefix(std::min(rest.size(), field.size() + 1));
  }
  return entry;
}

std::optional<std::string> cause_of_snapshot(const Path& folder) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(folder / capture::kCauseName, absent)) {
    return std::nullopt;
  }
  std::array<char, SHIM_MAX_TEXT_BYTES> buffer{};
  std::string_view text = RawFile((folder / capture::kCauseName).c_str(), O_RDONLY).read(buffer);
  text.remove_suffix(text.ends_with('\n') ? 1 : 0);
  return std::string(text);
}

Journal::Journal(const RunFolder& folder) : snapshot_cause(cause_of_snapshot(folder.directory)) {
  if (folder.manifest.is_null()) {
    return;
  }
  for (const Json& each : folder.manifest["unseen"].items()) {
    unseen.push_back(Unseen::from_json(each));
  }
  ending = folder.manifest["launched"]["ending"].string();
  JournalReader reader(folder, *this);
  for (const Path& path : list_directory(folder.directory, capture::kJournalExtension)) {
    try {
      reader.read(path);
    } catch (const Error& error) {
      warnings.emplace_back(error.what());
    }
  }
  reader.finish();
  std::ranges::move(describe_missed_windows(folder, edges, is_running || may_be_running),
                    std::back_inserter(warnings));
}

int32_t status_in(std::string_view ending) {
  return ending.starts_with(kExited)
             ? static_cast<uint8_t>(number_in(ending.substr(kExited.size())))
             : -1;
}

std::string signal_in(std::string_view ending) {
  return std::string(ending.starts_with(kKilled) ? ending.substr(kKilled.size()) : "");
}

}  // namespace shim
