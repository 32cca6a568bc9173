#include "formats/chrome/import/json_input.hpp"

#include <algorithm>
#include <cstring>
#include <shim/support/text.hpp>
#include <utility>

#include "base/rapidjson.hpp"
#include "base/text.hpp"
#include "formats/chrome/import/value_scanner.hpp"

namespace shim::chrome {
namespace {

constexpr unsigned kReadBytes = 128 << 10;
constexpr size_t kLargestValueBytes = 16 << 20;

bool is_space(char character) {
  return character == ' ' || character == '\n' || character == '\r' || character == '\t';
}

}  // namespace

JsonInput::JsonInput(const Path& path) : path_(path), file_(path) {
  read_more();
  next_ = buffer_.size() - without_byte_order_mark(buffer_).size();
}

// Moves what has not been taken to the front.
bool JsonInput::read_more() {
  std::memmove(buffer_.data(), buffer_.data() + next_, end_ - next_);
  dropped_bytes_ += next_;
  end_ -= std::exchange(next_, 0);
  buffer_.resize(std::max(buffer_.size(), end_ + kReadBytes + kPaddingBytes));
  const size_t count = file_.read(&buffer_[end_], kReadBytes);
  end_ += count;
  return count > 0;
}

int JsonInput::peek() {
  do {
    for (; next_ < end_; ++next_) {
      if (!is_space(buffer_[next_])) {
        return static_cast<unsigned char>(buffer_[next_]);
      }
    }
  } while (read_more());
  return kEnd;
}

bool JsonInput::take(char wanted) {
  const bool is_next = peek() == wanted;
  next_ += is_next ? 1 : 0;
  return is_next;
}

std::optional<std::string_view> JsonInput::take_value() { return scan_value(true); }

bool JsonInput::skip_value() { return scan_value(false).has_value(); }

std::optional<std::string_view> JsonInput::scan_value(bool is_kept) {
  if (const int first = peek(); first != '{' && first != '[' && first != '"') {
    return scan_word();
  }
  ValueScanner scanner;
  size_t length = 0;
  bool is_held = true;  // from its start
  // A lost quote or bracket also makes a value seem too deep, too large or cut short.
  const auto check_held = [&] {
    check_syntax({&buffer_[next_], is_held ? length : 0}, dropped_bytes_ + next_, false);
  };
  do {
    length += scanner.scan({&buffer_[next_ + length], end_ - next_ - length});
    if (scanner.is_too_deep()) {
      check_held();
      refuse(format("nested deeper than the limit of {} levels", ValueScanner::kDeepest));
    }
    if (length > kLargestValueBytes) {
      check_held();
      if (is_kept) {
        refuse(format("a value larger than the limit of {} MiB", kLargestValueBytes >> 20));
      }
      next_ += std::exchange(length, 0);
      is_held = false;
    }
    if (scanner.is_over()) {
      return std::string_view(&buffer_[std::exchange(next_, next_ + length)], length);
    }
  } while (read_more());
  check_held();
  return std::nullopt;
}

// A number, true, false or null.
std::optional<std::string_view> JsonInput::scan_word() {
  constexpr size_t kLongestWord = 1024;
  while (end_ - next_ < kLongestWord && read_more()) {
  }
  const std::string_view rest(&buffer_[next_], std::min(end_ - next_, kLongestWord));
  const std::string_view word = rest.substr(0, rest.find_first_of(",]} \n\r\t"));
  if (word.size() == end_ - next_) {
    return std::nullopt;
  }
  check_syntax(word, dropped_bytes_ + next_, true);
  next_ += word.size();
  return word;
}

// RapidJSON tells the place and the cause, which simdjson does not.
void JsonInput::check_syntax(std::string_view text, uint64_t offset, bool is_whole) const {
  rapidjson::MemoryStream stream(text.data(), text.size());
  rapidjson::BaseReaderHandler<> handler;
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag>(
          stream, handler);
  if (result.IsError() && (is_whole || text.find('}', result.Offset()) != std::string_view::npos)) {
    throw Error("{}: damaged JSON: {}", place_of(offset + result.Offset()),
                rapidjson::GetParseError_En(result.Code()));
  }
}

void JsonInput::refuse(std::string_view cause) const {
  throw Error("{}: {}", place_of(dropped_bytes_ + next_), cause);
}

void JsonInput::refuse(std::string_view value, uint64_t offset, std::string_view cause) const {
  check_syntax(value, offset, true);
  throw Error("{}: {}", place_of(offset), cause);
}

// Reads the file again, so that sound files need not have their lines counted.
std::string JsonInput::place_of(uint64_t offset) const {
  UnpackedFile file(path_);
  uint64_t line = 1;
  uint64_t column = 1;
  for (uint64_t rest = offset; rest != 0;) {
    const std::string text = file.read(static_cast<unsigned>(std::min<uint64_t>(rest, kReadBytes)));
    if (text.empty()) {
      break;
    }
    const auto line_ends = static_cast<uint64_t>(std::ranges::count(text, '\n'));
    line += line_ends;
    column = line_ends == 0 ? column + text.size() : text.size() - text.rfind('\n');
    rest -= text.size();
  }
  return format("{}:{}:{}", path_.string(), line, column);
}

}  // namespace shim::chrome
