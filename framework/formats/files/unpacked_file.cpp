#include "formats/files/unpacked_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"

namespace shim {
namespace {

constexpr unsigned kBufferBytes = 64 << 10;
constexpr uint64_t kAlwaysAllowedBytes = 256 << 20;
constexpr uint64_t kLargestExpansion = 250;

}  // namespace

// zlib hands on a file that is not gzipped as it is.
UnpackedFile::UnpackedFile(const Path& path)
    : path_(path),
      progress_("Reading " + path.filename().string(), File::open(path).size()),
      file_(gzopen(path.c_str(), "rbe"), gzclose) {
  if (file_ == nullptr) {
    throw Error("{}: {}", path.string(), std::strerror(errno));
  }
  gzbuffer(file_.get(), kBufferBytes);
}

size_t UnpackedFile::read(char* to, unsigned bytes) {
  const int count = gzread(file_.get(), to, bytes);
  int status = Z_OK;
  const std::string_view message = gzerror(file_.get(), &status);
  const auto offset = static_cast<uint64_t>(gzoffset(file_.get()));
  if (count < 0) {
    throw Error("{}: {} before byte {}: {}", path_.string(),
                status == Z_DATA_ERROR ? "the gzip data is damaged" : "reading failed", offset,
                message.substr(message.rfind(' ', message.rfind(": ") + 1) + 1));
  }
  is_gzip_cut_short_ = is_gzip_cut_short_ || status == Z_BUF_ERROR;
  progress_.advance(offset - std::exchange(packed_bytes_, offset));
  unpacked_bytes_ += static_cast<uint64_t>(count);
  if (unpacked_bytes_ > std::max(kAlwaysAllowedBytes, kLargestExpansion * offset)) {
    throw Error(
        "{}: it unpacks to more than the limit of {} MiB and {} times its size; if it is sound, "
        "gunzip it first",
        path_.string(), kAlwaysAllowedBytes >> 20, kLargestExpansion);
  }
  return static_cast<size_t>(count);
}

std::string UnpackedFile::read(unsigned bytes) {
  std::string block(bytes, '\0');
  block.resize(read(block.data(), bytes));
  return block;
}

std::string read_head(const Path& path) {
  const File file = File::open(path);
  std::string head(std::min<uint64_t>(kBufferBytes, file.size()), '\0');
  file.read_at(0, head.data(), head.size());
  return head;
}

std::string read_unpacked_head(const Path& path) { return UnpackedFile(path).read(kBufferBytes); }

uint64_t guess_unpacked_bytes(const Path& path) {
  constexpr uint64_t kUsualExpansion = 20;
  return File::open(path).size() * (is_gzip(read_head(path)) ? kUsualExpansion : 1);
}

}  // namespace shim
