#include "runtime/recorder/run_files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <climits>

#include "base/environment.hpp"
#include "capture/format/format.hpp"

namespace shim::capture {
namespace {

// A Path would take the whole apart again.
std::string path_in(const Path& directory, std::string_view name) {
  std::string path = directory.native();
  path.append(path.empty() || path.ends_with('/') ? "" : "/").append(name);
  return path;
}

}  // namespace

uint64_t file_size_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

RunFiles::RunFiles(Path directory, std::string manifest, mode_t mode, std::string_view last_value)
    : directory_(std::move(directory)),
      manifest_(std::move(manifest)),
      last_value_(last_value),
      mode_(mode),
      manifest_path_(path_in(directory_, kManifestName)),
      spare_path_(path_in(directory_, kSpareName)),
      ignore_path_(path_in(directory_, ".gitignore")),
      journal_path_(path_in(directory_, host_name() + kJournalExtension)) {}

void RunFiles::set_rights(const RawFile& file) const { syscall(SYS_fchmod, file.number(), mode_); }

void RunFiles::write_new_file(const std::string& path, std::string_view content) const {
  write_pieces(path, {content});
}

void RunFiles::write_pieces(const std::string& path, std::array<std::string_view, 3> pieces) const {
  std::array<iovec, 3> vectors{};
  size_t bytes = 0;
  for (size_t index = 0; index < pieces.size(); ++index) {
    vectors.at(index) = {const_cast<char*>(pieces.at(index).data()), pieces.at(index).size()};
    bytes += pieces.at(index).size();
  }
  if (bytes <= file_size_limit()) {
    const RawFile file(path.c_str(), O_WRONLY | O_CREAT | O_EXCL);
    set_rights(file);
    syscall(SYS_writev, file.number(), vectors.data(), vectors.size());
    own_io_bytes += bytes;
  }
}

int RunFiles::make_directory() const {
  const std::string_view whole = directory_.native();
  for (size_t end = 1; end <= whole.size(); ++end) {
    if ((end == whole.size() || whole[end] == '/') &&
        syscall(SYS_mkdirat, AT_FDCWD, FixedText<PATH_MAX>(whole.substr(0, end)).c_str(),
                end == whole.size() ? 0700 : 0777) != 0 &&
        errno != EEXIST) {
      return errno;
    }
  }
  // The bit that hands a shared folder's group down stays.
  struct stat status {};
  syscall(SYS_newfstatat, AT_FDCWD, directory_.c_str(), &status, 0);
  syscall(SYS_fchmodat, AT_FDCWD, directory_.c_str(),
          folder_mode(mode_) | (status.st_mode & S_ISGID));
  return 0;
}

int RunFiles::prepare() const {
  static constexpr std::array<char, kBlockBytes> kZeros{};
  if (is_run_over || is_there()) {
    return 0;
  }
  const int failure = make_directory();
  if (failure == 0) {
    write_new_file(ignore_path_, "*\n");
    const std::string_view manifest = manifest_;
    const size_t brace = std::min(manifest.rfind('}'), manifest.size());
    write_pieces(manifest_path_, {manifest.substr(0, brace), last_value_, manifest.substr(brace)});
    write_new_file(spare_path_, {kZeros.data(), kZeros.size()});
  }
  return failure;
}

void RunFiles::note(std::initializer_list<std::string_view> fields) const {
  if (take_homeless_entry != nullptr && !is_there()) {
    take_homeless_entry(fields);
    return;
  }
  prepare();
  append(fields, UINT64_MAX);
}

void RunFiles::note_program(const char* kind, const ProgramFigures& figures,
                            std::string_view ending, std::string_view command) const {
  append({kind, fields_of(figures), ending, command}, kMostProgramBytes);
}

void RunFiles::append(std::initializer_list<std::string_view> fields, uint64_t most_bytes) const {
  if (is_run_over) {
    return;
  }
  std::array<iovec, 12> pieces{};
  size_t count = 0;
  uint64_t bytes = 1;
  for (const std::string_view field : fields) {
    pieces.at(count++) = {const_cast<char*>(field.data()), field.size()};
    pieces.at(count++) = {const_cast<char*>(""), 1};
    bytes += field.size() + 1;
  }
  pieces.at(count++) = {const_cast<char*>("\n"), 1};

  const RawFile file(journal_path_.c_str(), O_WRONLY | O_CREAT | O_APPEND);
  const auto size = static_cast<uint64_t>(syscall(SYS_lseek, file.number(), 0, SEEK_END));
  if (size == 0) {
    set_rights(file);
  }
  if (file.is_open() && size < most_bytes && size + bytes <= file_size_limit()) {
    syscall(SYS_writev, file.number(), pieces.data(), count);
    own_io_bytes += bytes;
  }
}

}  // namespace shim::capture
