#include "capture/symbols/perf_map.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace shim::symbols {
namespace {

bool take_hex(std::string_view& line, uint64_t& number) {
  line.remove_prefix(line.starts_with("0x") ? 2 : 0);
  const auto [end, failure] = std::from_chars(line.begin(), line.end(), number, 16);
  if (failure != std::errc() || end == line.end() || *end != ' ') {
    return false;
  }
  line = {end + 1, line.end()};
  return true;
}

// CPython writes "py::NAME:FILE", and V8 "KIND:*NAME FILE:LINE:COLUMN" with a mark for each tier.
SourcePlace place_of_code(std::string_view name) {
  constexpr size_t kNowhere = std::string_view::npos;
  if (const size_t colon = name.find(':', 4); name.starts_with("py::") && colon != kNowhere) {
    return {std::string(name.substr(4, colon - 4)), std::string(name.substr(colon + 1))};
  }
  const size_t colon = name.find(':');
  const std::string_view kind = name.substr(0, colon);
  if (colon == kNowhere || (kind != "JS" && kind != "LazyCompile" && kind != "Function" &&
                            kind != "InterpretedFunction" && kind != "Script" && kind != "Eval")) {
    return {std::string(name), ""};
  }
  name.remove_prefix(std::min(name.find_first_not_of("*~^+", colon + 1), name.size()));
  const size_t space = std::min(name.find(" /"), name.rfind(' '));
  std::string_view file = space != kNowhere ? name.substr(space + 1) : "";
  file = file.substr(0, file.find_last_not_of("0123456789:") + 1);
  name = name.substr(0, space);
  return {std::string(name.empty() ? "(anonymous)" : name), std::string(file)};
}

}  // namespace

PerfMap::PerfMap(std::string text) : text_(std::move(text)) {
  // A last line with no end may be half written.
  for (size_t at = 0, end = 0; (end = text_.find('\n', at)) != std::string::npos; at = end + 1) {
    std::string_view line = std::string_view(text_).substr(at, end - at);
    uint64_t start = 0;
    uint64_t bytes = 0;
    if (take_hex(line, start) && take_hex(line, bytes) && !line.empty() && start + bytes > start) {
      add(start, {start + bytes, end - line.size(), line.size()});
    }
  }
}

void PerfMap::add(uint64_t start, Code code) {
  for (const uint64_t cut : {start, code.end}) {
    if (auto before = by_start_.lower_bound(cut);
        before != by_start_.begin() && (--before)->second.end > cut) {
      by_start_.emplace(cut, before->second);
      before->second.end = cut;
    }
  }
  by_start_.erase(by_start_.lower_bound(start), by_start_.lower_bound(code.end));
  by_start_.emplace(start, code);
}

PerfMap PerfMap::read(const Path& path, int64_t from_unix_ns, int64_t to_unix_ns) {
  constexpr size_t kMostMapBytes = size_t{1} << 30;
  constexpr int64_t kFileClockStepNs = 20'000'000;
  struct stat entry {};
  if (lstat(path.c_str(), &entry) != 0) {
    return PerfMap();
  }
  // In a sticky folder, only its owner can replace it from here on.
  if (!S_ISREG(entry.st_mode) || entry.st_uid != geteuid()) {
    throw Error("{} is not used, since it is not a plain file of this user's", path.string());
  }
  const int64_t written_ns = capture::ModuleStamp::of(entry).modified_ns;
  if (written_ns + kFileClockStepNs < from_unix_ns || written_ns > to_unix_ns) {
    throw Error("{} is not used, since it was not written during the run", path.string());
  }
  return PerfMap(File::open(path).read_all(kMostMapBytes));
}

SourcePlaces PerfMap::at(uint64_t address) const {
  auto code = by_start_.upper_bound(address);
  if (code == by_start_.begin() || (--code)->second.end <= address) {
    return {};
  }
  return {place_of_code(
      std::string_view(text_).substr(code->second.name_start, code->second.name_bytes))};
}

}  // namespace shim::symbols
