#include "base/json.hpp"

#include <algorithm>
#include <cmath>

namespace shim {
namespace {

template <class T>
const T& held_or_empty(const Json::Data& data) {
  // Never destroyed, because the program's calls may come after static destructors.
  static const T& empty = *new T();
  const T* held = std::get_if<T>(&data);
  return held != nullptr ? *held : empty;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : data_(value) {}
Json::Json(double value) : data_(value) {}
Json::Json(int64_t value) : data_(value) {}
Json::Json(uint64_t value)
    : data_(value > INT64_MAX ? Data(value) : Data(static_cast<int64_t>(value))) {}
Json::Json(const char* value) : data_(std::string(value)) {}
Json::Json(std::string value) : data_(std::move(value)) {}
Json::Json(const Path& value) : data_(value.string()) {}
Json::Json(const Strings& values) : data_(Array(values.begin(), values.end())) {}
Json::Json(Array values) : data_(std::move(values)) {}
Json::Json(Object members) : data_(std::move(members)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

bool Json::boolean() const { return held_or_empty<bool>(data_); }
int64_t Json::integer() const { return held_or_empty<int64_t>(data_); }
const std::string& Json::string() const { return held_or_empty<std::string>(data_); }
const Json::Array& Json::items() const { return held_or_empty<Array>(data_); }
const Json::Object& Json::members() const { return held_or_empty<Object>(data_); }

double Json::number() const {
  if (const auto* large = std::get_if<uint64_t>(&data_)) {
    return static_cast<double>(*large);
  }
  return is_integer() ? static_cast<double>(integer()) : held_or_empty<double>(data_);
}

Strings Json::strings() const {
  Strings values;
  values.reserve(items().size());
  for (const Json& item : items()) {
    values.push_back(item.string());
  }
  return values;
}

Strings Json::keys() const {
  Strings names;
  for (const Member& entry : members()) {
    names.push_back(entry.key);
  }
  return names;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json& null = *new Json();
  const auto found = std::ranges::find(members(), key, &Member::key);
  return found != members().end() ? found->value : null;
}

bool Json::has(std::string_view key) const {
  return std::ranges::find(members(), key, &Member::key) != members().end();
}

Json::Object& Json::edit_members() {
  return is_object() ? std::get<Object>(data_) : data_.emplace<Object>();
}

Json::Array& Json::edit_items() {
  return is_array() ? std::get<Array>(data_) : data_.emplace<Array>();
}

Json& Json::member(std::string_view key) {
  Object& object = edit_members();
  const auto found = std::ranges::find(object, key, &Member::key);
  return found != object.end() ? found->value
                               : object.emplace_back(Member{std::string(key), {}}).value;
}

Json& Json::append(Json item) { return edit_items().emplace_back(std::move(item)); }

void Json::erase(std::string_view key) {
  std::erase_if(edit_members(), [key](const Member& entry) { return entry.key == key; });
}

bool Json::operator==(const Json& other) const {
  if (is_number() && other.is_number() && is_integer() != other.is_integer()) {
    return number() == other.number();
  }
  return data_ == other.data_;
}

Json with_whole_numbers(Json value) {
  constexpr double kLargestExact = 1LL << 53;
  if (value.is_object()) {
    for (Json::Member& member : value.edit_members()) {
      member.value = with_whole_numbers(std::move(member.value));
    }
  } else if (value.is_array()) {
    for (Json& item : value.edit_items()) {
      item = with_whole_numbers(std::move(item));
    }
  } else if (const double number = value.number(); value.is_number() &&
                                                   std::abs(number) < kLargestExact &&
                                                   number == std::trunc(number)) {
    const uint32_t line = value.line();
    value = static_cast<int64_t>(number);
    value.set_line(line);
  }
  return value;
}

}  // namespace shim
