// Json from and to text.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>
#include <shim/support/text.hpp>
#include <span>
#include <utility>

#include "base/json.hpp"
#include "base/rapidjson.hpp"

namespace shim {
namespace {

constexpr unsigned kParseFlags = rapidjson::kParseCommentsFlag |
                                 rapidjson::kParseTrailingCommasFlag |
                                 rapidjson::kParseFullPrecisionFlag;

class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  // `typed` is the stream of text that people write. What Shim wrote needs no lines, and has no key
  // twice.
  TreeBuilder(std::string_view text, const rapidjson::MemoryStream* typed)
      : text_(text), typed_(typed) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  bool Null() { return add(Json()); }
  bool Bool(bool value) { return add(value); }
  bool Int(int value) { return add(value); }
  bool Uint(unsigned value) { return add(value); }
  bool Int64(int64_t value) { return add(value); }
  bool Uint64(uint64_t value) { return add(value); }
  bool Double(double value) { return add(value); }
  bool String(const char* text, size_t length, bool /*copy*/) {
    return std::memchr(text, '\0', length) == nullptr ? add(std::string(text, length))
                                                      : refuse("a string holds \\u0000");
  }
  bool StartObject() { return open(); }
  bool StartArray() { return open(); }
  bool EndObject(size_t count) {
    const auto first = values_.end() - static_cast<ptrdiff_t>(count);
    return close(count, Json::Object(std::move_iterator(first), std::move_iterator(values_.end())));
  }
  bool EndArray(size_t count) {
    Json::Array items;
    items.reserve(count);
    for (Json::Member& item : std::span(values_).last(count)) {
      items.push_back(std::move(item.value));
    }
    return close(count, std::move(items));
  }
  bool Key(const char* text, size_t length, bool /*copy*/) {
    Json::Member& member = values_.emplace_back();
    member.key.assign(text, length);
    if (typed_ != nullptr && !keys_.back().insert(member.key).second) {
      return refuse(format("the key '{}' appears twice", printable(member.key)));
    }
    member.value.set_line(line());
    has_key_ = true;
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

  Json take_root() { return std::move(values_.front().value); }
  bool is_open() const { return depth_ != 0 && refusal_.empty(); }
  const std::string& refusal() const { return refusal_; }

 private:
  uint32_t line() {
    for (; typed_ != nullptr && counted_ < typed_->Tell(); ++counted_) {
      line_ += text_[counted_] == '\n' ? 1 : 0;
    }
    return line_;
  }

  // A member's value has the line of its key.
  Json& next_place() {
    if (!std::exchange(has_key_, false)) {
      values_.emplace_back().value.set_line(line());
    }
    return values_.back().value;
  }

  static void fill(Json& place, Json&& value) {
    value.set_line(place.line());
    place = std::move(value);
  }

  bool add(Json&& value) {
    fill(next_place(), std::move(value));
    return true;
  }

  bool open() {
    if (depth_ == kMaxJsonDepth) {
      return refuse(format("nested deeper than the limit of {} levels", kMaxJsonDepth));
    }
    next_place();
    ++depth_;
    keys_.resize(typed_ != nullptr ? depth_ : 0);
    return true;
  }

  bool close(size_t count, Json&& container) {
    values_.resize(values_.size() - count);
    fill(values_.back().value, std::move(container));
    --depth_;
    keys_.resize(typed_ != nullptr ? depth_ : 0);
    return true;
  }

  bool refuse(std::string reason) {
    refusal_ = std::move(reason);
    return false;
  }

  std::string_view text_;
  const rapidjson::MemoryStream* typed_;
  // Each open list or object, followed by what it has so far. So it is made at its final size.
  std::vector<Json::Member> values_;
  std::vector<std::set<std::string>> keys_;  // of each that is open
  size_t depth_ = 0;
  bool has_key_ = false;  // the last member waits for its value
  std::string refusal_;
  size_t counted_ = 0;
  uint32_t line_ = 1;
};

[[noreturn]] void fail_at(std::string_view text, size_t offset, const std::string& origin,
                          const std::string& cause) {
  const std::string_view before = text.substr(0, offset);
  throw Error("{}:{}:{}: {}", origin, 1 + std::ranges::count(before, '\n'),
              before.size() - before.rfind('\n'), cause);
}

rapidjson::ParseResult read_typed(rapidjson::MemoryStream& stream, TreeBuilder& builder) {
  return rapidjson::Reader().Parse<kParseFlags | rapidjson::kParseValidateEncodingFlag>(stream,
                                                                                        builder);
}

// In a copy, which spares the reader another of each string, letter by letter.
rapidjson::ParseResult read_raw(std::string text, TreeBuilder& builder) {
  rapidjson::InsituStringStream stream(text.data());
  return rapidjson::Reader().Parse<kParseFlags | rapidjson::kParseInsituFlag>(stream, builder);
}

Json parse(std::string_view text, const std::string& origin, size_t max_bytes, bool is_typed) {
  if (text.size() > max_bytes) {
    throw Error("{}: larger than the limit of {} bytes", origin, max_bytes);
  }
  text = without_byte_order_mark(text);
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    fail_at(text, nul, origin, "a NUL byte; save the file as UTF-8, not UTF-16");
  }
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder(text, is_typed ? &stream : nullptr);
  const rapidjson::ParseResult result =
      is_typed ? read_typed(stream, builder) : read_raw(std::string(text), builder);
  if (result.Code() == rapidjson::kParseErrorStringInvalidEncoding) {
    fail_at(text, result.Offset(), origin, "a byte that is not UTF-8; save the file as UTF-8");
  }
  if (result.IsError() && builder.is_open() && result.Offset() == text.size()) {
    fail_at(text, text.size(), origin, "the text is cut short, or lacks a closing bracket");
  }
  if (result.IsError()) {
    fail_at(
        text, result.Offset(), origin,
        builder.refusal().empty() ? rapidjson::GetParseError_En(result.Code()) : builder.refusal());
  }
  return builder.take_root();
}

template <class Writer>
void write_text(Writer& writer, const std::string& text, bool repair) {
  if (repair) {
    writer.String(valid_utf8(text));
  } else {
    writer.String(text);
  }
}

template <class Writer>
void write(Writer& writer, const Json& value, bool repair) {
  if (value.is_object()) {
    writer.StartObject();
    for (const Json::Member& member : value.members()) {
      write_text(writer, member.key, repair);
      write(writer, member.value, repair);
    }
    writer.EndObject();
  } else if (value.is_array()) {
    writer.StartArray();
    for (const Json& item : value.items()) {
      write(writer, item, repair);
    }
    writer.EndArray();
  } else if (value.is_string()) {
    write_text(writer, value.string(), repair);
  } else if (value.is_integer()) {
    writer.Int64(value.integer());
  } else if (const auto* large = std::get_if<uint64_t>(&value.data())) {
    writer.Uint64(*large);
  } else if (value.is_number() && std::isfinite(value.number())) {
    writer.Double(value.number());
  } else if (value.is_boolean()) {
    writer.Bool(value.boolean());
  } else {
    writer.Null();
  }
}

std::string to_one_line(const Json& value, bool repair) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  write(writer, value, repair);
  return buffer.GetString();
}

}  // namespace

Json parse_json(std::string_view text, const std::string& origin, size_t max_bytes) {
  return parse(text, origin, max_bytes, true);
}

Json parse_raw_json(std::string_view text, const std::string& origin) {
  return parse(text, origin, kMaxJsonBytes, false);
}

Json read_json(const Path& path, size_t max_bytes) {
  return parse_json(File::open(path).read_all(max_bytes), path.string(), max_bytes);
}

std::string to_json(const Json& value) { return to_one_line(value, true); }
std::string to_raw_json(const Json& value) { return to_one_line(value, false); }

std::string to_pretty_json(const Json& value, unsigned indent) {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', indent);
  write(writer, value, true);
  return std::string(buffer.GetString()) + '\n';
}

}  // namespace shim
