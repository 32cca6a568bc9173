// The one file that includes simdjson.
#include "formats/chrome/import/record.hpp"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "arch/vectors.hpp"
#include "base/text.hpp"
#include "formats/chrome/import/json_input.hpp"

namespace shim::chrome {

namespace json = simdjson::ondemand;
using namespace std::string_view_literals;

static_assert(JsonInput::kPaddingBytes >= simdjson::SIMDJSON_PADDING);

namespace {

// Arguments that mean something, even where a converter has put them in quotes.
bool is_always_number(std::string_view key) {
  return key == "stream"sv || key == "correlation"sv || key == "device"sv || key == "bytes"sv;
}

// Checks a number, true, false or null. 7.0 becomes 7. Kineto writes inf and nan too.
std::string_view word_of(std::string_view token) {
  const auto is_digit = [](char character) { return character >= '0' && character <= '9'; };
  const auto* const point = std::find_if_not(token.begin(), token.end(), is_digit);
  if (point == token.end() || token == "true"sv || token == "false"sv) {
    return token;
  }
  if (token == "null"sv) {
    return {};
  }
  if (*point == '.' && std::all_of(point + 1, token.end(), is_digit)) {
    const bool is_whole =
        std::all_of(point + 1, token.end(), [](char digit) { return digit == '0'; });
    return is_whole ? std::string_view(token.begin(), point) : token;
  }
  if (double ignored = 0; std::from_chars(token.begin(), token.end(), ignored).ptr != token.end()) {
    throw simdjson::simdjson_error(simdjson::NUMBER_ERROR);
  }
  return token;
}

}  // namespace

const Argument& Record::argument(std::string_view key) const {
  static constexpr Argument kNone;
  const auto found = std::ranges::find(arguments, key, &Argument::key);
  return found != arguments.end() ? *found : kNone;
}

class RecordParser::Parser {
 public:
  void parse(std::string_view text, Record& record, RecordTexts& texts) {
    record_ = &record;
    texts_ = &texts;
    static_cast<Fields&>(record) = {};
    record.arguments.clear();
    json::document document;
    simdjson::error_code error = start(text).get(document);
    if (error == simdjson::UTF8_ERROR) {
      text = texts.keep(valid_utf8(text).append(JsonInput::kPaddingBytes, ' '));
      text.remove_suffix(JsonInput::kPaddingBytes);
      error = start(text).get(document);
    }
    if (error != simdjson::SUCCESS) {
      throw simdjson::simdjson_error(error);
    }
    for (json::field field : document.get_object()) {
      const std::string_view key = key_of(field);
      read_member(key, field.value());
      record.has_members = true;
    }
  }

 private:
  simdjson::simdjson_result<json::document> start(std::string_view text) {
    return parser_.iterate(text.data(), text.size(), text.size() + JsonInput::kPaddingBytes);
  }

  // Hardly any has an escape, so it can stay where it is.
  std::string_view key_of(json::field& field) {
    const char* const key = field.key().raw();
    for (const char* block = key;; block += arch::kShortSearchBytes) {
      if (const uint32_t found = arch::find_either(block, '"', '\\'); found != 0) {
        const char* const end = block + std::countr_zero(found);
        return *end == '"' ? std::string_view(key, end) : texts_->keep(field.unescaped_key());
      }
    }
  }

  std::string_view* field_named(std::string_view key) const {
    Fields& fields = *record_;
    const auto if_named = [key](std::string_view name, std::string_view& field,
                                std::string_view* otherwise = nullptr) {
      return key.size() == name.size() && std::memcmp(key.data(), name.data(), name.size()) == 0
                 ? &field
                 : otherwise;
    };
    switch (key.size()) {
      case 2:
        return if_named("ph", fields.phase, if_named("ts", fields.time, if_named("id", fields.id)));
      case 3:
        return if_named("cat", fields.category,
                        if_named("pid", fields.pid,
                                 if_named("tid", fields.tid, if_named("dur", fields.duration))));
      case 4:
        return if_named("name", fields.name, if_named("shim", fields.form));
      default:
        return if_named("scope", fields.scope, if_named("bind_id", fields.bind_id));
    }
  }

  void read_member(std::string_view key, json::value& value) {
    if (std::string_view* field = field_named(key)) {
      *field = text_of(value);
    } else if (key == "args"sv && value.type() == json::json_type::object) {
      read_arguments(value);
    } else if (key == "bp"sv) {
      record_->binds_to_enclosing = text_of(value) == "e"sv;
    } else if (key == "flow_in"sv) {
      record_->has_flow_in = text_of(value) == "true"sv;
    } else if (key == "flow_out"sv) {
      record_->has_flow_out = text_of(value) == "true"sv;
    } else if (key == "id2"sv && value.type() == json::json_type::object) {
      for (json::field id : value.get_object()) {
        record_->is_id_local = id.key() == "local";
        record_->id = text_of(id.value());
      }
    }
  }

  void read_arguments(json::value& arguments) {
    for (json::field field : arguments.get_object()) {
      Argument& argument = record_->arguments.emplace_back();
      argument.key = key_of(field);
      const bool is_number = !field.value().raw_json_token().starts_with('"');
      argument.text = text_of(field.value());
      if (is_number || is_always_number(argument.key)) {
        argument.number = whole_number(argument.text);
      }
    }
  }

  std::string_view text_of(json::value& value) {
    std::string_view token = value.raw_json_token();
    while (token.size() > 1 && static_cast<unsigned char>(token.back()) <= ' ') {
      token.remove_suffix(1);
    }
    switch (token.front()) {
      case '"':
        return content_of(value, token.substr(1, token.size() - 2));
      case '[':
        return minify(value.get_array().value().raw_json());
      case '{':
        return minify(value.get_object().value().raw_json());
      default:
        return word_of(token);
    }
  }

  // A string with an escape that JSON lacks, as in a Windows path, stays as it is written.
  std::string_view content_of(json::value& string, std::string_view written) {
    std::string_view content;
    return written.find('\\') != std::string_view::npos &&
                   string.get_string().get(content) == simdjson::SUCCESS
               ? texts_->keep(content)
               : written;
  }

  std::string_view minify(std::string_view text) {
    char* const start = texts_->allocate(text.size() + JsonInput::kPaddingBytes);
    size_t size = 0;
    if (const simdjson::error_code error =
            simdjson::minify(text.data(), text.size(), start, size)) {
      throw simdjson::simdjson_error(error);
    }
    return {start, size};
  }

  json::parser parser_;
  Record* record_ = nullptr;
  RecordTexts* texts_ = nullptr;
};

RecordParser::RecordParser() : parser_(std::make_unique<Parser>()) {}

RecordParser::~RecordParser() = default;

void RecordParser::parse(std::string_view json, Record& record, RecordTexts& texts) {
  try {
    parser_->parse(json, record, texts);
  } catch (const simdjson::simdjson_error& error) {
    throw Error("damaged JSON: {}", error.what());
  }
}

}  // namespace shim::chrome
