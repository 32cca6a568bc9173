#include <algorithm>
#include <shim/support/scratch.hpp>

#include "capture/format/format.hpp"
#include "formats/files/unpacked_file.hpp"
#include "formats/hltv/hltv.hpp"
#include "formats/hltv/zip.hpp"

namespace shim {
namespace {

constexpr size_t kMostMembers = 100'000;
constexpr uint64_t kAlwaysAllowedBytes = uint64_t{1} << 30;
constexpr uint64_t kLargestExpansion = 100;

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

bool is_capture(const Path& name) {
  return name.extension() == capture::kExtension && !name.has_parent_path();
}

uint64_t most_unpacked_bytes(const Path& path) {
  return std::max(kAlwaysAllowedBytes, kLargestExpansion * File::open(path).size());
}

// From the archive's directory alone.
void check_members(const Path& path) {
  const uint64_t limit = most_unpacked_bytes(path);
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
      has_capture = has_capture || is_capture(member.name);
    }
  }
  if (!has_capture) {
    refuse_foreign(path);
  }
}

void unpack(ZipReader& reader, const Path& directory) {
  for (ZipMember member; reader.next(member);) {
    if (belongs_to_run(member.name)) {
      make_directories((directory / member.name).parent_path());
      reader.extract(member, directory / member.name);
    }
  }
}

// The beginning of a capture is of use, and that of any other file is not.
void salvage(ZipReader& reader, const Path& path, const Path& directory) {
  uint64_t room = most_unpacked_bytes(path);
  bool has_capture = false;
  ZipMember member;
  for (size_t count = 0; count < kMostMembers && reader.next(member); ++count) {
    if (!belongs_to_run(member.name)) {
      continue;
    }
    const Path file = directory / member.name;
    make_directories(file.parent_path());
    const bool is_whole = reader.extract({member.name, room}, file);
    const uint64_t bytes = std::filesystem::file_size(file);
    room -= bytes;
    if (is_capture(member.name) && bytes != 0) {
      has_capture = true;
    } else if (!is_whole) {
      std::filesystem::remove(file);
    }
    if (!is_whole) {
      break;
    }
  }
  if (!has_capture) {
    throw Error("{}: the archive is damaged or cut short, before any Shim capture", path.string());
  }
}

}  // namespace

RunFolder unpack_hltv(const Path& path, std::string_view head) {
  if (!is_zip(head)) {
    refuse_foreign(path);
  }
  const auto scratch = std::make_shared<ScratchFolder>();
  const Path directory = scratch->path() / path.filename();
  ZipReader reader(path);
  if (reader.is_cut_short()) {
    salvage(reader, path, directory);
  } else {
    check_members(path);
    unpack(reader, directory);
  }
  RunFolder folder = RunFolder::locate(directory);
  if (reader.is_cut_short()) {
    folder.warnings.push_back(
        format("{} is cut short, so events or whole processes may be missing", path.string()));
  }
  folder.scratch = scratch;
  return folder;
}

}  // namespace shim
