#include "capture/reader/run_folder.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/environment.hpp"
#include "capture/format/format.hpp"

namespace shim {
namespace {

constexpr const char* kCreatedKey = "created_unix_ns";

bool is_run(const Path& directory) {
  return is_present(directory / capture::kManifestName) ||
         !list_directory(directory, capture::kExtension).empty();
}

bool is_in_use(const Path& spare) {
  auto magic = capture::kFileMagic;
  return access(spare.c_str(), R_OK) == 0 && std::filesystem::is_regular_file(spare) &&
         File::open(spare).read_at(0, magic.data(), magic.size()) && magic == capture::kFileMagic;
}

RunFolder open_run(const Path& directory) {
  RunFolder run{directory, list_directory(directory, capture::kExtension), {}, {}};
  std::ranges::copy_if(list_directory(directory, Path(capture::kSpareName).extension().native()),
                       std::back_inserter(run.captures), is_in_use);
  if (const Path path = directory / capture::kManifestName; is_present(path)) {
    try {
      run.manifest = parse_raw_json(File::open(path).read_all(kMaxJsonBytes), path);
      run.warnings = run.manifest["warnings"].strings();
    } catch (const Error& error) {
      run.warnings.emplace_back(error.what());
    }
  }
  return run;
}

}  // namespace

RunFolder RunFolder::locate(const Path& input) {
  if (!std::filesystem::is_directory(input)) {
    File::open(input).size();
    return {std::filesystem::absolute(input).parent_path(), {input}, {}, {}};
  }
  if (is_run(input)) {
    return open_run(std::filesystem::absolute(input));
  }
  RunFolder newest;
  for (const Path& entry : list_directory(input, "")) {
    if (is_run(entry)) {
      RunFolder run = open_run(std::filesystem::absolute(entry).lexically_normal());
      if (run.created_unix_ns() >= newest.created_unix_ns()) {
        newest = std::move(run);
      }
    }
  }
  if (newest.directory.empty()) {
    throw Error("{}: there is no run in this folder", input.string());
  }
  return newest;
}

int64_t RunFolder::created_unix_ns() const { return manifest[kCreatedKey].integer(); }

bool RunFolder::is_writable() const {
  if (team != nullptr && !team->leads()) {
    return false;
  }
  std::error_code failure;
  std::filesystem::recursive_directory_iterator entry(directory, failure);
  if (manifest.is_null() || access(directory.c_str(), W_OK) != 0) {
    return false;
  }
  while (!failure && entry != end(entry) && !entry->is_symlink()) {
    entry.increment(failure);  // it fails at a folder that only another user may list
  }
  return !failure && entry == end(entry);
}

void write_manifest(const Path& directory, std::string_view text) {
  write_whole_file(directory / capture::kManifestName,
                   [text](const File& file) { file.write(text); });
}

Json make_manifest(Json plan) {
  return Json::Object{{"format", capture::kVersion},
                      {"shim_version", SHIM_VERSION},
                      {kCreatedKey, now_unix_ns()},
                      {"plan", std::move(plan)}};
}

void keep_creation_time(const Path& directory, Json& manifest) {
  if (const Json stored = open_run(directory).manifest; stored.has(kCreatedKey)) {
    manifest.member(kCreatedKey) = stored[kCreatedKey];
  }
}

std::string make_manifest_text(std::string_view plan) {
  constexpr std::string_view kNoPlan = "null";
  std::string text = to_raw_json(make_manifest(Json()));
  return text.replace(text.rfind(kNoPlan), kNoPlan.size(), plan);
}

}  // namespace shim
