// A folder that appears whole or not at all, and the manifest in it.
#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <filesystem>
#include <shim/host.hpp>

namespace recipe_dumper::opencl {

using Path = std::filesystem::path;

// Hidden until it is published, and removed if it never is. Failures are thrown.
class DumpFolder {
 public:
  DumpFolder(const shim::Host& host, const Path& parent);
  ~DumpFolder();
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;

  // Returns `name`, for the manifest.
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string copy_folder(const std::string& name, const Path& from) const;

  // False if the name is taken.
  bool publish(const std::string& name) const;

 private:
  const shim::Host& host_;
  Path path_;
};

// A JSON object. Keys are null inside a list.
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

// Throws if it cannot be read.
std::string read_file(const Path& path);

}  // namespace recipe_dumper::opencl
