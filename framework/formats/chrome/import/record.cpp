// The one file that includes simdjson.
#include "formats/chrome/import/record.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>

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
  Record& parse(std::string_view text) {
    static_cast<Fields&>(record_) = {};
    record_.arguments.clear();
    json::document document;
    simdjson::error_code error = start(text).get(document);
    if (error == simdjson::UTF8_ERROR) {
      repaired_ = valid_utf8(text);
      const size_t size = repaired_.size();
      text = {repaired_.append(JsonInput::kPaddingBytes, ' ').data(), size};
      error = start(text).get(document);
    }
    if (error != simdjson::SUCCESS) {
      throw simdjson::simdjson_error(error);
    }
    minified_.resize(std::max(minified_.size(), text.size() + JsonInput::kPaddingBytes));
    minified_bytes_ = 0;
    for (json::field field : document.get_object()) {
      const std::string_view key = field.unescaped_key();
      read_member(key, field.value());
      record_.has_members = true;
    }
    return record_;
  }

 private:
  simdjson::simdjson_result<json::document> start(std::string_view text) {
    return parser_.iterate(text.data(), text.size(), text.size() + JsonInput::kPaddingBytes);
  }

  std::string_view* field_named(std::string_view key) {
    // The commonest come first.
    static constexpr std::array<std::pair<std::string_view, std::string_view Fields::*>, 11>
        kFields{{{"ph", &Fields::phase},
                 {"ts", &Fields::time},
                 {"cat", &Fields::category},
                 {"pid", &Fields::pid},
                 {"tid", &Fields::tid},
                 {"name", &Fields::name},
                 {"dur", &Fields::duration},
                 {"id", &Fields::id},
                 {"shim", &Fields::form},
                 {"scope", &Fields::scope},
                 {"bind_id", &Fields::bind_id}}};
    for (const auto& [name, field] : kFields) {
      if (key == name) {
        return &(record_.*field);
      }
    }
    return nullptr;
  }

  void read_member(std::string_view key, json::value& value) {
    if (std::string_view* field = field_named(key)) {
      *field = text_of(value);
    } else if (key == "args"sv && value.type() == json::json_type::object) {
      read_arguments(value);
    } else if (key == "bp"sv) {
      record_.binds_to_enclosing = text_of(value) == "e"sv;
    } else if (key == "flow_in"sv) {
      record_.has_flow_in = text_of(value) == "true"sv;
    } else if (key == "flow_out"sv) {
      record_.has_flow_out = text_of(value) == "true"sv;
    } else if (key == "id2"sv && value.type() == json::json_type::object) {
      for (json::field id : value.get_object()) {
        record_.is_id_local = id.key() == "local";
        record_.id = text_of(id.value());
      }
    }
  }

  void read_arguments(json::value& arguments) {
    for (json::field field : arguments.get_object()) {
      Argument& argument = record_.arguments.emplace_back();
      argument.key = field.unescaped_key();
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
  static std::string_view content_of(json::value& string, std::string_view written) {
    std::string_view content;
    return written.find('\\') != std::string_view::npos &&
                   string.get_string().get(content) == simdjson::SUCCESS
               ? content
               : written;
  }

  std::string_view minify(std::string_view text) {
    char* const start = &minified_[minified_bytes_];
    size_t size = 0;
    if (const simdjson::error_code error =
            simdjson::minify(text.data(), text.size(), start, size)) {
      throw simdjson::simdjson_error(error);
    }
    minified_bytes_ += size;
    return {start, size};
  }

  json::parser parser_;
  Record record_;
  std::string repaired_;
  std::string minified_;
  size_t minified_bytes_ = 0;
};

RecordParser::RecordParser() : parser_(std::make_unique<Parser>()) {}

RecordParser::~RecordParser() = default;

Record& RecordParser::parse(std::string_view json) {
  try {
    return parser_->parse(json);
  } catch (const simdjson::simdjson_error& error) {
    throw Error("damaged JSON: {}", error.what());
  }
}

}  // namespace shim::chrome
