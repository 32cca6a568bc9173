#include "base/proc.hpp"

#include <array>
#include <charconv>

#include "base/files.hpp"
#include "base/raw_file.hpp"
#include "base/text.hpp"

namespace shim {
namespace {

// The file is "pid (name) state parent ...", where the name may hold anything.
std::string_view stat_after_name(int64_t pid, std::span<char> buffer) {
  const std::string_view text =
      RawFile(FixedText<40>("/proc/", pid, "/stat").c_str(), O_RDONLY).read(buffer);
  const size_t name_end = text.rfind(") ");
  return name_end != std::string_view::npos ? text.substr(name_end + 2) : "";
}

}  // namespace

// Most processes are another user's or gone, so this throws nothing.
std::string proc_text(int64_t pid, const char* file) {
  const RawFile opened(FixedText<80>("/proc/", pid, "/", file).c_str(), O_RDONLY);
  std::string text;
  std::array<char, 8192> block;
  for (std::string_view piece;
       opened.is_open() && !(piece = opened.read(block, text.size())).empty();) {
    text += piece;
  }
  return text;
}

std::string variable_of(int64_t pid, const std::string& name) {
  const std::string variables = '\0' + proc_text(pid, "environ");
  const size_t place = variables.find('\0' + name + '=');
  return place != std::string::npos ? variables.c_str() + place + name.size() + 2 : "";
}

std::string name_of_program(int64_t pid) {
  return split(proc_text(pid, "comm") + "?", '\n').front();
}

bool is_alive(int64_t pid) {
  const char state = state_of_process(pid);
  // The first thread may have ended alone.
  return state == 'Z' ? list_directory("/proc/" + std::to_string(pid) + "/task", "").size() > 1
                      : state != '\0';
}

char state_of_process(int64_t pid) {
  std::array<char, 128> buffer{};
  const std::string_view fields = stat_after_name(pid, buffer);
  return fields.empty() ? '\0' : fields.front();
}

int64_t parent_of_process(int64_t pid) {
  std::array<char, 128> buffer{};
  const std::string_view fields = stat_after_name(pid, buffer);
  int64_t parent = 0;
  if (fields.size() > 2) {
    std::from_chars(fields.begin() + 2, fields.end(), parent);
  }
  return parent;
}

std::string start_of_process(int64_t pid) {
  constexpr size_t kPlaceAfterName = 19;
  std::array<char, 1024> buffer{};
  const Strings fields = split(stat_after_name(pid, buffer), ' ');
  return fields.size() > kPlaceAfterName ? fields[kPlaceAfterName] : "";
}

}  // namespace shim
