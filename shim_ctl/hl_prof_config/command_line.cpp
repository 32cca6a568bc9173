#include "command_line.hpp"

#include <boost/program_options/cmdline.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

namespace shim::prof_config {
namespace {

namespace po = boost::program_options;

// Letters are declared as long names too. As short ones, "-sesion" would be "-s esion".
constexpr int kStyle =
    po::command_line_style::allow_long | po::command_line_style::allow_long_disguise |
    po::command_line_style::long_allow_adjacent | po::command_line_style::long_allow_next;

void declare(po::options_description& options, const std::string& names, const Flag& flag) {
  if (flag.argument.empty()) {
    options.add_options()(names.c_str(), flag.help.c_str());
  } else {
    options.add_options()(names.c_str(), po::value<std::string>()->value_name(flag.argument),
                          flag.help.c_str());
  }
}

// "-b256" and "-g1-5" cannot be mistaken for anything else.
std::pair<std::string, std::string> split_glued_number(const std::string& word) {
  if ((word.starts_with("-b") || word.starts_with("-g")) && word.find_first_of("0123456789") == 2) {
    return {word.substr(1, 1), word.substr(2)};
  }
  return {};
}

[[noreturn]] void refuse_word(const std::string& word, const std::vector<Section>& sections) {
  if (!word.starts_with('-') || word == "-") {
    throw UsageError("unexpected argument '{}'", word);
  }
  Strings known;
  for (const Section& section : sections) {
    for (const Flag& flag : section.flags) {
      known.push_back("--" + flag.name);
    }
  }
  const std::string flag = word.substr(0, word.find('='));
  const std::string wanted = flag.starts_with("--") ? flag : "-" + flag;
  for (const std::string& name : known) {
    // A whole word of a name is a better guess than a short name that happens to be near.
    if (contains(split(name, '-'), wanted.substr(2))) {
      throw UsageError("unknown option '{}'; did you mean '{}'?", flag, name);
    }
  }
  throw UsageError("unknown option '{}'{}", flag, suggestion(wanted, known));
}

std::vector<po::option> split_words(const Strings& words, const po::options_description& options) {
  try {
    return po::command_line_parser(words)
        .options(options)
        .style(kStyle)
        .extra_parser(split_glued_number)
        .allow_unregistered()
        .run()
        .options;
  } catch (po::error_with_option_name& error) {
    const std::string name = error.get_option_name();
    if (name.size() == 3 && name.starts_with("--")) {
      error.set_option_name(name.substr(2));
      error.set_prefix(po::command_line_style::allow_long_disguise);
    }
    throw UsageError("{}", error.what());
  }
}

}  // namespace

Arguments parse_arguments(const Strings& words, const std::vector<Section>& sections) {
  po::options_description options;
  std::map<std::string, std::string> long_names;
  for (const Section& section : sections) {
    for (const Flag& flag : section.flags) {
      for (const std::string& name : {flag.name, flag.letter}) {
        if (!name.empty() && long_names.emplace(name, flag.name).second) {
          declare(options, name, flag);
        }
      }
    }
  }
  Arguments arguments;
  for (const po::option& option : split_words(words, options)) {
    if (option.unregistered || option.string_key.empty()) {
      refuse_word(option.original_tokens.at(0), sections);
    }
    const std::string& name = long_names.at(option.string_key);
    const std::string value = option.value.empty() ? "" : option.value.front();
    if (option.original_tokens.size() > 1 && (value.empty() || value.starts_with('-'))) {
      throw UsageError("--{} needs a value, found '{}'", name, value);
    }
    arguments[name] = value;
  }
  return arguments;
}

std::string describe(const std::vector<Section>& sections) {
  constexpr unsigned kWidth = 100;
  po::options_description all(kWidth);
  for (const Section& section : sections) {
    po::options_description options(section.title, kWidth);
    for (const Flag& flag : section.flags) {
      declare(options, flag.letter.empty() ? flag.name : flag.name + "," + flag.letter, flag);
    }
    all.add(options);
  }
  std::ostringstream text;
  text << all;
  return text.str();
}

std::string choose(const std::string& flag, const std::string& text, const Strings& choices) {
  for (const std::string& choice : choices) {
    if (lower_case(choice) == lower_case(text)) {
      return choice;
    }
  }
  throw Error("--{}: expected one of {}, found '{}'{}", flag, join(choices, ", "), text,
              suggestion(text, choices));
}

bool parse_switch(const std::string& flag, const std::string& text, const char* expected) {
  const bool is_on = contains({"on", "true", "yes", "1"}, lower_case(text));
  if (!is_on && !contains({"off", "false", "no", "0"}, lower_case(text))) {
    throw Error("--{}: expected {}, found '{}'", flag, expected, text);
  }
  return is_on;
}

}  // namespace shim::prof_config
