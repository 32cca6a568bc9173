#include "formats/export.hpp"

#include <array>
#include <charconv>

namespace shim {
namespace {

struct Format {
  const char* name;
  uint64_t (*write)(RunReader& run, ExportOutput& output);
};

constexpr std::array<Format, 2> kFormats{{{"json", write_chrome_json}, {"csv", write_csv}}};

}  // namespace

Strings export_formats() {
  Strings names;
  for (const Format& known : kFormats) {
    names.emplace_back(known.name);
  }
  return names;
}

uint64_t export_run(RunReader& run, const std::string& format_name, const Path& path) {
  for (const Format& known : kFormats) {
    if (known.name == format_name) {
      uint64_t count = 0;
      write_whole_file(path, [&](const File& file) {
        ExportOutput output(file);
        count = known.write(run, output);
        output.flush();
      });
      return count;
    }
  }
  throw Error("there is no format '{}'; there are {}", format_name, join(export_formats(), ", "));
}

ExportOutput& ExportOutput::operator<<(int64_t number) {
  std::array<char, 24> digits{};
  buffer_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  return *this;
}

std::string_view ExportOutput::escaped(const char* interned, Escape escape) {
  const auto [entry, is_new] = escaped_.try_emplace(interned);
  if (is_new) {
    entry->second = escape(interned);
  }
  return entry->second;
}

void ExportOutput::end_event() {
  constexpr size_t kBufferBytes = 1 << 18;
  if (buffer_.size() >= kBufferBytes) {
    flush();
  }
}

void ExportOutput::flush() {
  file_.write(buffer_);
  buffer_.clear();
}

}  // namespace shim
