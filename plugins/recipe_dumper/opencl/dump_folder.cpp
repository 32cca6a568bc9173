#include "dump_folder.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <shim/support/libc.hpp>

namespace recipe_dumper::opencl {

namespace fs = std::filesystem;

DumpFolder::DumpFolder(const shim::Host& host, const Path& parent) : host_(host) {
  fs::create_directories(parent);
  int attempt = 0;
  do {
    path_ = parent / fmt::format(".partial_{}_{}", shim::libc::gettid(), attempt++);
  } while (!fs::create_directory(path_));
}

DumpFolder::~DumpFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string DumpFolder::write(const std::string& name, std::string_view bytes) const {
  const Path path = path_ / name;
  fs::create_directories(path.parent_path());
  // The host's way of writing raises no signal in the program. Its newline is cut off again.
  if (!host_.raw()->write_line(host_.raw(), path.c_str(), bytes.data(), bytes.size())) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", name, std::strerror(errno)));
  }
  if (fs::file_size(path) != bytes.size() + 1) {
    throw std::runtime_error(fmt::format("cannot write all of {}", name));
  }
  fs::resize_file(path, bytes.size());
  return name;
}

std::string DumpFolder::copy_folder(const std::string& name, const Path& from) const {
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(from)) {
    if (entry.is_regular_file()) {
      write(name / entry.path().lexically_relative(from), read_file(entry.path()));
    }
  }
  return name;
}

bool DumpFolder::publish(const std::string& name) const {
  std::error_code error;
  fs::rename(path_, path_.parent_path() / name, error);
  if (error && error != std::errc::directory_not_empty && error != std::errc::file_exists) {
    throw std::runtime_error(fmt::format("cannot make {}: {}", name, error.message()));
  }
  return !error;
}

std::string read_file(const Path& path) {
  std::string bytes(fs::file_size(path), '\0');
  if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
    throw std::runtime_error("cannot read " + path.string());
  }
  return bytes;
}

}  // namespace recipe_dumper::opencl
