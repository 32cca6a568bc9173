#include "windows/blocked_threads.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <shim/ranges.hpp>
#include <shim/support/units.hpp>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "capture/format/windows.hpp"

namespace shim::ctl {
namespace {

// It has the edge, and then a line for each thread: its folder in /proc, and its switches.
Path sleepers_path(const capture::RunFiles& files) {
  return files.directory() / (host_name() + ".sleepers");
}

std::string first_line_of(const Path& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// How often it has left a CPU. Nothing unless it is asleep.
std::optional<uint64_t> switches_of_sleeper(const Path& thread) {
  std::ifstream status(thread / "status");
  std::optional<uint64_t> switches;
  for (std::string line; std::getline(status, line);) {
    const std::string value = line.substr(line.find('\t') + 1);
    if (line.starts_with("State:") && !value.starts_with('S') && !value.starts_with('D')) {
      break;
    }
    if (line.starts_with("voluntary_ctxt") || line.starts_with("nonvoluntary_ctxt")) {
      switches = switches.value_or(0) + parse_whole_number(value).value_or(0);
    }
  }
  return switches;
}

bool follows_windows(const Path& process, const std::string& page) {
  std::error_code unknown;
  if (std::filesystem::read_symlink(process / "exe", unknown).filename() == "shim_ctl" || unknown) {
    return false;
  }
  std::ifstream maps(process / "maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(page)) {
      return true;
    }
  }
  return false;
}

std::string describe_sleeper(const Path& thread) {
  const std::string place = first_line_of(thread / "wchan");
  return format("{} ({}{})", thread.filename().string(), first_line_of(thread / "comm"),
                place.empty() || place == "0" ? "" : ", in the kernel's " + place);
}

}  // namespace

void forget_sleepers(const capture::RunFiles& files) { unlink(sleepers_path(files).c_str()); }

void remember_sleepers(const capture::RunFiles& files, uint32_t edge) {
  const std::string page =
      files.directory().filename() / (host_name() + capture::kWindowPageEnding);
  std::string text = format("{}\n", edge);
  for (const Path& process : list_directory("/proc", "")) {
    if (!parse_whole_number(process.filename().c_str()) || !follows_windows(process, page)) {
      continue;
    }
    for (const Path& thread : list_directory(process / "task", "")) {
      if (const std::optional<uint64_t> switches = switches_of_sleeper(thread)) {
        text += format("{} {}\n", thread.string(), *switches);
      }
    }
  }
  forget_sleepers(files);
  files.write_new_file(sleepers_path(files), text);
}

void note_blocked_threads(const capture::RunFiles& files, uint32_t edge) {
  constexpr size_t kMostNamed = 4;
  std::ifstream file(sleepers_path(files));
  forget_sleepers(files);
  if (uint32_t stored = 0; !(file >> stored) || stored != edge) {
    return;
  }
  Strings named;
  uint64_t count = 0;
  std::string thread;
  for (uint64_t switches = 0; file >> thread >> switches;) {
    if (switches_of_sleeper(thread) == switches && ++count <= kMostNamed) {
      named.push_back(describe_sleeper(thread));
    }
  }
  if (count != 0) {
    files.note({capture::kUnseenEntry, "thread",
                format("the call of {} {}{}", count == 1 ? "thread" : "threads", join(named, ", "),
                       count > kMostNamed ? format(" and {} more", count - kMostNamed) : ""),
                "blocked from before a window to its end",
                "record from the start, as with --keep-last"});
  }
}

}  // namespace shim::ctl
