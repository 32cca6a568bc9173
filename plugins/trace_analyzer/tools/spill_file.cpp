#include "tools/spill_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <string>
#include <system_error>

#include "common/files.hpp"

namespace trace_analyzer {
namespace {

void check(bool has_worked) {
  if (!has_worked) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot keep events in a temporary file in " +
                                common::temporary_folder().string() + " (TMPDIR)");
  }
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

int64_t SpillFile::append(std::span<const std::byte> bytes) {
  if (descriptor_ < 0) {
    std::string path = common::temporary_folder().string() + "/shim-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    check(descriptor_ >= 0);
    unlink(path.c_str());
  }
  const int64_t offset = size_;
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    check(written > 0);
    size_ += written;
    bytes = bytes.subspan(static_cast<size_t>(written));
  }
  return offset;
}

void SpillFile::read(int64_t offset, std::span<std::byte> bytes) const {
  check(pread(descriptor_, bytes.data(), bytes.size(), offset) == std::ssize(bytes));
}

}  // namespace trace_analyzer
