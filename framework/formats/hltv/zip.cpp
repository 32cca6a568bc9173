#include "formats/hltv/zip.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <ctime>

namespace shim {
namespace {

constexpr size_t kBlockBytes = 1 << 16;

std::string cause_of(archive* failed) {
  const char* cause = archive_error_string(failed);
  return cause != nullptr ? printable(cause) : "an unknown error";
}

}  // namespace

ZipWriter::ZipWriter(const File& file)
    : file_(file), archive_(archive_write_new(), archive_write_free) {
  const auto write = [](archive*, void* data, const void* bytes, size_t count) -> la_ssize_t {
    auto& self = *static_cast<ZipWriter*>(data);
    try {
      self.file_.write({static_cast<const char*>(bytes), count});
      return static_cast<la_ssize_t>(count);
    } catch (const Error& error) {
      self.write_failure_ = error.what();
      return -1;
    }
  };
  check(archive_write_set_format_zip(archive_.get()));
  check(archive_write_set_options(archive_.get(), "compression-level=2"));
  check(archive_write_set_bytes_in_last_block(archive_.get(), 1));
  check(archive_write_open(archive_.get(), this, nullptr, write, nullptr));
}

void ZipWriter::check(int64_t result) const {
  if (!write_failure_.empty() || (result < 0 && result != ARCHIVE_WARN)) {
    throw Error("{}", write_failure_.empty() ? cause_of(archive_.get()) : write_failure_);
  }
}

void ZipWriter::begin(const std::string& name, uint64_t bytes) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(bytes));
  archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  check(archive_write_header(archive_.get(), entry.get()));
}

void ZipWriter::add_text(const std::string& name, std::string_view text) {
  begin(name, text.size());
  check(archive_write_data(archive_.get(), text.data(), text.size()));
}

void ZipWriter::add_file(const std::string& name, const Path& path) {
  const File file = File::open(path);
  const uint64_t bytes = file.size();
  begin(name, bytes);
  std::string block;
  for (uint64_t offset = 0; offset < bytes; offset += block.size()) {
    block.resize(std::min<uint64_t>(kBlockBytes, bytes - offset));
    if (!file.read_at(offset, block.data(), block.size())) {
      throw Error("{}: it shrank while it was being read", path.string());
    }
    check(archive_write_data(archive_.get(), block.data(), block.size()));
  }
}

void ZipWriter::finish() { check(archive_write_close(archive_.get())); }

ZipReader::ZipReader(const Path& path)
    : path_(path), archive_(archive_read_new(), archive_read_free) {
  archive_read_support_format_zip_seekable(archive_.get());
  if (archive_read_open_filename(archive_.get(), path.c_str(), kBlockBytes) == ARCHIVE_OK) {
    return;
  }
  is_cut_short_ = true;
  archive_.reset(archive_read_new());
  archive_read_support_format_zip_streamable(archive_.get());
  if (archive_read_open_filename(archive_.get(), path.c_str(), kBlockBytes) != ARCHIVE_OK) {
    fail();
  }
}

void ZipReader::fail() const {
  throw Error("{}: the archive is damaged or cut short ({})", path_.string(),
              cause_of(archive_.get()));
}

bool ZipReader::next(ZipMember& member) {
  for (archive_entry* entry = nullptr;;) {
    const int result = archive_read_next_header(archive_.get(), &entry);
    if (result == ARCHIVE_EOF || (is_cut_short_ && result < ARCHIVE_WARN)) {
      return false;
    }
    if (result < ARCHIVE_WARN) {
      fail();
    }
    if (const char* name = archive_entry_pathname(entry);
        name != nullptr && archive_entry_filetype(entry) == AE_IFREG) {
      member = {name, static_cast<uint64_t>(archive_entry_size(entry))};
      return true;
    }
  }
}

bool ZipReader::extract(const ZipMember& member, const Path& to) {
  const File file = File::create(to);
  std::string block(kBlockBytes, '\0');
  uint64_t total = 0;
  while (const la_ssize_t count = archive_read_data(archive_.get(), block.data(), block.size())) {
    if (count < 0) {
      if (is_cut_short_) {
        return false;
      }
      fail();
    }
    if ((total += static_cast<uint64_t>(count)) > member.bytes) {
      throw Error("{}: {} is longer than the {} bytes that it claims", path_.string(),
                  printable(member.name), member.bytes);
    }
    file.write({block.data(), static_cast<size_t>(count)});
  }
  return true;
}

}  // namespace shim
