// A value in a dump's manifest, which knows its place and so can say what is wrong with it.
#pragma once

#include <memory>

#include "config/problems.hpp"

namespace shim {

extern const char* const kLaunchSchema;
extern const char* const kProgramSchema;

namespace replay {

class Node {
 public:
  // Throws an Error for each thing that does not fit the schema.
  static Node read(const Path& folder, const char* name, const char* schema);

  const Json& json() const { return *value_; }
  const Path& folder() const { return folder_; }
  bool has(std::string_view key) const { return value_->has(key); }

  // Throws if it is missing.
  Node operator[](std::string_view key) const;
  std::vector<Node> items() const;
  // Empty if it is missing.
  std::vector<Node> items(std::string_view key) const;

  const std::string& text() const { return value_->string(); }
  size_t count() const { return static_cast<size_t>(value_->integer()); }
  std::vector<size_t> counts() const;
  std::string hex_bytes() const;

  // What the text names, which must be inside the manifest's folder.
  Path path() const;
  std::string file_bytes() const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  Node below(const Json& value, Place place) const;

  std::shared_ptr<const Json> root_;
  const Json* value_ = nullptr;
  Place place_;
  Path folder_;
};

}  // namespace replay
}  // namespace shim
