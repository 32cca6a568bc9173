#include "capture/reader/capture_index.hpp"

#include <algorithm>

#include "base/proc.hpp"
#include "base/raw_bytes.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "capture/format/ring_format.hpp"

namespace shim::capture {

void CaptureIndex::add_statuses(std::span<const ThreadStatus> statuses) {
  for (const ThreadStatus& status : statuses) {
    most_thread_cost_ticks = std::max(most_thread_cost_ticks, status.cost_ticks);
    if (status.running.instance != 0) {
      threads_in_hooks.push_back(status);
    }
  }
}

void CaptureIndex::read_command() {
  std::string whole(text_of(header.command));
  if (header.version == 1) {
    const std::string_view rest = bytes_of(header.facts);
    whole += rest.substr(0, rest.find('\0'));
    header.facts = {};
  }
  command = header.version == 1 ? without_secrets(whole) : whole;
  holds_secrets = command != whole;
}

CaptureIndex::CaptureIndex(Path file_path) : path(std::move(file_path)) {
  const File file = File::open(path);
  const bool is_whole = file.read_at(0, &header, sizeof header);
  const uint64_t size = file.size();  // afterwards, as it may be growing
  const uint64_t stated_size = uint64_t{header.blocks} * kBlockBytes;
  if (header.magic != kFileMagic) {
    throw Error("{}: not a Shim capture{}", path.string(),
                header.magic == decltype(header.magic){} ? ", or one that was never begun" : "");
  }
  if (!is_whole) {
    throw Error("{}: cut short within its header, at byte {}", path.string(), size);
  }
  if (header.version == 0 || header.version > kVersion) {
    throw Error("{}: capture format {}, but this Shim reads formats 1 to {}", path.string(),
                header.version, kVersion);
  }
  read_command();
  add_statuses(header.threads);

  ChunkHeader chunk{};
  for (uint64_t offset = sizeof header;
       offset + sizeof chunk <= size && file.read_at(offset, &chunk, sizeof chunk);) {
    if (!is_sound(chunk)) {
      // Zeros at the end are pages for chunks to come, which may be filling while this reads on.
      const bool is_unused = chunk.magic == 0 && offset >= stated_size;
      damaged_bytes += is_unused ? 0 : kBlockBytes;
      offset = is_unused && stated_size != 0 ? size : offset + kBlockBytes;
      continue;
    }
    const ChunkPlace place{offset,
                           static_cast<uint32_t>(std::min<uint64_t>(chunk.bytes, size - offset))};
    is_cut_short = is_cut_short || place.bytes < chunk.bytes;
    add_chunk(file, chunk, place);
    offset += chunk.bytes;
  }
  is_cut_short = is_cut_short || size % kBlockBytes != 0 || size < stated_size;
  for (auto* chunks : {&streams, &folded}) {
    for (auto& [number, places] : *chunks) {
      std::ranges::stable_sort(places, {}, &ChunkPlace::ring_position);
    }
  }
}

void CaptureIndex::add_chunk(const File& file, const ChunkHeader& chunk, ChunkPlace place) {
  if ((chunk.flags & kInRing) != 0) {
    has_ring = true;
    place.ring_position = chunk.first_position;
  }
  if (StatusChunk statuses{};
      chunk.kind == kThreadStatuses && file.read_at(place.offset, &statuses, sizeof statuses)) {
    add_statuses(statuses.threads);
  } else if (chunk.kind == kDefinitions) {
    definitions.push_back(place);
  } else if (chunk.kind == kEvents || chunk.kind == kFolded) {
    (chunk.kind == kEvents ? streams : folded)[chunk.stream].push_back(place);
    is_copy = chunk.kind == kEvents && chunk.first_position == 0;
  } else if (chunk.kind == kUnused) {
    return;  // its header may be half written
  }
  // A snapshot has its definitions at the end.
  const bool may_be_older = has_ring || chunk.kind == kDefinitions;
  const uint64_t ticks = chunk.anchor.ticks;
  if (first_chunk_anchor.ticks == 0 || (may_be_older && ticks < first_chunk_anchor.ticks)) {
    first_chunk_anchor = chunk.anchor;
  }
  if (!may_be_older || ticks >= last_chunk_anchor.ticks) {
    last_chunk_anchor = chunk.anchor;
  }
}

bool CaptureIndex::is_mapped(const Path& path, uint32_t pid) {
  const std::string maps = proc_text(pid, "maps");
  std::error_code unknown;
  return !maps.empty() &&
         maps.find(std::filesystem::weakly_canonical(path, unknown).string() + "\n") !=
             std::string::npos &&
         !unknown;
}

void ChunkBuffer::load(const File& file, ChunkPlace place) {
  content_.resize(place.bytes / sizeof(uint64_t));
  if (!file.read_at(place.offset, content_.data(), content_.size() * sizeof(uint64_t))) {
    std::ranges::fill(content_, 0);
  }
  std::memcpy(&header_, content_.data(), sizeof header_);
}

std::span<const uint64_t> ChunkBuffer::words() const {
  return std::span(content_).subspan(sizeof header_ / sizeof(uint64_t));
}

bool ChunkBuffer::has_hole(std::span<const uint64_t> rest) {
  constexpr std::ptrdiff_t kLongestGap = 64;  // a process may die between a body and its first word
  const auto next = std::ranges::find_if(rest, [](uint64_t word) { return word != 0; });
  return next != rest.end() && next - rest.begin() > kLongestGap;
}

Record Record::take(std::span<const uint64_t>& words) {
  const uint64_t first = words.front();
  Record record{static_cast<uint16_t>(first),
                static_cast<uint16_t>(first >> 16),
                static_cast<uint32_t>(first >> 32),
                {}};
  const size_t body_words = record.code >= SHIM_FIRST_RECORD_WITH_BODY ? record.a : 0;
  if (body_words < words.size()) {
    record.body = words.subspan(1, body_words);
  }
  words = words.subspan(std::min(1 + body_words, words.size()));
  return record;
}

std::string_view Record::text() const {
  const std::string_view padded(reinterpret_cast<const char*>(body.data()), body.size_bytes());
  return padded.substr(0, padded.find_last_not_of('\0') + 1);
}

}  // namespace shim::capture
