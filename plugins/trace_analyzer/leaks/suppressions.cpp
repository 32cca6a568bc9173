#include "leaks/suppressions.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <shim/support/text.hpp>

namespace trace_analyzer::leaks {
namespace {

constexpr uintmax_t kMostFileBytes = 1 << 20;
constexpr size_t kMostMistakesTold = 5;

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpaces = " \t";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return line;
}

// Brackets are plain, as in "operator new[]".
std::string with_plain_brackets(std::string_view glob) {
  std::string escaped;
  for (const char letter : glob) {
    escaped += letter == '[' ? "\\[" : std::string(1, letter);
  }
  return escaped;
}

// As in LeakSanitizer's files: any part of a name, unless '^' or '$' ties it to an end.
std::string glob_of_part(std::string_view part) {
  std::string glob = part.starts_with('^') ? std::string(part.substr(1)) : fmt::format("*{}", part);
  return glob.ends_with('$') ? glob.substr(0, glob.size() - 1) : glob + "*";
}

bool matches(const std::string& glob, std::string_view name) {
  return !name.empty() && fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0;
}

// The whole path, or its last parts.
bool matches_path(const std::string& glob, std::string_view path) {
  return matches(glob, path) || matches("*/" + glob, path);
}

// With its parameters or without.
bool matches_function(const std::string& glob, std::string_view function) {
  return matches(glob, function) || matches(glob + "(*", function);
}

}  // namespace

Suppressions::Suppressions(const shim::Host& host, std::vector<std::string>& warnings) {
  for (const auto& [field, word] : {std::pair("leaks.suppress.functions", "function"),
                                    {"leaks.suppress.libraries", "library"},
                                    {"leaks.suppress.files", "file"}}) {
    for (const std::string& glob : host.setting<std::vector<std::string>>(field)) {
      add(fmt::format("{}:{}", word, glob));
    }
  }
  if (const auto path = host.setting<std::string>("leaks.suppress.from"); !path.empty()) {
    read_file(path, warnings);
  }
}

bool Suppressions::add(std::string_view line) {
  static const std::map<std::string_view, Subject> subjects{{"function", Subject::kFunction},
                                                            {"library", Subject::kLibrary},
                                                            {"file", Subject::kFile},
                                                            {"kind", Subject::kKind},
                                                            {"leak", Subject::kAny}};
  const size_t colon = line.find(':');
  const auto subject = subjects.find(trimmed(line.substr(0, colon)));
  const std::string_view pattern = trimmed(line.substr(colon + 1));
  if (colon == std::string_view::npos || subject == subjects.end() || pattern.empty()) {
    return false;
  }
  const std::string glob = with_plain_brackets(pattern);
  rules_.push_back({fmt::format("{}:{}", subject->first, pattern), subject->second,
                    subject->second == Subject::kAny ? glob_of_part(glob) : glob});
  return true;
}

void Suppressions::read_file(const std::string& path, std::vector<std::string>& warnings) {
  std::error_code failure;
  const uintmax_t bytes = std::filesystem::file_size(path, failure);
  std::ifstream file;
  if (!failure) {
    file.open(path);
  }
  if (failure || !file || bytes > kMostFileBytes) {
    warnings.push_back(fmt::format("cannot read the suppressions in {}: {}", path,
                                   failure ? failure.message()
                                   : file  ? "it is larger than the limit of 1 MiB"
                                           : std::strerror(errno)));
    return;
  }
  const std::string text(std::istreambuf_iterator<char>(file), {});
  std::string_view rest = shim::without_byte_order_mark(text);
  for (size_t number = 1, mistakes = 0; !rest.empty(); ++number) {
    std::string_view line = take_line(rest);
    if (line.find('\0') != std::string_view::npos) {
      warnings.push_back(fmt::format("{}:{}: this is not UTF-8 text", path, number));
      return;
    }
    // A name may have a '#' within it, as a lambda's does.
    line = trimmed(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
    if (!line.empty() && !line.starts_with('#') && !add(line) && ++mistakes <= kMostMistakesTold) {
      warnings.push_back(fmt::format(
          "{}:{}: expected 'function:', 'library:', 'file:', 'kind:' or 'leak:', and a pattern",
          path, number));
    }
  }
}

bool Suppressions::Rule::fits(const shim_frame* stack) const {
  const auto is_about = [this](Subject wanted) {
    return subject == wanted || subject == Subject::kAny;
  };
  for (const shim_frame* frame = stack; frame != nullptr; frame = frame->caller) {
    if ((is_about(Subject::kFunction) && matches_function(glob, frame->function)) ||
        (is_about(Subject::kFile) && matches_path(glob, frame->file)) ||
        (is_about(Subject::kLibrary) && frame->module != nullptr &&
         matches_path(glob, frame->module->path))) {
      return true;
    }
  }
  return false;
}

bool Suppressions::take(const Leak& leak) {
  const auto rule = std::ranges::find_if(rules_, [&leak](const Rule& each) {
    return each.subject == Subject::kKind
               ? matches(each.glob, leak.kind)
               : each.fits(leak.origin.stack) || (each.subject == Subject::kFunction &&
                                                  matches(each.glob, leak.origin.function));
  });
  if (rule != rules_.end()) {
    rule->taken += leak.amount;
  }
  return rule != rules_.end();
}

NamedAmounts Suppressions::tally() const {
  NamedAmounts all;
  for (const Rule& rule : rules_) {
    all.emplace_back(rule.text, rule.taken);
  }
  return all;
}

}  // namespace trace_analyzer::leaks
