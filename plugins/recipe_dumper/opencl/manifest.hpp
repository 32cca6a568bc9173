// The JSON object that says what a dump holds.
#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <span>
#include <string>

namespace recipe_dumper::opencl {

// Keys are null inside a list.
class Manifest {
 public:
  Manifest();

  void text(const char* key, std::string_view value);
  void bytes(const char* key, std::string_view value);  // in hexadecimal
  void number(const char* key, uint64_t value);
  void numbers(const char* key, std::span<const size_t> values);
  void flag(const char* key, bool value);

  template <class Fill>
  void object(const char* key, Fill fill) {
    begin(key).StartObject();
    fill();
    writer_.EndObject();
  }

  // An object for each item, which `fill(item)` fills.
  template <class Items, class Fill>
  void objects(const char* key, const Items& items, Fill fill) {
    begin(key).StartArray();
    for (const auto& item : items) {
      object(nullptr, [&] { fill(item); });
    }
    writer_.EndArray();
  }

  std::string finish();

 private:
  using Writer = rapidjson::PrettyWriter<rapidjson::StringBuffer>;

  Writer& begin(const char* key);

  rapidjson::StringBuffer buffer_;
  Writer writer_{buffer_};
};

}  // namespace recipe_dumper::opencl
