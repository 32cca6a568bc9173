#include <fnmatch.h>
#include <shim/origin.h>

#include <algorithm>
#include <shim/support/function_globs.hpp>

namespace shim {
namespace {

constexpr size_t kNone = std::string_view::npos;
constexpr std::string_view kLetters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

// What a demangled name may have that its symbol spells otherwise.
constexpr std::string_view kEncodedWords =
    "std basic_string basic_istream basic_ostream basic_iostream allocator char_traits operator "
    "new delete anonymous namespace non virtual thunk to covariant return transaction clone for "
    "TLS init function wrapper lambda unnamed type abi void bool unsigned short long __int128 "
    "float double __float128 wchar_t char8_t char16_t char32_t const volatile restrict decltype "
    "nullptr auto noexcept sizeof true false _Complex __vector co_await parm";

bool is_letter(char letter) { return kLetters.find(letter) != kNone; }

// The length of "operator<<" or the like at that place, whose brackets do not pair up; or 0.
size_t operator_at(std::string_view name, size_t place) {
  constexpr std::string_view kWord = "operator";
  if (!name.substr(place).starts_with(kWord) || (place > 0 && is_letter(name[place - 1]))) {
    return 0;
  }
  const std::string_view rest = name.substr(place + kWord.size());
  for (const std::string_view sign :
       {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">", ","}) {
    if (rest.starts_with(sign)) {
      return kWord.size() + sign.size();
    }
  }
  return 0;
}

// Calls `visit` with the place of each character, and the number of brackets that it is in or is.
template <class Visit>
void scan(std::string_view name, Visit visit) {
  int depth = 0;
  for (size_t place = 0, plain_end = 0; place < name.size(); ++place) {
    plain_end = std::max(plain_end, name[place] == 'o' ? place + operator_at(name, place) : 0);
    const char letter = place < plain_end ? '\0' : name[place];
    depth += letter == '<' || letter == '(' || letter == '{' ? 1 : 0;
    visit(place, letter, depth);
    depth -= depth > 0 && (letter == '>' || letter == ')' || letter == '}') ? 1 : 0;
  }
}

// Of the bracket that closes the one at that place.
size_t end_of_brackets(std::string_view name, size_t place) {
  for (int depth = 0; place < name.size(); ++place) {
    depth += name[place] == '<' ? 1 : name[place] == '>' ? -1 : 0;
    if (depth == 0) {
      return place;
    }
  }
  return kNone;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != kNone;) {
    text.replace(at, from.size(), to);
  }
}

std::string tidied(std::string name) {
  for (size_t at = 0; (at = name.find("[abi:", at)) != kNone;) {
    name.erase(at, std::min(name.find(']', at), name.size()) - at + 1);
  }
  replace_all(name, "::__cxx11::", "::");
  replace_all(name, "std::__1::", "std::");
  replace_all(name, " >", ">");
  for (const std::string_view usual : {"std::allocator<", "std::equal_to<", "std::hash<",
                                       "std::less<", "std::char_traits<", "std::default_delete<"}) {
    for (size_t at = name.size(); at > 2 && (at = name.rfind(usual, at - 1)) != kNone && at > 2;) {
      const size_t comma = name.find_last_not_of(' ', at - 1);
      const size_t end = end_of_brackets(name, at + usual.size() - 1);
      if (comma != kNone && name[comma] == ',' && end != kNone && name[end + 1] == '>') {
        name.erase(comma, end + 1 - comma);
      }
    }
  }
  constexpr std::string_view kBasic = "std::basic_";
  constexpr std::string_view kOfChar = "<char>";
  for (size_t at = 0; (at = name.find(kBasic, at)) != kNone; ++at) {
    const size_t end = name.find_first_not_of(kLetters, at + kBasic.size());
    if (end != kNone && std::string_view(name).substr(end).starts_with(kOfChar)) {
      name.erase(end, kOfChar.size()).replace(at, kBasic.size(), "std::");
    }
  }
  return name;
}

std::string without_spaces(std::string_view text) {
  std::string dense(text);
  std::erase(dense, ' ');
  return dense;
}

std::string without_arguments(std::string_view name) {
  std::string bare;
  scan(name, [&](size_t place, char /*letter*/, int depth) {
    if (depth == 0) {
      bare += name[place];
    }
  });
  return bare.substr(bare.starts_with("::") ? 2 : 0);
}

Strings spellings_of(const std::string& given) {
  const std::string name = tidied(given);
  const std::string_view head = without_parameters(name);
  const std::string_view whole = std::string_view(name).substr(head.data() - name.data());
  const std::string bare = without_arguments(head);
  Strings spellings{name, std::string(whole), std::string(whole.substr(0, whole.rfind(')') + 1)),
                    std::string(head), bare};
  if (bare.starts_with("std::") && bare.find("::", 5) != kNone) {
    spellings.push_back("std::basic_" + bare.substr(5));
  }
  std::ranges::transform(spellings, spellings.begin(), without_spaces);
  return spellings;
}

// "const char*" is "char const*" to the demangler.
void put_const_last(std::string& glob) {
  constexpr std::string_view kConst = "const ";
  for (size_t at = 1; (at = glob.find(kConst, at)) != kNone; at += kConst.size()) {
    const size_t before = glob.find_last_not_of(' ', at - 1);
    if (before == kNone || std::string_view("(,<").find(glob[before]) == kNone) {
      continue;
    }
    size_t end = glob.find_first_of("*&,)<>", at);
    if (end != kNone && glob[end] == '<' && (end = end_of_brackets(glob, end)) != kNone) {
      end = glob.find_first_of("*&,)>", end + 1);
    }
    if (end != kNone) {
      glob.insert(end, " const").erase(at, kConst.size());
    }
  }
}

// A star that ends a type within brackets is a pointer's.
Strings cpp_globs_of(const std::string& given) {
  if (given.find_first_of(" :<([{") == kNone) {
    return {given};  // as most are, and every process makes some as it starts
  }
  std::string tidy = tidied(given);
  put_const_last(tidy);
  tidy = without_spaces(tidy);
  std::string glob;
  scan(tidy, [&](size_t place, char letter, int depth) {
    const std::string_view rest = std::string_view(tidy).substr(place);
    const bool is_pointer = letter == '*' && depth > 0 && rest.size() > 1 &&
                            rest.find_first_of(",)>*&", 1) == 1 &&
                            (is_letter(glob.back()) || glob.back() == '>' || glob.ends_with("\\*"));
    if (is_pointer || rest.starts_with("[]") ||
        (rest.starts_with("*(") && glob.ends_with("operator"))) {
      glob += '\\';
    }
    glob += tidy[place];
  });
  if (glob.starts_with("::")) {
    return {glob.substr(2)};
  }
  // Outer namespaces may be left out, but a lone "read" is not every class's.
  const bool is_qualified = without_arguments(tidy).find("::") != kNone;
  return is_qualified ? Strings{glob, "::" + glob} : Strings{glob};
}

std::string longest_word(std::string_view glob) {
  glob = glob.substr(0, glob.find_first_of("(<[\\"));
  std::string_view longest;
  while (!glob.empty()) {
    const std::string_view word = glob.substr(0, glob.find_first_not_of(kLetters));
    if (word.size() > longest.size() && word.front() > '9' && kEncodedWords.find(word) == kNone &&
        word != "__cxx11" && word != "__1") {
      longest = word;
    }
    glob.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return std::string(longest);
}

// With "::" in front, the glob is for what follows any of the name's own qualifiers.
bool fits_spelling(const std::string& glob, const std::string& spelling) {
  if (!glob.starts_with("::")) {
    return fnmatch(glob.c_str(), spelling.c_str(), 0) == 0;
  }
  bool fits = false;
  scan(spelling, [&](size_t place, char letter, int depth) {
    fits = fits || (letter == ':' && depth == 0 && fnmatch(glob.c_str(), &spelling[place], 0) == 0);
  });
  return fits;
}

bool is_mangled(const char* symbol) {
  return symbol != nullptr && std::string_view(symbol).starts_with("_Z");
}

}  // namespace

std::string readable_function(const std::string& symbol) {
  return is_mangled(symbol.c_str()) ? tidied(demangled(symbol)) : symbol;
}

bool is_cpp_function(const shim_function& function) {
  const shim_origin* origin = shim_origin_of(&function);
  return origin != nullptr && is_mangled(origin->symbol) &&
         std::string_view(function.name).find('(') != kNone;
}

std::string_view without_parameters(std::string_view name) {
  size_t end = name.size();
  scan(name, [&](size_t place, char letter, int depth) {
    end = letter == '(' && depth == 1 && place > 0 ? place : end;
  });
  name = name.substr(0, end);
  // Only a template's name has its result in front.
  size_t start = 0;
  const size_t own_word = name.find("operator");
  if (name.ends_with('>')) {
    scan(name, [&](size_t place, char letter, int depth) {
      start = letter == ' ' && depth == 0 && place < own_word ? place + 1 : start;
    });
  }
  return name.substr(start);
}

Strings split_function_names(std::string_view list) {
  std::string marked(list);
  int open = 0;
  scan(list, [&](size_t place, char letter, int depth) {
    marked[place] = letter == ',' && depth == 0 ? '\0' : marked[place];
    open = letter == '>' || letter == ')' || letter == '}' ? depth - 1 : depth;
  });
  return open > 0 ? split(list, ',') : split(marked, '\0');
}

std::string function_suggestion(std::string_view glob, const Strings& names) {
  Strings candidates;
  for (const std::string& name : names) {
    const std::string readable = readable_function(name);
    candidates.push_back(readable != name ? without_arguments(without_parameters(readable)) : name);
  }
  const std::string hint = suggestion(glob, candidates);
  std::string word = without_arguments(glob);
  std::erase(word, '*');
  return hint.empty() && !word.empty() ? suggestion(word, candidates) : hint;
}

FunctionGlobs::FunctionGlobs(std::string_view list) {
  for (const std::string& glob : split_function_names(list)) {
    const bool is_excluded = glob.starts_with('!');
    const std::string text = glob.substr(is_excluded ? 1 : 0);
    (is_excluded ? excluded_ : wanted_).push_back({text, cpp_globs_of(text), longest_word(text)});
  }
}

bool FunctionGlobs::matches(const std::array<const char*, 4>& names, bool is_cpp) const {
  if (wanted_.empty() && excluded_.empty()) {
    return true;
  }
  const Strings spellings = is_cpp ? spellings_of(names.front()) : Strings();
  const auto fits = [&](const Glob& glob) {
    const auto fits_name = [&glob](const char* name) {
      return name != nullptr && fnmatch(glob.text.c_str(), name, 0) == 0;
    };
    const auto fits_a_spelling = [&spellings](const std::string& each) {
      return std::ranges::any_of(spellings, [&each](const std::string& spelling) {
        return fits_spelling(each, spelling);
      });
    };
    // In the whole name of a C++ function, a pointer's star would match further parameters.
    return std::any_of(names.begin() + (is_cpp ? 1 : 0), names.end(), fits_name) ||
           std::ranges::any_of(glob.for_cpp, fits_a_spelling);
  };
  return (wanted_.empty() || std::ranges::any_of(wanted_, fits)) &&
         std::ranges::none_of(excluded_, fits);
}

bool FunctionGlobs::matches(const shim_function& function) const {
  const shim_origin* origin = shim_origin_of(&function);
  return matches({function.name, function.alias_of, origin != nullptr ? origin->symbol : nullptr,
                  origin != nullptr ? origin->short_name : nullptr},
                 is_cpp_function(function));
}

bool FunctionGlobs::matches_name(const std::string& name) const {
  if (!is_mangled(name.c_str())) {
    return matches({name.c_str()}, false) ||
           (name.find('(') != kNone && matches({name.c_str()}, true));
  }
  const auto may_fit = [&name](const Glob& glob) { return name.find(glob.word) != kNone; };
  if (wanted_.empty() ? std::ranges::none_of(excluded_, may_fit)
                      : std::ranges::none_of(wanted_, may_fit)) {
    return wanted_.empty();
  }
  return matches({demangled(name).c_str(), name.c_str()}, true);
}

bool FunctionGlobs::matches_any(const Strings& names) const {
  return std::ranges::any_of(names, [this](const std::string& name) { return matches_name(name); });
}

}  // namespace shim
