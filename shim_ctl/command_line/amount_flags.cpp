#include "command_line/amount_flags.hpp"

#include <cctype>
#include <cmath>

#include "report/amounts.hpp"

namespace shim::ctl {
namespace {

int64_t parse_flag_amount(const char* flag, const std::string& text, const std::string& spelled,
                          const char* unit, const char* examples) {
  // A bare number could be in any unit.
  if (text == "0" || (!text.empty() && std::isalpha(static_cast<uint8_t>(text.back())) != 0)) {
    try {
      if (const double amount = compare::parse_amount(spelled, compare::unit_of(unit));
          amount >= 0 && amount < 1e18) {
        return std::llround(amount);
      }
    } catch (const Error&) {
      // The examples say more than its cause.
    }
  }
  throw Error("{}: expected {}, found '{}'", flag, examples, printable(text));
}

}  // namespace

int64_t parse_time(const char* flag, const std::string& text) {
  return parse_flag_amount(flag, text, text, "ns", "a time such as 250us, 10ms, 1.5s or 2min");
}

int64_t parse_size(const char* flag, const std::string& text) {
  std::string spelled = text;
  if (!text.empty() && std::string_view("kKmMgGtT").find(text.back()) != std::string_view::npos) {
    spelled.back() = static_cast<char>(std::toupper(text.back()));
    spelled += "iB";
  }
  return parse_flag_amount(flag, text, spelled, "bytes", "a size such as 512K, 64MiB or 1GB");
}

}  // namespace shim::ctl
