// The Gaudi tool's syntax: any flag takes one dash or two, and its value after '=' or a space.
#pragma once

#include <map>

#include "base/text.hpp"

namespace shim::prof_config {

class UsageError : public Error {
 public:
  using Error::Error;
};

struct Flag {
  std::string name;
  std::string letter;    // its short name, if any
  std::string argument;  // as the help shows it; empty if it takes none
  std::string help;
};

struct Section {
  std::string title;
  std::vector<Flag> flags;
};

// Values by the flags' long names. Of a repeated flag, the last counts.
using Arguments = std::map<std::string, std::string>;

// Throws a UsageError.
Arguments parse_arguments(const Strings& words, const std::vector<Section>& sections);

std::string describe(const std::vector<Section>& sections);

// The choice that `text` names, in any case. Throws an Error that lists them.
std::string choose(const std::string& flag, const std::string& text, const Strings& choices);
bool parse_switch(const std::string& flag, const std::string& text,
                  const char* expected = "on or off");

}  // namespace shim::prof_config
