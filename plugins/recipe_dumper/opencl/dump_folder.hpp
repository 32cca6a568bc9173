// A folder that appears whole or not at all.
#pragma once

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

// Throws if it cannot be read.
std::string read_file(const Path& path);

}  // namespace recipe_dumper::opencl
