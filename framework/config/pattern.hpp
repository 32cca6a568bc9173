// A scheme's "pattern", and an importer's "begins".
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace shim {

// An ECMAScript regular expression, matched letter by letter and without backtracking.
class Pattern {
 public:
  // Throws an Error that says what is wrong with it.
  explicit Pattern(const std::string& source);
  // For `begins`: a letter of the source stands for its bytes in UTF-8.
  static Pattern of_bytes(std::string_view source);

  // Whether it fits the whole text.
  bool fits(const std::string& text) const;
  // Whether it fits their start, with each byte taken for a letter.
  bool begins(std::string_view bytes) const;

 private:
  struct Compiled;
  Pattern(std::string_view source, const std::wstring& letters);

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace shim
