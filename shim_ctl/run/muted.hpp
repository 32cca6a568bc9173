// Drops what this process prints, by descriptor, since plugins print too.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace shim::ctl {

// Afterwards, standard output is a copy of standard error.
class Muted {
 public:
  explicit Muted(bool is_wanted)
      : kept_(is_wanted ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1) {
    if (kept_ >= 0) {
      print_to(open("/dev/null", O_WRONLY | O_CLOEXEC));
    }
  }
  Muted(const Muted&) = delete;
  Muted& operator=(const Muted&) = delete;
  ~Muted() {
    if (kept_ >= 0) {
      print_to(kept_);
    }
  }

 private:
  static void print_to(int descriptor) {
    static_cast<void>(std::fflush(nullptr));
    dup2(descriptor, STDOUT_FILENO);
    dup2(descriptor, STDERR_FILENO);
    close(descriptor);
  }

  int kept_;
};

}  // namespace shim::ctl
