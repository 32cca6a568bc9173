#include "compare.hpp"

#include <cmath>
#include <cstring>
#include <map>

namespace shim::replay {
namespace {

template <class T>
bool is_close(T expected, T actual, const Tolerance& tolerance) {
  if (!std::is_floating_point_v<T> || !tolerance.is_set()) {
    return false;
  }
  const auto wanted = static_cast<double>(expected);
  const auto found = static_cast<double>(actual);
  return (std::isnan(wanted) && std::isnan(found)) ||
         (std::isfinite(wanted) && std::isfinite(found) &&
          std::abs(found - wanted) <= tolerance.amount + tolerance.share * std::abs(wanted));
}

// Bytes past the last whole element count as one more.
template <class T>
T element(std::string_view bytes, size_t index) {
  T value{};
  std::memcpy(&value, bytes.data() + index * sizeof(T),
              std::min(sizeof(T), bytes.size() - index * sizeof(T)));
  return value;
}

template <class T>
Json compare_as(std::string_view expected, std::string_view actual, const Tolerance& tolerance) {
  const size_t count = (expected.size() + sizeof(T) - 1) / sizeof(T);
  const size_t count_to_check = expected == actual ? 0 : count;
  size_t differing = 0;
  size_t close = 0;
  double largest = 0;
  Json first;
  for (size_t index = 0; index < count_to_check; ++index) {
    if (expected.substr(index * sizeof(T), sizeof(T)) ==
        actual.substr(index * sizeof(T), sizeof(T))) {
      continue;
    }
    const T wanted = element<T>(expected, index);
    const T found = element<T>(actual, index);
    largest =
        std::fmax(largest, std::abs(static_cast<double>(found) - static_cast<double>(wanted)));
    if (is_close(wanted, found, tolerance)) {
      ++close;
    } else if (differing++ == 0) {
      // As text, since JSON holds neither NaN nor every 64-bit number.
      first = Json::Object{
          {"index", index}, {"expected", format("{}", +wanted)}, {"actual", format("{}", +found)}};
    }
  }
  Json result = Json::Object{{"elements", count}, {"differing", differing}};
  if (close > 0) {
    result.member("within_tolerance") = close;
  }
  if (std::is_floating_point_v<T> && differing + close > 0) {
    result.member("largest_difference") = largest;
  }
  if (differing > 0) {
    result.member("first") = std::move(first);
  }
  return result;
}

const std::map<std::string, decltype(&compare_as<float>)> kComparisons{
    {"char", compare_as<int8_t>},   {"uchar", compare_as<uint8_t>},
    {"short", compare_as<int16_t>}, {"ushort", compare_as<uint16_t>},
    {"int", compare_as<int32_t>},   {"uint", compare_as<uint32_t>},
    {"long", compare_as<int64_t>},  {"ulong", compare_as<uint64_t>},
    {"float", compare_as<float>},   {"double", compare_as<double>}};

}  // namespace

std::string element_type(std::string_view declared) {
  std::string name(declared.substr(0, declared.find_last_not_of("* 0123456789") + 1));
  if (constexpr std::string_view kUnsigned = "unsigned "; name.starts_with(kUnsigned)) {
    name.replace(0, kUnsigned.size(), "u");
  }
  return kComparisons.contains(name) ? name : "";
}

Json compare(std::string_view expected, std::string_view actual, const std::string& type,
             const Tolerance& tolerance) {
  Json result = kComparisons.at(type.empty() ? "uchar" : type)(expected, actual, tolerance);
  result.member("type") = type.empty() ? "byte" : type;
  return result;
}

}  // namespace shim::replay
