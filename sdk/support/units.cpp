#include <fmt/format.h>

#include <array>
#include <shim/support/units.hpp>

namespace shim {
namespace {

// Three significant digits in the largest unit that fits.
std::string scaled(double amount, double step, const std::array<const char*, 4>& units) {
  size_t unit = 0;
  for (; unit + 1 < units.size() && amount >= 999.5; ++unit) {
    amount /= step;
  }
  const int decimals = unit == 0 || amount >= 99.95 ? 0 : amount >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", amount, decimals, units.at(unit));
}

}  // namespace

std::string show_count(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string show_duration(int64_t nanoseconds) {
  return scaled(static_cast<double>(nanoseconds), 1000, {"ns", "us", "ms", "s"});
}

std::string show_moment(int64_t time_ns) {
  return fmt::format("{:.6f} s", static_cast<double>(time_ns) / 1e9);
}

std::string show_bytes(uint64_t bytes) {
  return scaled(static_cast<double>(bytes), 1024, {"B", "KiB", "MiB", "GiB"});
}

std::string show_percent(int64_t part, int64_t whole) {
  const double percent = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return whole == 0 ? "n/a" : fmt::format("{:.{}f}%", percent, percent < 9.95 ? 1 : 0);
}

std::string count_of(uint64_t count, const char* singular, const char* plural) {
  return show_count(count) + " " + (count == 1 ? singular : plural);
}

}  // namespace shim
