#include "runtime/recorder/own_command.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <shim/support/memory.hpp>
#include <shim/support/text.hpp>
#include <string_view>

#include "base/raw_file.hpp"
#include "base/secrets.hpp"

namespace shim::capture {
namespace {

bool looks_like_file(std::string_view word) {
  return !word.starts_with('-') && word.find_first_of("= \n") == std::string_view::npos &&
         file_name_of(word).find('.', 1) != std::string_view::npos;
}

// A compiler's source comes after its many options. Returns the length.
size_t copy_abridged(std::string_view words, std::span<char> text) {
  constexpr std::string_view kGap = " ...";
  size_t bytes = words.copy(text.data(), text.size());
  if (words.size() <= text.size()) {
    return bytes;
  }
  const size_t most = text.size() * 2 / 3;
  const size_t last_gap = words.rfind('\0', most);
  bytes = last_gap != std::string_view::npos && last_gap > most / 2 ? last_gap : most;
  size_t gap = words.find('\0', bytes);
  bytes += kGap.copy(text.data() + bytes, kGap.size());
  while (gap != std::string_view::npos) {
    const size_t next_gap = words.find('\0', gap + 1);
    const std::string_view piece = words.substr(gap, next_gap - gap);
    if (looks_like_file(piece.substr(1)) && piece.size() <= text.size() - bytes) {
      bytes += piece.copy(text.data() + bytes, piece.size());
    }
    gap = next_gap;
  }
  return bytes;
}

}  // namespace

void read_own_command(std::span<char> text, bool keeps_secrets) {
  constexpr size_t kLongestRead = 128 << 10;
  const RawFile file("/proc/self/cmdline", O_RDONLY);
  size_t bytes = file.read(text).size();
  auto* whole = static_cast<char*>(bytes == text.size() ? map_unlocked(kLongestRead) : nullptr);
  if (whole != nullptr) {
    bytes = file.read({whole, kLongestRead}).size();
  }
  const std::span words(whole != nullptr ? whole : text.data(), bytes - std::min<size_t>(bytes, 1));
  bytes = keeps_secrets ? words.size() : hide_secrets(words);
  if (whole != nullptr) {
    bytes = copy_abridged({whole, bytes}, text.first(text.size() - 1));
    munmap(whole, kLongestRead);
  }
  std::ranges::replace(text.first(bytes), '\0', ' ');
  std::ranges::fill(text.subspan(bytes), '\0');
}

}  // namespace shim::capture
