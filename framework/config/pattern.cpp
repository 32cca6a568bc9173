// The depth of the matcher's stack, and its time for each letter, grow with the number of states.
#define _GLIBCXX_REGEX_STATE_LIMIT 10000

#include "config/pattern.hpp"

#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <regex>
#include <vector>

#include "base/text.hpp"

namespace shim {
namespace {

std::wstring letters_of(const std::string& text) {
  const std::string valid = valid_utf8(text);
  std::wstring letters;
  utf8::unchecked::utf8to32(valid.begin(), valid.end(), std::back_inserter(letters));
  return letters;
}

std::wstring bytes_as_letters(std::string_view bytes) {
  std::wstring letters;
  for (const char byte : bytes) {
    letters += static_cast<wchar_t>(static_cast<unsigned char>(byte));
  }
  return letters;
}

// Each level would multiply the time by the text's length.
bool has_nested_lookahead(std::string_view source) {
  std::vector<bool> open;  // whether each open bracket is a lookahead
  bool is_in_class = false;
  for (size_t index = 0; index < source.size(); ++index) {
    const std::string_view rest = source.substr(index);
    if (rest.front() == '\\') {
      ++index;
    } else if (is_in_class || rest.front() == '[') {
      is_in_class = rest.front() != ']';
    } else if (rest.front() == '(') {
      open.push_back(rest.starts_with("(?=") || rest.starts_with("(?!"));
      if (std::count(open.begin(), open.end(), true) > 1) {
        return true;
      }
    } else if (rest.front() == ')' && !open.empty()) {
      open.pop_back();
    }
  }
  return false;
}

}  // namespace

struct Pattern::Compiled {
  std::wregex expression;
};

Pattern::Pattern(const std::string& source) : Pattern(source, letters_of(source)) {}

Pattern Pattern::of_bytes(std::string_view source) { return {source, bytes_as_letters(source)}; }

Pattern::Pattern(std::string_view source, const std::wstring& letters) {
  namespace constants = std::regex_constants;
  if (has_nested_lookahead(source)) {
    throw Error("a lookahead within a lookahead is not supported");
  }
  try {
    // libstdc++'s usual matcher recurses for each letter, and may take exponential time.
    compiled_ = std::make_shared<Compiled>(
        Compiled{std::wregex(letters, constants::ECMAScript | constants::__polynomial)});
  } catch (const std::regex_error& error) {
    if (error.code() == constants::error_complexity) {
      throw Error("a back-reference is not supported");
    }
    if (error.code() == constants::error_space) {
      throw Error("its counts of repeats are too large");
    }
    throw Error("not a regular expression: {}", error.what());
  }
}

bool Pattern::fits(const std::string& text) const {
  return std::regex_match(letters_of(text), compiled_->expression);
}

bool Pattern::begins(std::string_view bytes) const {
  const std::wstring letters = bytes_as_letters(bytes);
  return std::regex_search(letters, compiled_->expression, std::regex_constants::match_continuous);
}

}  // namespace shim
