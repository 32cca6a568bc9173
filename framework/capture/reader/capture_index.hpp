// What a capture file holds and where, from its headers alone.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "base/files.hpp"
#include "capture/format/clock.hpp"

namespace shim::capture {

// What it costs to open a capture, as bytes of events.
constexpr uint64_t kOpeningBytes = uint64_t{4} * kBlockBytes;

struct ChunkPlace {
  uint64_t offset;
  uint32_t bytes;                           // less than its header says, if the file is cut short
  std::optional<uint64_t> ring_position{};  // only in a ring, where file order says nothing
};

struct CaptureIndex {
  // Throws an Error if it is not a capture, or is of a later version.
  explicit CaptureIndex(Path file);
  CaptureIndex() = default;

  // Whether its process is alive on this machine, has not exited, and has it mapped.
  bool is_being_written() const { return header.exit.ticks == 0 && is_mapped(path, header.pid); }

  static bool is_mapped(const Path& path, uint32_t pid);

  Path path;
  FileHeader header{};
  std::string command;
  std::vector<ChunkPlace> definitions;
  std::map<uint32_t, std::vector<ChunkPlace>> streams;
  std::map<uint32_t, std::vector<ChunkPlace>> folded;  // by generation
  bool has_ring = false;
  bool is_copy = false;  // of events that were read from elsewhere
  std::vector<ThreadStatus> threads_in_hooks;
  uint64_t most_thread_cost_ticks = 0;
  Anchor first_chunk_anchor{};
  Anchor last_chunk_anchor{};
  uint64_t damaged_bytes = 0;
  bool is_cut_short = false;
  bool holds_secrets = false;  // that nobody asked to keep, and that `command` does not show

 private:
  void read_command();
  void add_chunk(const File& file, const ChunkHeader& chunk, ChunkPlace place);
  void add_statuses(std::span<const ThreadStatus> statuses);
};

// One chunk at a time, read rather than mapped so that memory stays bounded.
class ChunkBuffer {
 public:
  void load(const File& file, ChunkPlace place);

  const ChunkHeader& header() const { return header_; }
  std::span<const uint64_t> words() const;

  // For the words from the first zero on: whether records follow a gap that no writer leaves.
  static bool has_hole(std::span<const uint64_t> rest);

 private:
  ChunkHeader header_{};
  std::vector<uint64_t> content_;
};

// A record that is not a call.
struct Record {
  uint16_t code;
  uint16_t a;
  uint32_t b;
  std::span<const uint64_t> body;

  // Takes the record that `words` begins with. Its body is empty if it runs past the end.
  static Record take(std::span<const uint64_t>& words);

  // The body without its padding.
  std::string_view text() const;
};

template <size_t Size>
std::string_view text_of(const std::array<char, Size>& field) {
  return {field.data(), strnlen(field.data(), Size)};
}

}  // namespace shim::capture
