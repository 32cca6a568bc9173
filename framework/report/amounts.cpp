#include "report/amounts.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <charconv>
#include <cmath>
#include <shim/support/units.hpp>

namespace shim::compare {
namespace {

using enum Dimension;

constexpr double kLargestWhole = 9e18;

// A rate is a size with "/s".
constexpr std::array<Unit, 19> kWrittenUnits{{
    {"ns", kTime, 1},       {"us", kTime, 1e3},     {"ms", kTime, 1e6},     {"s", kTime, 1e9},
    {"min", kTime, 60e9},   {"h", kTime, 3600e9},   {"B", kSize, 1},        {"KiB", kSize, 0x1p10},
    {"MiB", kSize, 0x1p20}, {"GiB", kSize, 0x1p30}, {"TiB", kSize, 0x1p40}, {"kB", kSize, 1e3},
    {"KB", kSize, 1e3},     {"MB", kSize, 1e6},     {"GB", kSize, 1e9},     {"TB", kSize, 1e12},
    {"%", kRatio, 0.01},    {"ratio", kRatio, 1},   {"count", kNone, 1},
}};

// So that "0.07 s" is 70000000 ns and not a hair more.
double tidy(double value) { return std::strtod(format("{:.15g}", value).c_str(), nullptr); }

struct Term {
  double number = 0;
  std::string symbol;
};

// Takes a number and its unit from the front of `text`, up to a '+'.
Term take_term(std::string_view& text) {
  Term term;
  text.remove_prefix(std::min(text.find_first_not_of(" +"), text.size()));
  const auto [end, error] = std::from_chars(text.begin(), text.end(), term.number);
  if (error != std::errc() || !(std::abs(term.number) < kLargestWhole)) {
    throw Error("expected a number below {:g}, and then its unit", kLargestWhole);
  }
  text = {end, text.end()};
  const std::string_view symbol = text.substr(0, text.find('+'));
  text.remove_prefix(symbol.size());
  if (symbol.find_first_of(",0123456789") != std::string_view::npos) {
    throw Error("write one number, with a decimal point and no thousands separator");
  }
  term.symbol = boost::erase_all_copy(std::string(symbol), " ");
  return term;
}

double convert(const Term& term, const Unit& unit) {
  if (term.symbol.empty()) {
    return term.number;
  }
  const bool is_rate = unit.dimension == kRate;
  Strings symbols;
  for (const Unit& written : kWrittenUnits) {
    if (written.dimension == (is_rate ? kSize : unit.dimension)) {
      symbols.push_back(format("{}{}", written.symbol, is_rate ? "/s" : ""));
      if (symbols.back() == term.symbol) {
        return tidy(term.number * written.scale / unit.scale);
      }
    }
  }
  throw Error("the metric {}{}",
              unit.dimension == kNone ? "has no unit" : "takes " + join(symbols, ", "),
              term.symbol == "%" ? "; for a share of the baseline, use max_increase" : "");
}

// Hands `parse` the text, without the letters that documents and keyboards put for "u" and " ".
template <class Parse>
auto parse_written(const Json& written, Parse parse) {
  std::string text = written.is_string() ? written.string() : to_json(written);
  for (const auto& [letter, plain] :
       {std::pair("\u00b5", "u"), {"\u03bc", "u"}, {"\u00a0", " "}, {"\u202f", " "}}) {
    boost::replace_all(text, letter, plain);
  }
  try {
    return parse(std::string_view(text));
  } catch (const Error& error) {
    throw Error("cannot use {}: {}", to_json(written), error.what());
  }
}

}  // namespace

Unit unit_named(std::string_view name) { return unit_of(name == "ratio" ? "share" : name); }

Unit unit_of(std::string_view key) {
  static constexpr std::array<std::pair<std::string_view, Unit>, 10> kEndings{{
      {"_bytes_per_s", {"B/s", kRate, 1}},
      {"_per_s", {"1/s", kNone, 1}},
      {"_ns", {"ns", kTime, 1}},
      {"_us", {"us", kTime, 1e3}},
      {"_ms", {"ms", kTime, 1e6}},
      {"_s", {"s", kTime, 1e9}},
      {"_bytes", {"B", kSize, 1}},
      {"_balance", {"ratio", kRatio, 1}},
      {"_efficiency", {"ratio", kRatio, 1}},
      {"_share", {"ratio", kRatio, 1}},
  }};
  const std::string words = format("_{}", key);
  const auto* found = std::ranges::find_if(
      kEndings, [&words](const auto& ending) { return words.ends_with(ending.first); });
  return found != kEndings.end() ? found->second : Unit{"count", kNone, 1};
}

double parse_amount(const Json& written, const Unit& unit) {
  return parse_written(written, [&unit](std::string_view text) {
    const Term term = take_term(text);
    if (!text.empty()) {
      throw Error("only a tolerance can be a sum");
    }
    return convert(term, unit);
  });
}

double Tolerance::limit(double baseline, int sign) const {
  return tidy(baseline + sign * (std::abs(baseline) * share + amount));
}

Tolerance parse_tolerance(const Json& written, const Unit& unit) {
  return parse_written(written, [&unit](std::string_view text) {
    Tolerance tolerance{std::string(text)};
    do {
      const Term term = take_term(text);
      if (term.number < 0) {
        throw Error("a tolerance cannot be negative");
      }
      if (term.symbol.empty() && term.number > 0 && term.number < 1 && unit.dimension != kRatio &&
          unit.scale == 1) {
        throw Error("for a share of the baseline, write \"{:g}%\"", term.number * 100);
      }
      if (term.symbol == "%") {
        tolerance.share += term.number / 100;
      } else {
        tolerance.amount += convert(term, unit);
      }
    } while (!text.empty());
    return tolerance;
  });
}

std::string exact_text(double value) {
  std::array<char, 400> digits{};  // enough for any double
  return {digits.begin(),
          std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed).ptr};
}

Json exact_json(double value) {
  return value == std::trunc(value) && std::abs(value) < kLargestWhole
             ? Json(static_cast<int64_t>(value))
             : Json(value);
}

std::string show_amount(double value, const Unit& unit) {
  const double size = std::abs(value) * unit.scale;
  const char* sign = value < 0 ? "-" : "";
  if (unit.dimension == kRatio) {
    return format("{:.1f}%", value * 100);
  }
  if (size >= kLargestWhole || (unit.dimension == kNone && size != std::trunc(size))) {
    return format("{:g}", value);
  }
  const int64_t whole = std::llround(size);
  if (unit.dimension == kNone) {
    return sign + show_count(whole);
  }
  if (unit.dimension == kTime) {
    return sign + show_duration(whole);
  }
  return sign + show_bytes(whole) + (unit.dimension == kRate ? "/s" : "");
}

std::string one_line(std::string_view text) {
  std::string line = printable(text);
  for (const auto& [letter, escape] : {std::pair("\xC2\x85", "\\u0085"),
                                       {"\u2028", "\\u2028"},
                                       {"\u2029", "\\u2029"},
                                       {"\xEF\xBF\xBE", "\\ufffe"},
                                       {"\xEF\xBF\xBF", "\\uffff"}}) {
    boost::replace_all(line, letter, escape);
  }
  return line;
}

std::string text_of_cell(const Json& cell) {
  return cell.is_string() || cell.is_null() ? valid_utf8(cell.string()) : to_json(cell);
}

}  // namespace shim::compare
