#include "model/files.hpp"

#include <cstring>

namespace gaudi {

std::string safe_file_name(std::string_view name) {
  constexpr size_t kLongest = 100;
  std::string safe(name.substr(0, kLongest));
  for (char& letter : safe) {
    const bool is_plain = (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
                          (letter >= 'A' && letter <= 'Z');
    const bool is_inner_mark = (letter == '.' || letter == '-') && &letter != safe.data();
    letter = is_plain || is_inner_mark ? letter : '_';
  }
  return safe;
}

void write_file(const shim::Host& host, const std::filesystem::path& path, std::string_view text) {
  std::error_code ignored;  // writing then fails, with the cause
  std::filesystem::create_directories(path.parent_path(), ignored);
  std::filesystem::remove(path, ignored);
  if (!host.raw()->write_line(host.raw(), path.c_str(), text.data(), text.size())) {
    host.log("cannot write " + path.string() + ": " + std::strerror(errno));
    std::filesystem::remove(path, ignored);
  }
}

}  // namespace gaudi
