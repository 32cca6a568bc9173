#include "capture/seal/seal.hpp"

#include <zlib.h>

#include <csignal>
#include <optional>

#include "base/environment.hpp"
#include "base/raw_file.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/crew.hpp"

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

// A capture whose seal is to be computed.
struct Sealed {
  Sealed(const Path& of, const RawFile& file, const FileHeader& header)
      : path(&of), size(size_of(file)), stored(header.facts.seal) {
    FileHeader unsealed = header;
    unsealed.facts.seal = 0;
    header_sum = crc32_z(0, reinterpret_cast<const Bytef*>(&unsealed), sizeof unsealed);
  }

  const Path* path;
  uint64_t size;
  uint64_t stored;
  uLong header_sum = 0;
};

std::optional<uLong> checksum_of(const Path& path, uint64_t offset, uint64_t end) {
  const RawFile file(path.c_str(), O_RDONLY | O_NONBLOCK);
  if (!file.is_open()) {
    return std::nullopt;
  }
  std::array<char, 1 << 16> buffer;
  uLong sum = 0;
  for (std::string_view read; offset < end && !(read = file.read(buffer, offset)).empty();
       offset += read.size()) {
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(read.data()),
                  std::min<uint64_t>(read.size(), end - offset));
  }
  return sum;
}

// In pieces, which threads take side by side.
std::vector<uint64_t> compute_seals(std::span<const Sealed> captures) {
  constexpr uint64_t kPieceBytes = 2 << 20;
  struct Piece {
    size_t capture;
    uint64_t from;
    uint64_t to;
    std::optional<uLong> sum;
  };
  std::vector<Piece> pieces;
  std::vector<uint64_t> seals;
  uint64_t bytes = 0;
  for (const Sealed& capture : captures) {
    for (uint64_t from = sizeof(FileHeader); from < capture.size; from += kPieceBytes) {
      pieces.push_back({seals.size(), from, std::min(from + kPieceBytes, capture.size), {}});
    }
    seals.push_back(kSealMark | capture.header_sum);
    bytes += capture.size;
  }
  Crew(std::min(pieces.size(), Cores::wanted().threads_for(bytes)))
      .run(pieces.size(), [&](size_t number) {
        Piece& piece = pieces[number];
        piece.sum = checksum_of(*captures[piece.capture].path, piece.from, piece.to);
      });
  for (const Piece& piece : pieces) {
    // The other threads may have had all descriptors.
    const uLong sum =
        piece.sum ? *piece.sum
                  : checksum_of(*captures[piece.capture].path, piece.from, piece.to).value_or(0);
    uint64_t& seal = seals[piece.capture];
    seal = kSealMark |
           crc32_combine(seal & UINT32_MAX, sum, static_cast<z_off_t>(piece.to - piece.from));
  }
  return seals;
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

// Nothing if it has a seal, or may still change.
std::optional<Sealed> prepare_seal(const Path& path, const std::string& host) {
  const RawFile file(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const std::optional<FileHeader> header = sealable_header(file);
  if (!header || header->facts.seal != 0 ||
      (text_of(header->host_name) == host ? CaptureIndex::is_mapped(path, header->pid)
                                          : header->exit.ticks == 0)) {
    return std::nullopt;
  }
  if (size_of(file) > uint64_t{header->blocks} * kBlockBytes && has_no_writer(file)) {
    cut_unused_pages(path, file);
  }
  return Sealed(path, file, *header);
}

}  // namespace

void seal_captures(const RunFolder& folder) {
  const std::string host = host_name();
  std::vector<Sealed> captures;
  for (const Path& path : folder.captures) {
    if (const std::optional<Sealed> capture = prepare_seal(path, host)) {
      captures.push_back(*capture);
    }
  }
  const std::vector<uint64_t> seals = compute_seals(captures);
  for (size_t index = 0; index < seals.size(); ++index) {
    const RawFile output(captures[index].path->c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
    static_cast<void>(!pwrite(output.number(), &seals[index], sizeof(uint64_t),
                              offsetof(FileHeader, facts) + offsetof(ProcessFacts, seal)));
  }
}

Strings find_broken_seals(const RunFolder& folder) {
  std::vector<Sealed> captures;
  for (const Path& path : folder.captures) {
    const RawFile file(path.c_str(), O_RDONLY | O_NONBLOCK);
    if (const auto header = sealable_header(file); header && header->facts.seal != 0) {
      captures.emplace_back(path, file, *header);
    }
  }
  const std::vector<uint64_t> seals = compute_seals(captures);
  Strings warnings;
  for (size_t index = 0; index < seals.size(); ++index) {
    if (seals[index] != captures[index].stored) {
      warnings.push_back(
          format("{} is damaged: it does not match its checksum, so figures may be wrong",
                 captures[index].path->string()));
    }
  }
  return warnings;
}

}  // namespace shim::capture
