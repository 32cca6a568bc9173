// A JSON value that remembers its line, so that errors can name it. RapidJSON reads and writes it.
#pragma once

#include <concepts>
#include <cstdint>
#include <variant>

#include "base/files.hpp"
#include "base/text.hpp"

namespace shim {

constexpr size_t kMaxJsonBytes = 4 << 20;
constexpr size_t kMaxJsonDepth = 64;

class Json {
 public:
  struct Member;
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;
  // Unsigned is for what int64_t cannot hold: no setting, but something that editing must keep.
  using Data =
      std::variant<std::monostate, bool, int64_t, uint64_t, double, std::string, Array, Object>;

  // NOLINTBEGIN(google-explicit-constructor): documents are written as nested literals.
  Json();
  Json(bool value);
  Json(double value);
  Json(const char* value);
  Json(std::string value);
  Json(const Path& value);
  Json(const Strings& values);
  Json(Array values);
  Json(Object members);
  Json(int64_t value);
  Json(uint64_t value);
  template <std::integral Integer>
  Json(Integer value) : Json(static_cast<int64_t>(value)) {}
  // NOLINTEND(google-explicit-constructor)

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  const Data& data() const { return data_; }
  bool is_null() const { return std::holds_alternative<std::monostate>(data_); }
  bool is_boolean() const { return std::holds_alternative<bool>(data_); }
  bool is_integer() const { return std::holds_alternative<int64_t>(data_); }
  bool is_number() const {
    return is_integer() || std::holds_alternative<double>(data_) ||
           std::holds_alternative<uint64_t>(data_);
  }
  bool is_string() const { return std::holds_alternative<std::string>(data_); }
  bool is_array() const { return std::holds_alternative<Array>(data_); }
  bool is_object() const { return std::holds_alternative<Object>(data_); }

  // A value of another type reads as false, zero or empty. Schemas catch wrong types beforehand.
  bool boolean() const;
  int64_t integer() const;
  double number() const;
  const std::string& string() const;
  const Array& items() const;
  const Object& members() const;
  Strings strings() const;
  Strings keys() const;

  // Null if there is no such member.
  const Json& operator[](std::string_view key) const;
  bool has(std::string_view key) const;

  // These make the value an object or an array if it is not one.
  Json& member(std::string_view key);
  Json& append(Json item);
  Object& edit_members();
  Array& edit_items();
  void erase(std::string_view key);

  // The line of the value, or of its key. 0 if it was not read from text.
  uint32_t line() const { return line_; }
  void set_line(uint32_t line) { line_ = line; }

  bool operator==(const Json& other) const;

 private:
  Data data_;
  uint32_t line_ = 0;
};

struct Json::Member {
  std::string key;
  Json value;

  bool operator==(const Member&) const = default;
};

// Accepts a BOM, comments and trailing commas. Errors begin "origin:line:column:".
Json parse_json(std::string_view text, const std::string& origin, size_t max_bytes = kMaxJsonBytes);
Json read_json(const Path& path, size_t max_bytes = kMaxJsonBytes);

// Makes integers of 500.0 and 1e6, as JSON Schema counts them and other tools write them.
Json with_whole_numbers(Json value);

// Invalid UTF-8 is replaced, and numbers that are not finite become null.
std::string to_json(const Json& value);
std::string to_pretty_json(const Json& value, unsigned indent = 2);

// Strings keep their bytes, for paths that travel between our own processes.
std::string to_raw_json(const Json& value);
Json parse_raw_json(std::string_view text, const std::string& origin);

}  // namespace shim
