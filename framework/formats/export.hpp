// Writing a run's events in other formats.
#pragma once

#include <unordered_map>

#include "trace/run_reader.hpp"

namespace shim {

Strings export_formats();

// Returns the number of events written. A regular file is replaced only by a whole one.
uint64_t export_run(RunReader& run, const std::string& format_name, const Path& path);

// Buffered text for the formats.
class ExportOutput {
 public:
  using Escape = std::string (*)(std::string_view text);

  explicit ExportOutput(const File& file) : file_(file) {}

  ExportOutput& operator<<(std::string_view text) {
    buffer_ += text;
    return *this;
  }
  ExportOutput& operator<<(int64_t number);

  // Escapes each of the run's interned strings once.
  std::string_view escaped(const char* interned, Escape escape);

  void end_event();
  void flush();

 private:
  const File& file_;
  std::string buffer_;
  std::unordered_map<const char*, std::string> escaped_;
};

uint64_t write_chrome_json(RunReader& run, ExportOutput& output);
uint64_t write_csv(RunReader& run, ExportOutput& output);

}  // namespace shim
