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

  // It has lost the directory at its end. Its members are then read until the data fails, and
  // their sizes are not known beforehand.
  bool is_cut_short() const { return is_cut_short_; }

  bool next(ZipMember& member);

  // False if the archive is cut short within it. Throws an Error if it is longer than it claims.
  bool extract(const ZipMember& member, const Path& to);

 private:
  [[noreturn]] void fail() const;

  Path path_;
  ArchiveHandle archive_;
  bool is_cut_short_ = false;
};

}  // namespace shim
