#include "adapters/python/objects.hpp"

#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace shim::python {
namespace {

constexpr std::string_view kUnreadable = "?";

using Piece = std::array<uint8_t, 512>;

// A stretch of memory, read in pieces. Past its end, or what can be read of it, come zeros. The
// piece lies outside, so that the rest can stay in registers.
class Bytes {
 public:
  Bytes(Memory memory, uintptr_t start, size_t count, Piece& piece)
      : memory_(memory), next_(start), left_(count), piece_(piece) {}

  [[gnu::always_inline]] bool has_more() {
    if (taken_ == filled_) [[unlikely]] {
      filled_ = std::min(left_, piece_.size());
      filled_ = filled_ != 0 && memory_.read(next_, piece_.data(), filled_) ? filled_ : 0;
      taken_ = 0;
      next_ += filled_;
      left_ -= filled_;
      return filled_ != 0;
    }
    return true;
  }
  [[gnu::always_inline]] uint8_t take() { return has_more() ? piece_[taken_++] : 0; }

 private:
  Memory memory_;
  uintptr_t next_;
  size_t left_;
  Piece& piece_;
  size_t filled_ = 0;
  size_t taken_ = 0;
};

std::string_view text_of(const Layout& layout, Memory memory, uintptr_t string,
                         std::span<char> buffer) {
  constexpr uint32_t kCompact = 1 << 5;
  constexpr uint32_t kAscii = 1 << 6;
  const auto state = memory.at<uint32_t>(string + kStringState);
  const size_t width = state >> 2 & 7;
  const size_t length = std::min(memory.at(string + kObjectLength), buffer.size());
  const uintptr_t start =
      string + ((state & kAscii) != 0 ? layout.ascii_head_bytes : layout.wide_head_bytes);
  if ((state & kCompact) == 0 || (width != 1 && width != 2 && width != 4)) {
    return kUnreadable;
  }
  if ((state & kAscii) != 0) {
    return memory.read(start, buffer.data(), length) ? std::string_view(buffer.data(), length)
                                                     : kUnreadable;
  }
  char* end = buffer.data();
  Piece piece;
  for (Bytes bytes(memory, start, length * width, piece);
       bytes.has_more() && end + 4 <= buffer.data() + buffer.size();) {
    uint32_t character = 0;
    for (size_t index = 0; index < width; ++index) {
      character |= uint32_t{bytes.take()} << 8 * index;
    }
    if (character >> 7 == 0xDC80 >> 7) {  // how Python keeps a file name's byte that is not UTF-8
      *end++ = static_cast<char>(character);
    } else {
      end = utf8::unchecked::append(character, end);
    }
  }
  return {buffer.data(), end};
}

// Before 3.11 its name does not say which class or function it lies in.
bool is_unqualified(const Layout& layout, Memory memory, uintptr_t code) {
  if (layout.minor != 10) {
    return false;
  }
  std::array<char, 8> buffer{};
  const uintptr_t variables = memory.at(code + kCodeVariableNames);
  const std::string_view first =
      memory.at<int32_t>(code + layout.code_arguments) > 0
          ? text_of(layout, memory, memory.at(variables + layout.tuple_items), buffer)
          : "";
  return first == "self" || first == "cls" ||
         (memory.at<uint32_t>(code + layout.code_flags) & kNestedCode) != 0;
}

// Pairs of a length in bytes and a change of the line.
uint32_t change_by_pairs(Bytes table, int64_t instruction) {
  constexpr int8_t kNoLine = -128;
  uint32_t change = 0;
  for (int64_t passed = 0; table.has_more() && passed <= 2 * instruction;) {
    passed += table.take();
    if (const auto step = static_cast<int8_t>(table.take()); step != kNoLine) {
      change += static_cast<uint32_t>(step);
    }
  }
  return change;
}

// Six bits in each byte, and the sign in the lowest.
[[gnu::always_inline]] inline uint32_t take_signed_number(Bytes& table) {
  uint32_t bits = 0;
  for (uint32_t shift = 0, byte = 64; (byte & 64) != 0 && shift < 32; shift += 6) {
    byte = table.take();
    bits |= (byte & 63) << shift;
  }
  return (bits & 1) != 0 ? 0 - (bits >> 1) : bits >> 1;
}

// Only an entry's first byte has the top bit. It holds the entry's form and its instructions.
uint32_t change_by_entries(Bytes table, int64_t instruction) {
  constexpr uint32_t kFirstOneLineForm = 10;
  constexpr uint32_t kFirstNumberForm = 13;
  constexpr uint32_t kNoLineForm = 15;
  uint32_t change = 0;
  for (int64_t passed = 0; table.has_more() && passed <= instruction;) {
    const uint32_t byte = table.take();
    const uint32_t form = (byte >> 3) - 16;
    passed += byte >= 128 ? (byte & 7) + 1 : 0;
    if (form > kFirstOneLineForm && form < kNoLineForm) {
      change += form < kFirstNumberForm ? form - kFirstOneLineForm : take_signed_number(table);
    }
  }
  return change;
}

}  // namespace

CodeName::CodeName(const Layout& layout, Memory memory, uintptr_t code)
    : first_line(memory.at<int32_t>(code + layout.code_first_line)) {
  constexpr size_t kLineBytes = 12;
  const std::span room = std::span(function_buffer_).first(function_buffer_.size() - kLineBytes);
  function = text_of(layout, memory, memory.at(code + layout.code_name), room);
  file = text_of(layout, memory, memory.at(code + layout.code_file), file_buffer_);
  if ((function.ends_with('>') && function != "<module>") || is_unqualified(layout, memory, code)) {
    std::memmove(room.data(), function.data(), function.size());
    char* end = room.data() + function.size();
    *end++ = ':';
    function = {room.data(), std::to_chars(end, end + kLineBytes - 1, first_line).ptr};
  }
}

bool CodeName::is_installed() const {
  return std::ranges::any_of(
      std::array{"/site-packages/", "/dist-packages/", "/share/shim/python/"},
      [this](std::string_view folder) { return file.find(folder) != std::string_view::npos; });
}

bool CodeName::is_library() const {
  return file.starts_with("<frozen ") || file.find("/lib/python3") != std::string_view::npos ||
         file.find("/lib64/python3") != std::string_view::npos || is_installed();
}

int32_t line_at(const Layout& layout, Memory memory, uintptr_t code, int64_t instruction) {
  constexpr size_t kMostBytes = 1 << 22;  // a stale length must not stall the program
  const auto first = memory.at<int32_t>(code + layout.code_first_line);
  const uintptr_t object = memory.at(code + layout.code_line_table);
  const size_t bytes = memory.at(object + kObjectLength);
  if (bytes > kMostBytes) {
    return 0;
  }
  Piece piece;
  const Bytes table(memory, object + kBytesData, bytes, piece);
  const auto line = static_cast<int32_t>(
      static_cast<uint32_t>(first) + (layout.minor == 10 ? change_by_pairs(table, instruction)
                                                         : change_by_entries(table, instruction)));
  return line > 0 ? line : first;
}

}  // namespace shim::python
