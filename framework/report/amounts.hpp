// The report's figures and names as text, and amounts as people write them.
#pragma once

#include <optional>

#include "base/json.hpp"

namespace shim::compare {

enum class Dimension { kTime, kSize, kRate, kRatio, kNone };

struct Unit {
  const char* symbol;
  Dimension dimension;
  double scale;  // in nanoseconds or bytes
};

// As a layout names it.
Unit unit_named(std::string_view name);

// For a figure that no layout describes: by its key's ending, as in "total_ns".
Unit unit_of(std::string_view key);

// "5 ms" or 5000000, in `unit`. Throws an Error with the cause.
double parse_amount(const Json& written, const Unit& unit);

struct Tolerance {
  // Of the baseline's value, in the direction of `sign`.
  double limit(double baseline, int sign) const;

  std::string text;
  double share = 0;
  double amount = 0;
};

// "10%", an amount, or "10% + 1 ms". Throws an Error with the cause.
Tolerance parse_tolerance(const Json& written, const Unit& unit);

// Every digit, with no exponent or separator.
std::string exact_text(double value);
Json exact_json(double value);
inline Json exact_json(std::optional<double> value) { return value ? exact_json(*value) : Json(); }

// By which rows are matched. A saved report has had its invalid UTF-8 replaced, and must still
// match a run.
std::string text_of_cell(const Json& cell);

// Rounded, as in "1.25 ms".
std::string show_amount(double value, const Unit& unit);

// As printable(), and also without what Unicode takes for the end of a line or XML forbids.
std::string one_line(std::string_view text);

}  // namespace shim::compare
