#include <algorithm>

#include "base/scratch.hpp"
#include "formats/hltv.hpp"
#include "formats/zip.hpp"
#include "trace/capture_file.hpp"

namespace shim {
namespace {

constexpr size_t kMostMembers = 100'000;
constexpr uint64_t kAlwaysAllowedBytes = uint64_t{1} << 30;
constexpr uint64_t kLargestExpansion = 100;

bool is_zip(std::string_view head) { return head.starts_with("PK\3\4"); }

[[noreturn]] void refuse_foreign(const Path& path) {
  throw Error(
      "{}: the archive holds no Shim capture. Shim cannot read the Gaudi profiler's own .hltv, but "
      "reads its event CSV",
      path.string());
}

// One or two plain components, so that it stays within the folder.
bool belongs_to_run(const std::string& name) {
  const Path path = name;
  return path.is_relative() && path.has_filename() && std::ranges::count(name, '/') <= 1 &&
         name != kHltvTimeline && name != kHltvNodes &&
         std::ranges::none_of(path, [](const Path& part) { return part == ".." || part == "."; });
}

// From the archive's directory alone.
void check_members(const Path& path) {
  const uint64_t limit = std::max(kAlwaysAllowedBytes, kLargestExpansion * File::open(path).size());
  uint64_t total = 0;
  size_t count = 0;
  bool has_capture = false;
  ZipReader reader(path);
  for (ZipMember member; reader.next(member);) {
    if (++count > kMostMembers) {
      throw Error("{}: more than the limit of {} files", path.string(), kMostMembers);
    }
    if (belongs_to_run(member.name)) {
      if (member.bytes > limit - total) {
        throw Error(
            "{}: with {} it would unpack to more than the limit of {} bytes; if it is sound, unzip "
            "it and name the folder",
            path.string(), printable(member.name), limit);
      }
      total += member.bytes;
      has_capture = has_capture || (Path(member.name).extension() == capture::kExtension &&
                                    !Path(member.name).has_parent_path());
    }
  }
  if (!has_capture) {
    refuse_foreign(path);
  }
}

}  // namespace

bool is_hltv(const Path& path, std::string_view head) {
  return is_zip(head) || (path.extension() == ".hltv" && head.starts_with("\x1F\x8B"));
}

RunFolder unpack_hltv(const Path& path, std::string_view head) {
  if (!is_zip(head)) {
    refuse_foreign(path);
  }
  check_members(path);
  const auto scratch = std::make_shared<ScratchFolder>();
  // Plugins take the folder above a run's for its output folder.
  const Path directory = scratch->path() / path.filename();
  ZipReader reader(path);
  for (ZipMember member; reader.next(member);) {
    if (belongs_to_run(member.name)) {
      make_directories((directory / member.name).parent_path());
      reader.extract(member, directory / member.name);
    }
  }
  RunFolder folder = RunFolder::locate(directory);
  folder.scratch = scratch;
  return folder;
}

}  // namespace shim
