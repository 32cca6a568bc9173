// ZIP archives, through libarchive.
#pragma once

#include <memory>

#include "base/files.hpp"
#include "base/text.hpp"

struct archive;

namespace shim {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

class ZipWriter {
 public:
  explicit ZipWriter(const File& file);

  void add_text(const std::string& name, std::string_view text);
  void add_file(const std::string& name, const Path& path);
  void finish();

 private:
  void begin(const std::string& name, uint64_t bytes);
  void check(int64_t result) const;

  const File& file_;
  std::string write_failure_;
  ArchiveHandle archive_;
};

struct ZipMember {
  std::string name;
  uint64_t bytes;  // as the archive claims
};

// The regular files in an archive, one after another.
class ZipReader {
 public:
  explicit ZipReader(const Path& path);

  bool next(ZipMember& member);

  // Throws an Error if the member is longer than it claims.
  void extract(const ZipMember& member, const Path& to);

 private:
  [[noreturn]] void fail() const;

  Path path_;
  ArchiveHandle archive_;
};

}  // namespace shim
