// The files that a program asks the library to write.
#pragma once

#include <cerrno>
#include <fstream>

#include "core/failure.hpp"

namespace synapse {

inline void write_text_file(const char* path, std::string_view text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) {
    fail(synFail, "cannot write {}: {}", path, strerror(errno));
  }
}

}  // namespace synapse
