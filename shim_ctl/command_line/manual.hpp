// The man page and the bash completion, made from the command line's own description.
#pragma once

#include "base/text.hpp"

namespace shim::ctl {

struct OptionHelp {
  Strings names;  // with their dashes; for an argument, just its name
  std::string value;
  std::string text;
};

struct CommandHelp {
  std::string words;  // as in "config move"; empty for shim_ctl itself
  std::string summary;
  std::string footer;
  std::vector<OptionHelp> options;
  Strings subcommands;
};

// shim_ctl itself comes first.
std::string man_page(const std::vector<CommandHelp>& commands);
std::string bash_completion(const std::vector<CommandHelp>& commands);

}  // namespace shim::ctl
