#include "capture/seal/seal.hpp"

#include <zlib.h>

#include <csignal>
#include <optional>

#include "base/environment.hpp"
#include "base/raw_file.hpp"
#include "capture/reader/capture_index.hpp"

namespace shim::capture {
namespace {

// In the high half, so that no damage to one bit makes a seal look absent.
constexpr uint64_t kSealMark = uint64_t{0x4C414553} << 32;  // "SEAL"

// Nothing if it is no capture of a format that has seals; reading it says why.
std::optional<FileHeader> sealable_header(const RawFile& file) {
  FileHeader header{};
  const bool is_whole =
      file.read({reinterpret_cast<char*>(&header), sizeof header}).size() == sizeof header;
  return is_whole && header.magic == kFileMagic && header.version > 1 ? std::optional(header)
                                                                      : std::nullopt;
}

uint64_t size_of(const RawFile& file) {
  return static_cast<uint64_t>(std::max<off_t>(lseek(file.number(), 0, SEEK_END), 0));
}

uint64_t compute_seal(const RawFile& file, FileHeader header) {
  header.facts.seal = 0;
  uLong sum = crc32_z(0, reinterpret_cast<const Bytef*>(&header), sizeof header);
  static std::array<char, 1 << 17> buffer;
  uint64_t offset = sizeof header;
  for (std::string_view piece; !(piece = file.read(buffer, offset)).empty();
       offset += piece.size()) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(piece.data()), piece.size());
  }
  return kSealMark | sum;
}

// Only the kernel knows that of another user's process or one in a container. It grants this lease
// if nobody has the file open or mapped for writing.
bool has_no_writer(const RawFile& file) {
  // Should somebody open it just now, the usual signal would end us.
  return fcntl(file.number(), F_SETSIG, SIGURG) == 0 &&
         fcntl(file.number(), F_SETLEASE, F_RDLCK) == 0 &&
         fcntl(file.number(), F_SETLEASE, F_UNLCK) == 0;
}

bool is_blank_from(const RawFile& file, uint64_t offset) {
  std::array<char, 1 << 16> buffer;
  std::string_view piece;
  while (!(piece = file.read(buffer, offset)).empty() &&
         piece.find_first_not_of('\0') == std::string_view::npos) {
    offset += piece.size();
  }
  return piece.empty();
}

// A process that is killed leaves the pages that were ready for its next chunks.
void cut_unused_pages(const Path& path, const RawFile& file) {
  const std::optional<FileHeader> header = sealable_header(file);  // as it is with no writer left
  const uint64_t used_bytes = header ? uint64_t{header->blocks} * kBlockBytes : 0;
  if (used_bytes != 0 && is_blank_from(file, used_bytes)) {
    static_cast<void>(!truncate(path.c_str(), static_cast<off_t>(used_bytes)));
  }
}

void seal_capture(const Path& path, const std::string& host) {
  const RawFile file(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const std::optional<FileHeader> header = sealable_header(file);
  if (!header || header->facts.seal != 0 ||
      (text_of(header->host_name) == host ? CaptureIndex::is_mapped(path, header->pid)
                                          : header->exit.ticks == 0)) {
    return;
  }
  if (size_of(file) > uint64_t{header->blocks} * kBlockBytes && has_no_writer(file)) {
    cut_unused_pages(path, file);
  }
  if (const RawFile output(path.c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK); output.is_open()) {
    const uint64_t seal = compute_seal(file, *header);
    static_cast<void>(!pwrite(output.number(), &seal, sizeof seal,
                              offsetof(FileHeader, facts) + offsetof(ProcessFacts, seal)));
  }
}

}  // namespace

void seal_captures(const RunFolder& folder) {
  const std::string host = host_name();
  for (const Path& path : folder.captures) {
    seal_capture(path, host);
  }
}

Strings find_broken_seals(const RunFolder& folder) {
  Strings warnings;
  for (const Path& path : folder.captures) {
    const RawFile file(path.c_str(), O_RDONLY | O_NONBLOCK);
    const std::optional<FileHeader> header = sealable_header(file);
    if (header && header->facts.seal != 0 && header->facts.seal != compute_seal(file, *header)) {
      warnings.push_back(format(
          "{} is damaged: it does not match its checksum, so figures may be wrong", path.string()));
    }
  }
  return warnings;
}

}  // namespace shim::capture
