// A file's text from start to end, whether it is gzipped or not.
#pragma once

#include <memory>

#include "base/files.hpp"
#include "base/progress.hpp"

struct gzFile_s;

namespace shim {

class UnpackedFile {
 public:
  explicit UnpackedFile(const Path& path);

  // Fewer than `bytes` only at the end. Throws an Error if the gzip data is damaged or absurd.
  size_t read(char* to, unsigned bytes);
  std::string read(unsigned bytes);

  bool is_gzip_cut_short() const { return is_gzip_cut_short_; }

 private:
  Path path_;
  Progress progress_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  uint64_t packed_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
  bool is_gzip_cut_short_ = false;
};

// Enough of a file's beginning to tell its kind: as it is stored, and unpacked.
std::string read_head(const Path& path);
std::string read_unpacked_head(const Path& path);

// The bytes of its text. For a gzipped file that is a guess.
uint64_t guess_unpacked_bytes(const Path& path);

inline bool is_gzip(std::string_view head) { return head.starts_with("\x1F\x8B"); }

}  // namespace shim
