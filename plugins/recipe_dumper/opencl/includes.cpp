#include "includes.hpp"

#include <unistd.h>

#include <iomanip>
#include <shim/support/text.hpp>
#include <sstream>

#include "dump_folder.hpp"

namespace recipe_dumper::opencl {
namespace {

constexpr size_t kMostIncludes = 1000;
constexpr size_t kLargestInclude = 16 << 20;

std::vector<Path> include_folders(const std::string& options) {
  std::vector<Path> folders;
  std::istringstream words(options);
  for (std::string word; words >> std::ws && !words.eof();) {
    const bool is_include = words.get() == '-' && words.peek() == 'I' && words.get() == 'I';
    if (!is_include) {
      words.unget() >> word;
    } else if (words >> std::quoted(word)) {
      folders.emplace_back(word);
    }
  }
  folders.emplace_back(".");
  return folders;
}

// Empty for any other line.
std::string included_name(const std::string& line) {
  std::istringstream words(line);
  char mark = 0;
  std::string name;
  if (words >> mark && mark == '#' && words >> std::setw(7) >> name && name == "include" &&
      words >> mark && (mark == '"' || mark == '<') &&
      std::getline(words, name, mark == '"' ? '"' : '>')) {
    return name;
  }
  return "";
}

// Returns the name under which it was added, or nothing if it is known or cannot be had.
std::string add(const std::vector<Path>& names, const std::vector<Path>& folders, Includes& found) {
  for (const Path& given : names) {
    const Path name = given.lexically_normal();
    if (found.contains(name)) {
      break;
    }
    for (const Path& folder : folders) {
      const Path path = folder / name;
      std::error_code absent;
      if (name.is_relative() && *name.begin() != ".." && access(path.c_str(), R_OK) == 0 &&
          std::filesystem::file_size(path, absent) <= kLargestInclude) {
        found[name] = read_file(path);
        return name;
      }
    }
  }
  return "";
}

void follow(std::string_view text, const Path& beside, const std::vector<Path>& folders,
            Includes& found) {
  std::istringstream lines{std::string(shim::without_byte_order_mark(text))};
  for (std::string line; std::getline(lines, line) && found.size() < kMostIncludes;) {
    const std::string name = line.find("include") == std::string::npos ? "" : included_name(line);
    const Path added = name.empty() ? "" : add({beside / name, name}, folders, found);
    if (!added.empty()) {
      follow(found[added], added.parent_path(), folders, found);
    }
  }
}

}  // namespace

void find_includes(std::string_view source, const std::string& options, Includes& found) {
  follow(source, "", include_folders(options), found);
}

}  // namespace recipe_dumper::opencl
