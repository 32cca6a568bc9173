#include "command_line/manual.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "formats/export.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kManPageEnding = R"(.SH ENVIRONMENT
.TP
.B HABANA_PROFILE
1, or a template's name. With libshim.so preloaded, it turns profiling on.
.TP
.B HABANA_PROF_CONFIG
The config file. With libshim.so preloaded, it turns profiling on.
.TP
.B HABANA_PLUGINS_LIB_PATH
Folders of plugins, separated by colons.
.TP
.B HABANA_SHIM_DISABLE
1 turns profiling off.
.SH FILES
.TP
.B ~/.habana/prof_config.json
The default config file.
.TP
.B ~/.habana/plugins, ~/.habana/adapters, ~/.habana/templates
Your own plugins, adapters and templates.
.SH SEE ALSO
The pages in share/doc/shim\-framework.
)";

constexpr const char* kCompletion = R"bash(# bash completion for shim_ctl
_shim_ctl_names() { "${COMP_WORDS[0]}" "$1" 2>/dev/null | grep -oE '^[A-Za-z0-9_-]+'; }
_shim_ctl_formats() { "${COMP_WORDS[0]}" plugins 2>/dev/null | sed -n "s/^  $1  *\([^ ]*\).*/\1/p"; }

_shim_ctl() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command='' commands='' options='' choices='' prefix='' each
  for each in '' "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $each == -- ]] && { COMPREPLY=(); compopt -o bashdefault 2>/dev/null; return; }
    [[ -z $each && -z $options || " $commands " == *" $each "* ]] || continue
    command=${command:+$command }$each
    case $command in
@CASES@    esac
  done
  case $previous in
    -t | --template) choices=$(_shim_ctl_names templates) ;;
    --format) choices="@FORMATS@ $(_shim_ctl_formats exporter)" ;;
    --input-format) choices=$(_shim_ctl_formats importer) ;;
    --lang) choices='c cpp' ;;
    -p | --plugins | --before | --after | scheme | enable | disable | move | get | set | reset)
      choices=$(_shim_ctl_names plugins)
      [[ $word == *,* ]] && prefix=${word%,*}, ;;
    -c | --config | -o | --output) ;;
    *) choices=$commands ;;
  esac
  [[ $word == -* ]] && choices=$options
  mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$choices" -- "${word#"$prefix"}")
}

complete -o default -F _shim_ctl shim_ctl
)bash";

std::string roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  boost::replace_all(text, "'", "\\(aq");
  boost::replace_all(text, "\n.", "\n\\&.");
  return text;
}

std::string roff_of(const CommandHelp& command) {
  std::string text = roff(command.summary) + (command.summary.ends_with('.') ? "\n" : ".\n");
  for (const OptionHelp& option : command.options) {
    text += format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(join(option.names, ", ")),
                   roff(option.value), roff(option.text));
  }
  return command.footer.empty() ? text
                                : format("{}.PP\n.nf\n{}\n.fi\n", text, roff(command.footer));
}

}  // namespace

std::string man_page(const std::vector<CommandHelp>& commands) {
  std::string page = format(
      ".TH SHIM_CTL 1 \"\" \"Shim {}\"\n.SH NAME\n"
      "shim_ctl \\- run plugins around the API calls of a program\n"
      ".SH SYNOPSIS\n.B shim_ctl\n.I COMMAND\n[\\fIOPTIONS\\fR]\n.SH DESCRIPTION\n{}.SH COMMANDS\n",
      SHIM_VERSION, roff_of(commands.front()));
  for (const CommandHelp& command : commands) {
    if (!command.words.empty()) {
      page += format(".SS {}\n{}", roff(command.words), roff_of(command));
    }
  }
  return page + kManPageEnding;
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::string cases;
  for (const CommandHelp& command : commands) {
    Strings flags;
    for (const OptionHelp& option : command.options) {
      std::copy_if(option.names.begin(), option.names.end(), std::back_inserter(flags),
                   [](const std::string& name) { return name.starts_with('-'); });
    }
    cases += format("      '{}') commands='{}' options='{}' ;;\n", command.words,
                    join(command.subcommands, " "), join(flags, " "));
  }
  std::string script = kCompletion;
  boost::replace_all(script, "@CASES@", cases);
  boost::replace_all(script, "@FORMATS@", join(export_formats(), " "));
  return script;
}

}  // namespace shim::ctl
