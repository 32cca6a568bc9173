// A temporary folder that goes, with all in it, when this does.
#pragma once

#include <unistd.h>

#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"
#include "common/files.hpp"

namespace shim {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = common::temporary_folder() / "shim-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) {
      throw Error("cannot create {}: {}", pattern, std::strerror(errno));
    }
    path_ = std::filesystem::canonical(pattern);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    if (getpid() == creator_) {
      std::filesystem::remove_all(path_, ignored);
    }
  }

  const Path& path() const { return path_; }

 private:
  Path path_;
  pid_t creator_ = getpid();
};

}  // namespace shim
