// Where the lines go. It holds no descriptor, which the program could close or trip over.
#pragma once

#include <sys/stat.h>

#include <atomic>
#include <shim/host.hpp>

namespace call_logger {

class Sink {
 public:
  explicit Sink(const shim::Host& host);

  // One write for each line, so that threads and processes do not mix within one.
  void write(std::string_view line);

 private:
  bool is_still_standard_error() const;

  const shim::Host& host_;
  std::string path_;
  struct stat standard_error_ {};
  std::atomic<bool> has_complained_ = false;
};

}  // namespace call_logger
