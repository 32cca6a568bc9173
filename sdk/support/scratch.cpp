#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <shim/support/files.hpp>
#include <shim/support/scratch.hpp>
#include <system_error>
#include <utility>

// Only shim_ctl defines it: a profiled program's signals are its own.
extern "C" [[gnu::weak, gnu::visibility("default")]] void shim_note_transient(const char* path,
                                                                              bool is_there);

namespace shim {
namespace {

std::string name_pattern() { return temporary_folder() / "shim-XXXXXX"; }

void require(bool has_worked) {
  if (!has_worked) {
    const int cause = errno;
    throw std::system_error(
        cause, std::generic_category(),
        "cannot use a temporary file in " + temporary_folder().string() + " (TMPDIR)");
  }
}

std::filesystem::path make_scratch_folder() {
  std::string name = name_pattern();
  require(mkdtemp(name.data()) != nullptr);
  return std::filesystem::canonical(name);
}

void note_transient(const std::filesystem::path& path, bool is_there) {
  if (shim_note_transient != nullptr) {
    shim_note_transient(path.c_str(), is_there);
  }
}

}  // namespace

Transient::Transient(std::filesystem::path path) : path_(std::move(path)), creator_(getpid()) {
  note_transient(path_, true);
}

Transient::~Transient() {
  std::error_code ignored;
  if (getpid() == creator_) {
    std::filesystem::remove_all(path_, ignored);
  }
  keep();
}

void Transient::keep() {
  note_transient(path_, false);
  creator_ = 0;
}

ScratchFolder::ScratchFolder() : Transient(make_scratch_folder()) {}

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

uint64_t ScratchFile::append(std::span<const std::byte> bytes) {
  if (descriptor_ < 0) {
    std::string name = name_pattern();
    descriptor_ = mkostemp(name.data(), O_CLOEXEC);
    require(descriptor_ >= 0);
    unlink(name.c_str());
  }
  // A write beyond `ulimit -f` would end the process with a signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  errno = EFBIG;
  require(size_ + bytes.size() <= limit.rlim_cur);
  const uint64_t offset = size_;
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    require(written > 0);
    size_ += static_cast<uint64_t>(written);
    bytes = bytes.subspan(static_cast<size_t>(written));
  }
  return offset;
}

void ScratchFile::read(uint64_t offset, std::span<std::byte> bytes) const {
  errno = ENODATA;  // if it ends too soon
  require(TEMP_FAILURE_RETRY(pread(descriptor_, bytes.data(), bytes.size(),
                                   static_cast<off_t>(offset))) == std::ssize(bytes));
}

}  // namespace shim
