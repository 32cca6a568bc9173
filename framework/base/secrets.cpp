#include "base/secrets.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace shim {
namespace {

using namespace std::string_view_literals;

// Programs whose flag for a password does not say so.
struct SecretFlag {
  std::string_view program;  // how its name begins
  std::string_view flag;
  bool takes_next_word = true;
};

constexpr std::array<SecretFlag, 19> kSecretFlags{{{"mysql", "-p", false},
                                                   {"mariadb", "-p", false},
                                                   {"7z", "-p", false},
                                                   {"unrar", "-p", false},
                                                   {"sshpass", "-p"},
                                                   {"mongo", "-p"},
                                                   {"login", "-p"},
                                                   {"curl", "-u"},
                                                   {"curl", "-U"},
                                                   {"curl", "--user"},
                                                   {"curl", "--proxy-user"},
                                                   {"smbclient", "-U"},
                                                   {"redis-cli", "-a"},
                                                   {"ldap", "-w"},
                                                   {"sqlcmd", "-P"},
                                                   {"ipmitool", "-P"},
                                                   {"zip", "-P"},
                                                   {"unzip", "-P"},
                                                   {"openssl", "-k"}}};

// Those that have a command "login", which is an ordinary word elsewhere.
constexpr std::array kProgramsWithLogin{"docker"sv,  "podman"sv, "buildah"sv,   "skopeo"sv,
                                        "nerdctl"sv, "helm"sv,   "oras"sv,      "crane"sv,
                                        "regctl"sv,  "cosign"sv, "apptainer"sv, "singularity"sv,
                                        "oc"sv,      "az"sv,     "cf"sv,        "fly"sv};

// How the tokens of well-known services begin.
constexpr std::array kTokenPrefixes{"ghp_"sv, "gho_"sv,  "ghs_"sv,  "github_pat_"sv, "glpat-"sv,
                                    "sk-"sv,  "xoxb-"sv, "xoxp-"sv, "AKIA"sv,        "AIza"sv,
                                    "eyJ"sv,  "hf_"sv,   "pypi-"sv, "sk_live_"sv};

bool is_capital(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_name(char letter) {
  return is_capital(letter) || is_digit(letter) || (letter >= 'a' && letter <= 'z') ||
         letter == '_' || letter == '-' || letter == '.';
}

bool ends_like(std::string_view name, std::string_view ending) {
  return name.size() >= ending.size() &&
         strncasecmp(name.end() - ending.size(), ending.data(), ending.size()) == 0;
}

// As "--key", "api_key" and "apiKey" end in "key", and "monkey" does not.
bool ends_in_word(std::string_view name, std::string_view word) {
  if (!ends_like(name, word)) {
    return false;
  }
  const size_t start = name.size() - word.size();
  return start == 0 || "-_."sv.find(name[start - 1]) != std::string_view::npos ||
         (is_capital(name[start]) && !is_capital(name[start - 1]));
}

bool is_secret_name(std::string_view name) {
  name = name.substr(0, name.find_last_not_of("0123456789") + 1);
  constexpr std::array kEndings{"password"sv,   "passwd"sv,      "passphrase"sv,    "secret"sv,
                                "token"sv,      "apikey"sv,      "authorization"sv, "cookie"sv,
                                "credential"sv, "credentials"sv, "storepass"sv,     "key_base"sv};
  constexpr std::array kWords{"key"sv, "pass"sv, "pw"sv, "pwd"sv, "auth"sv, "sig"sv, "bearer"sv};
  return name != "PWD" &&
         (std::ranges::any_of(kEndings, [name](auto each) { return ends_like(name, each); }) ||
          std::ranges::any_of(kWords, [name](auto each) { return ends_in_word(name, each); }));
}

// A file's name may begin so too, but seldom has both capitals and digits.
bool is_known_token(std::string_view word) {
  constexpr size_t kShortest = 20;
  return word.size() >= kShortest && std::ranges::any_of(word, is_capital) &&
         (std::ranges::any_of(word, is_digit) || word.find_first_of(".-") == std::string::npos) &&
         std::ranges::any_of(kTokenPrefixes, [word](auto each) { return word.starts_with(each); });
}

bool is_long_option(std::string_view word) {
  return word.starts_with("--") &&
         word.find_first_not_of("-abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

// It may end a cluster of short flags.
bool ends_in_flag(std::string_view word, const SecretFlag& secret) {
  constexpr size_t kLongestCluster = 6;
  return secret.takes_next_word && secret.flag.size() == 2 && word.starts_with('-') &&
         !word.starts_with("--") && word.ends_with(secret.flag.back()) &&
         word.size() <= kLongestCluster;
}

// It writes behind where it reads.
class SecretHider {
 public:
  explicit SecretHider(std::span<char> text) : output_(text), text_(text.data(), text.size()) {}

  size_t run() {
    while (read_ < text_.size()) {
      const size_t end = read_ + name_at(read_).size();
      const Stretch secret = end > read_ ? secret_at(text_.substr(read_, end - read_), end) : kNone;
      if (secret.start < secret.end) {
        keep_until(secret.start);
        written_ += "***"sv.copy(&output_[written_], secret.end - secret.start);
        read_ = secret.end;
      } else {
        keep_until(std::max(end, read_ + 1));
      }
    }
    return written_;
  }

 private:
  struct Stretch {
    size_t start;
    size_t end;
  };
  static constexpr Stretch kNone{0, 0};

  char at(size_t place) const { return place < text_.size() ? text_[place] : '\0'; }
  size_t find(std::string_view letters, size_t from) const {
    return std::min(text_.find_first_of(letters, from), text_.size());
  }
  size_t skip(std::string_view letters, size_t from) const {
    return std::min(text_.find_first_not_of(letters, from), text_.size());
  }

  void keep_until(size_t end) {
    for (; read_ < end; ++read_) {
      output_[written_++] = text_[read_];
    }
  }

  // An argument of its own may hold spaces, and a word within a script ends at one.
  Stretch value_at(size_t start, bool may_hold_spaces = false) const {
    if (at(start) == '"' || at(start) == '\'') {
      return {start + 1, find(at(start) == '"' ? "\"\0"sv : "'\0"sv, start + 1)};
    }
    if (written_ > 0 && output_[written_ - 1] == '\0') {
      return {start, find("\0"sv, start)};
    }
    size_t end = find(may_hold_spaces ? "\"'\n\0"sv : " \t\n\"'\0"sv, start);
    // A quote that text follows at once opens another part of the same word.
    while (end > start && (at(end) == '"' || at(end) == '\'') && is_in_name(at(end + 1))) {
      end = find(at(end) == '"' ? "\"\0"sv : "'\0"sv, end + 1);
      end = at(end) == '\0' ? end : find(" \t\n\"'\0"sv, end + 1);
    }
    return {start, end};
  }

  std::string_view name_at(size_t start) const {
    const std::string_view rest = text_.substr(start);
    return {rest.begin(), std::ranges::find_if_not(rest, is_in_name)};
  }

  size_t word_after(size_t end) const {
    return at(end) == '\0' ? std::min(end + 1, text_.size()) : skip(" ", end);
  }

  // A secret may begin with a dash, so only what reads as a long option is taken for one.
  Stretch next_word(size_t end) const {
    Stretch secret = kNone;
    for (size_t start = word_after(end); start > end && !is_long_option(name_at(start));
         start = word_after(end)) {
      const Stretch value = value_at(start);
      secret = {secret.end == 0 ? value.start : secret.start, value.end};
      // If it was a flag after all, its own secret must not be left bare.
      if (at(start) != '-' || !may_take_secret(name_at(start))) {
        break;
      }
      end = value.end;
    }
    return secret;
  }

  bool may_take_secret(std::string_view flag) const {
    for (size_t index = 0; index < kSecretFlags.size(); ++index) {
      if (is_named_[index] && ends_in_flag(flag, kSecretFlags[index])) {
        return true;
      }
    }
    return is_secret_name(flag);
  }

  Stretch value_of_name(std::string_view name, size_t end) const {
    const size_t sign = skip(" ", skip("\"'", end));
    if (at(sign) == '=' || at(sign) == ':') {
      return value_at(at(sign) == ':' || sign > end ? skip(" ", sign + 1) : sign + 1,
                      ends_like(name, "authorization") || ends_like(name, "cookie"));
    }
    const bool takes_value = name.starts_with('-') || name == "Bearer" ||
                             (name.find('_') != std::string_view::npos &&
                              name.find('.') == std::string_view::npos && !follows('/'));
    return takes_value && !name.starts_with("--no-") ? next_word(end) : kNone;
  }

  // As in "2", "2,3" and "1.4nr".
  bool is_field_number(size_t start) const {
    constexpr size_t kLongest = 9;
    const size_t end = skip("0123456789.,bdfghiMnRrV", start);
    return is_digit(at(start)) && skip("0123456789", start) - start <= 2 &&
           end - start <= kLongest && !is_in_name(at(end));
  }

  bool follows(char letter) const { return written_ > 0 && output_[written_ - 1] == letter; }

  // Of "scheme://user:password@host", or of "scheme://token@host".
  Stretch login_at(size_t start) const {
    constexpr size_t kLongestUser = 19;
    std::string_view site = text_.substr(start, find("/ \0"sv, start) - start);
    // What is no port is a password, and may have a slash in it.
    if (const size_t colon = site.rfind(':');
        site.find_first_of("@]") == std::string_view::npos && colon != std::string_view::npos &&
        !std::ranges::all_of(site.substr(colon + 1), is_digit)) {
      site = text_.substr(start, find("@ \0"sv, start) + 1 - start);
    }
    const size_t end = site.rfind('@');
    if (end == std::string_view::npos) {
      return kNone;
    }
    if (const size_t colon = site.find(':'); colon < end) {
      return {start + colon + 1, start + end};
    }
    return end > kLongestUser ? Stretch{start, start + end} : kNone;
  }

  Stretch secret_at(std::string_view word, size_t end) {
    if (text_.substr(end).starts_with("://")) {
      return login_at(end + "://"sv.size());
    }
    if (is_known_token(word)) {
      return {read_, end};
    }
    has_sort_ = has_sort_ || word == "sort";
    if (has_sort_ && word == "--key" && is_field_number(end + 1)) {
      return kNone;
    }
    has_login_ = has_login_ || std::ranges::count(kProgramsWithLogin, word) != 0;
    for (size_t index = 0; index < kSecretFlags.size(); ++index) {
      const auto& [program, flag, takes_next_word] = kSecretFlags[index];
      is_named_[index] = is_named_[index] || (word.starts_with(program) && at(end) != '/' &&
                                              (program != "login" || has_login_));
      if (is_named_[index] && word.starts_with(flag) && (word == flag || flag.size() == 2)) {
        const size_t start = read_ + flag.size();
        if (at(start) != ' ' && at(start) != '\0') {
          return value_at(start);
        }
        return takes_next_word ? next_word(end) : kNone;
      }
      if (is_named_[index] && ends_in_flag(word, kSecretFlags[index])) {
        return next_word(end);
      }
    }
    return is_secret_name(word) ? value_of_name(word, end) : kNone;
  }

  std::span<char> output_;
  std::string_view text_;
  size_t read_ = 0;
  size_t written_ = 0;
  std::array<bool, kSecretFlags.size()> is_named_{};  // whether its program has come up
  bool has_login_ = false;                            // one of kProgramsWithLogin has
  bool has_sort_ = false;
};

}  // namespace

size_t hide_secrets(std::span<char> text) { return SecretHider(text).run(); }

}  // namespace shim
