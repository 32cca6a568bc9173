#include "manifest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/hex.hpp>
#include <shim/support/text.hpp>

namespace recipe_dumper::opencl {

Manifest::Manifest() {
  writer_.SetIndent(' ', 2);
  writer_.StartObject();
  number("format", 1);
}

void Manifest::text(const char* key, std::string_view value) {
  const std::string valid = shim::valid_utf8(value);
  begin(key).String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

void Manifest::bytes(const char* key, std::string_view value) {
  text(key, boost::algorithm::hex_lower(std::string(value)));
}

void Manifest::number(const char* key, uint64_t value) { begin(key).Uint64(value); }

void Manifest::numbers(const char* key, std::span<const size_t> values) {
  const std::string list = fmt::format("[{}]", fmt::join(values, ", "));
  begin(key).RawValue(list.data(), list.size(), rapidjson::kArrayType);
}

void Manifest::flag(const char* key, bool value) { begin(key).Bool(value); }

std::string Manifest::finish() {
  writer_.EndObject();
  return std::string(buffer_.GetString()) + "\n";
}

Manifest::Writer& Manifest::begin(const char* key) {
  if (key != nullptr) {
    writer_.Key(key);
  }
  return writer_;
}

}  // namespace recipe_dumper::opencl
