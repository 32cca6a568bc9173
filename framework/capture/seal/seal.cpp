#include "capture/seal/seal.hpp"

#include <zlib.h>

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

}  // namespace

void seal_captures(const RunFolder& folder) {
  const std::string host = host_name();
  for (const Path& path : folder.captures) {
    const RawFile file(path.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    const std::optional<FileHeader> header = sealable_header(file);
    if (header && header->facts.seal == 0 &&
        (text_of(header->host_name) == host ? !CaptureIndex::is_mapped(path, header->pid)
                                            : header->exit.ticks != 0)) {
      const uint64_t seal = compute_seal(file, *header);
      static_cast<void>(!pwrite(file.number(), &seal, sizeof seal,
                                offsetof(FileHeader, facts) + offsetof(ProcessFacts, seal)));
    }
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
