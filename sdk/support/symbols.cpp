#include <algorithm>
#include <shim/support/text.hpp>

namespace shim {
namespace {

constexpr std::string_view kAnonymous = "(anonymous namespace)::";

// Up to `most_bytes` of a C++ function's name and template arguments, without their namespaces.
std::string unqualified(std::string_view name, size_t most_bytes) {
  std::string plain;
  while (!name.empty() && plain.size() <= most_bytes) {
    const size_t word = std::min(name.find_first_of(":<>(), "), name.size());
    if (name.starts_with("void ") && plain.find('<') == std::string::npos) {
      name.remove_prefix(word + 1);
    } else if (name.starts_with(kAnonymous) || name.substr(word).starts_with("::")) {
      name.remove_prefix(name.starts_with(kAnonymous) ? kAnonymous.size() : word + 2);
    } else if (name.front() == '(' && plain.find('<') == std::string::npos) {
      break;
    } else {
      plain += name.substr(0, std::max<size_t>(word, 1));
      name.remove_prefix(std::max<size_t>(word, 1));
    }
  }
  return plain;
}

// Rust's "<File as Read>::read" is "File::read". Any other name stays as it is.
std::string without_trait(std::string name) {
  int depth = 0;
  size_t type_end = std::string::npos;
  for (size_t at = 0; name.starts_with('<') && at < name.size(); ++at) {
    depth += name[at] == '<' ? 1 : name[at] == '>' && name[at - 1] != '-' ? -1 : 0;
    if (depth == 0) {
      const bool is_member = name.compare(at, 3, ">::") == 0;
      return is_member ? name.substr(1, std::min(type_end, at) - 1) + name.substr(at + 1) : name;
    }
    type_end = depth == 1 && name.compare(at, 4, " as ") == 0 ? at : type_end;
  }
  return name;
}

}  // namespace

std::string short_kernel(std::string_view name) {
  constexpr size_t kMostBytes = 43;
  if (name.size() <= kMostBytes || name.find_first_of("<(") == std::string_view::npos) {
    return shortened(name);
  }
  std::string plain = unqualified(name, kMostBytes);
  if (plain.size() > kMostBytes) {
    plain.replace(first_bytes(plain, kMostBytes - 3).size(), std::string::npos, "...");
  }
  return plain.empty() ? shortened(name) : plain;
}

std::string short_function(std::string_view name) {
  std::string whole(name);
  for (size_t start = 0; (start = whole.find(kAnonymous, start)) != std::string::npos;) {
    whole.erase(start, kAnonymous.size());
  }
  std::string bare;
  int depth = 0;
  for (const char letter : without_trait(whole)) {
    depth -= letter == '>' || letter == ')' ? 1 : 0;
    if (depth == 0) {
      bare += letter;
    }
    depth += letter == '<' || letter == '(' ? 1 : 0;
  }
  // The brackets of an operator< do not pair up.
  return shortened(shortened(whole) == whole || depth != 0 ? whole : bare);
}

}  // namespace shim
