#include "capture/seal/seal.hpp"

#include <csignal>
#include <optional>

#include "base/environment.hpp"
#include "base/raw_bytes.hpp"
#include "base/raw_file.hpp"
#include "capture/reader/capture_index.hpp"
#include "capture/reader/crew.hpp"
#include "capture/seal/checksum.hpp"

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

// Threads take the pieces of a large capture side by side.
constexpr uint64_t kFirstPieceBytes = 64 << 10;
constexpr uint64_t kPieceBytes = 2 << 20;

uint32_t checksum_in(const RawFile& file, uint64_t offset, uint64_t end, uint32_t sum = 0) {
  std::array<char, 1 << 16> buffer;
  for (std::string_view read; offset < end && !(read = file.read(buffer, offset)).empty();
       offset += read.size()) {
    sum = checksum_of(read.substr(0, end - offset), sum);
  }
  return sum;
}

// A capture whose seal is being computed.
struct Sealed {
  Sealed(const Path& of, const RawFile& file, const FileHeader& header)
      : path(&of), size(size_of(file)), stored(header.facts.seal) {
    FileHeader unsealed = header;
    unsealed.facts.seal = 0;
    sum = checksum_in(file, sizeof header, std::min(size, kFirstPieceBytes),
                      checksum_of(bytes_of(unsealed)));
  }

  uint64_t seal() const { return kSealMark | sum; }

  const Path* path;
  uint64_t size;
  uint64_t stored;
  uint32_t sum = 0;  // at first, of its first piece
};

// Calls `job(number, file)` side by side, for each of the files that can be opened.
template <class PathOf, class Job>
void open_each(size_t count, uint64_t bytes, int flags, PathOf path_of, Job job) {
  Crew(std::min(count, Cores::wanted().threads_for(bytes))).run(count, [&](size_t number) {
    if (const RawFile file(path_of(number).c_str(), O_RDONLY | O_NONBLOCK | flags);
        file.is_open()) {
      job(number, file);
    }
  });
}

void add_further_pieces(std::span<Sealed> captures) {
  struct Piece {
    Sealed* capture;
    uint64_t from;
    uint64_t to;
    uint32_t sum;
  };
  std::vector<Piece> pieces;
  uint64_t bytes = 0;
  for (Sealed& capture : captures) {
    for (uint64_t from = kFirstPieceBytes; from < capture.size; from += kPieceBytes) {
      pieces.push_back({&capture, from, std::min(from + kPieceBytes, capture.size), 0});
      bytes += pieces.back().to - from;
    }
  }
  open_each(
      pieces.size(), bytes, 0,
      [&](size_t number) -> const Path& { return *pieces[number].capture->path; },
      [&](size_t number, const RawFile& file) {
        Piece& piece = pieces[number];
        piece.sum = checksum_in(file, piece.from, piece.to);
      });
  for (const Piece& piece : pieces) {
    piece.capture->sum = join_checksums(piece.capture->sum, piece.sum, piece.to - piece.from);
  }
}

// Of the captures for which `is_wanted(path, file, header)`.
template <class IsWanted>
std::vector<Sealed> compute_seals(std::span<const Path> paths, int flags, IsWanted is_wanted) {
  std::vector<std::optional<Sealed>> found(paths.size());
  open_each(
      paths.size(), paths.size() * kOpeningBytes, flags,
      [paths](size_t number) -> const Path& { return paths[number]; },
      [&](size_t number, const RawFile& file) {
        if (const std::optional<FileHeader> header = sealable_header(file);
            header && is_wanted(paths[number], file, *header)) {
          found[number].emplace(paths[number], file, *header);
        }
      });
  std::vector<Sealed> captures;
  for (const std::optional<Sealed>& capture : found) {
    if (capture) {
      captures.push_back(*capture);
    }
  }
  add_further_pieces(captures);
  return captures;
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

// False if it has a seal, or may still change.
bool prepare_seal(const Path& path, const RawFile& file, const FileHeader& header,
                  const std::string& host) {
  if (header.facts.seal != 0 ||
      (text_of(header.host_name) == host ? CaptureIndex::is_mapped(path, header.pid)
                                         : header.exit.ticks == 0)) {
    return false;
  }
  if (size_of(file) > uint64_t{header.blocks} * kBlockBytes && has_no_writer(file)) {
    cut_unused_pages(path, file);
  }
  return true;
}

}  // namespace

void seal_captures(const RunFolder& folder) {
  const auto is_ready = [host = host_name()](const auto&... capture) {
    return prepare_seal(capture..., host);
  };
  for (const Sealed& capture : compute_seals(folder.captures, O_NOFOLLOW, is_ready)) {
    const RawFile output(capture.path->c_str(), O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
    const uint64_t seal = capture.seal();
    static_cast<void>(!pwrite(output.number(), &seal, sizeof seal,
                              offsetof(FileHeader, facts) + offsetof(ProcessFacts, seal)));
  }
}

Strings find_broken_seals(const RunFolder& folder) {
  const auto [first, last] = folder.own_captures();
  const auto has_seal = [](const Path& /*path*/, const RawFile& /*file*/,
                           const FileHeader& header) { return header.facts.seal != 0; };
  Strings warnings;
  for (const Sealed& capture :
       compute_seals(std::span(folder.captures).subspan(first, last - first), 0, has_seal)) {
    if (capture.seal() != capture.stored) {
      warnings.push_back(
          format("{} is damaged: it does not match its checksum, so figures may be wrong",
                 capture.path->string()));
    }
  }
  return warnings;
}

}  // namespace shim::capture
