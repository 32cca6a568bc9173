// shim_ctl wrap
#include <shim/annotate.h>

#include <cstring>
#include <map>
#include <shim/support/function_globs.hpp>
#include <shim/support/units.hpp>

#include "base/environment.hpp"
#include "config/overlay_base.hpp"
#include "config/scheme_check.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "loader/elf_file.hpp"
#include "sdk/commands.hpp"
#include "sdk/wrap_gaps.hpp"

namespace shim::ctl {
namespace {

std::string literal_glob(const std::string& text) {
  std::string glob;
  for (const char letter : text) {
    glob +=
        std::strchr("*?[\\!", letter) != nullptr ? std::string{'\\', letter} : std::string{letter};
  }
  return glob;
}

// People know a library by its file or by its name for the linker, and the loader by its soname.
Strings soname_globs(const Strings& libraries) {
  Strings globs;
  for (const std::string& library : libraries) {
    if (library.find('/') != std::string::npos) {
      try {
        globs.push_back(literal_glob(ElfFile(library).soname().value_or(Path(library).filename())));
      } catch (const Error& error) {
        throw Error("--library {}: {}", library, error.what());
      }
    } else if (library.find(".so") == std::string::npos && !library.ends_with('*')) {
      throw Error("--library {}: expected a soname such as libz.so.1, or the library's path",
                  library);
    } else {
      globs.push_back(library);
      if (library.ends_with(".so")) {
        globs.push_back(library + ".*");
      }
    }
  }
  return globs;
}

void extend(Json& overlay, const char* key, const Strings& items) {
  for (const std::string& item : items) {
    overlay.member(key).append(item);
  }
}

// A header that is not a file here is one on the include path, such as zlib.h.
std::string includable(const Path& header) {
  return is_present(header) ? std::filesystem::absolute(header).lexically_normal() : header;
}

Json make_overlay(const WrapOptions& wrap) {
  Json overlay = wrap.overlay.empty() ? Json() : read_json(wrap.overlay);
  const std::string header = includable(wrap.header);
  if (!wrap.name.empty()) {
    overlay.member("name") = wrap.name;
  }
  if (!wrap.language.empty()) {
    overlay.member("language") = wrap.language;
  }
  if (wrap.outermost) {
    overlay.member("outermost") = true;
  }
  if (!overlay.has("find_aliases")) {
    overlay.member("find_aliases") = true;
  }
  extend(overlay, "libraries", soname_globs(wrap.libraries));
  // C++ always defines it, and C and C++ plugins must see the same declarations.
  extend(overlay, "defines", {"_GNU_SOURCE"});
  extend(overlay, "defines", wrap.defines);
  for (const std::string& earlier : wrap.earlier_headers) {
    extend(overlay, "headers", {includable(earlier)});
  }
  if (!header.empty()) {
    extend(overlay, "headers", {header});
    extend(overlay, "files", {(header.starts_with('/') ? "" : "*/") + literal_glob(header)});
  }
  for (const std::string& glob : wrap.files) {
    extend(overlay, "files", {glob.starts_with('/') ? glob : "*/" + glob});
  }
  extend(overlay, "functions", wrap.functions);
  for (const std::string& pair : wrap.variadics) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      throw Error("--variadic {}: expected NAME=VA_LIST_FORM, such as printf=vprintf", pair);
    }
    overlay.member("variadic").member(pair.substr(0, equals)) = pair.substr(equals + 1);
  }
  return overlay;
}

void require_api_name(const std::string& name) {
  if (!is_identifier(name) || name.find('-') != std::string::npos || std::isdigit(name[0]) != 0) {
    throw Error("--name {}: it must be a C identifier", name);
  }
  if (name == SHIM_ANNOTATION_API) {
    throw Error("--name {}: that is the API of annotations", name);
  }
}

// The tool has printed its own messages if it fails.
bool succeeds(Strings command, const Strings& further_words) {
  command.insert(command.end(), further_words.begin(), further_words.end());
  Child child(command);
  if (child.start_error() != 0) {
    throw Error("cannot run {}: {}", command.front(), std::strerror(child.start_error()));
  }
  return child.wait() == 0;
}

bool compile(const Path& source, const Path& library, const Strings& companion,
             const Strings& include_flags) {
  // The archive brings OpenCL's headers, but the source was made from the system's.
  const Path sdk = install_prefix() / "include";
  Strings command = split(environment("CC").empty() ? "cc" : environment("CC"), ' ');
  command.insert(command.end(),
                 {"-O2", "-std=gnu17", "-shared", "-fPIC", "-fvisibility=hidden",
                  "-Wl,--no-undefined", "-I" + (source.parent_path() / "include").string(),
                  is_present(sdk / "CL") ? "-idirafter" : "-I", sdk, source, "-o", library});
  if (!companion.empty()) {
    command.push_back("-I" + source.parent_path().string());
    command.insert(command.end(), companion.begin(), companion.end());
    command.insert(command.end(), {"-Wl,--as-needed", "-lpthread", "-ldl"});  // before glibc 2.34
  }
  return succeeds(command, include_flags);
}

// What an overlay inherits besides its text: its companion, and headers that Shim installs.
void add_inherited(const Json& whole, Strings& sources, Strings& include_folders) {
  const std::string& base = whole["extends"].string();
  const Path folder = whole["inherited"]["folder"].string();
  if (whole.has("variants") || !list_directory(folder, ".cpp").empty()) {
    throw Error(
        "wrap cannot build {}; give the overlay to CMake's shim_add_adapter, with the sources in "
        "{}",
        base, folder.string());
  }
  for (const Path& source : list_directory(folder, ".c")) {
    sources.push_back(source);
  }
  if (const Path headers = install_prefix() / "include" / base; is_present(headers)) {
    include_folders.push_back(headers);
  }
}

// Known only if every library is given by its path.
void set_aside_unexported(const Strings& libraries, Json& summary) {
  if (libraries.empty()) {
    return;
  }
  Strings exported;
  for (const std::string& library : libraries) {
    if (library.find('/') == std::string::npos) {
      return;
    }
    const Strings names = ElfFile(library).exports();
    exported.insert(exported.end(), names.begin(), names.end());
  }
  std::erase_if(summary.member("wrapped").edit_items(), [&](const Json& name) {
    const bool is_missing = !contains(exported, name.string());
    if (is_missing) {
      summary.member("aliases").erase(name.string());
      summary.member("unwrapped")
          .append(Json::Object{{"name", readable_function(name.string())},
                               {"reason", "the library does not export it"}});
    }
    return is_missing;
  });
}

// A C++ header may have hundreds with one reason.
std::vector<Strings> rows_of_unwrapped(const Json& unwrapped) {
  constexpr size_t kMostAlike = 10;
  std::map<std::string, size_t> counts;
  std::vector<Strings> rows;
  for (const Json& function : unwrapped.items()) {
    if (++counts[function["reason"].string()] <= kMostAlike) {
      const std::string& name = function["name"].string();
      rows.push_back({name.find('(') != std::string::npos ? shortened(name) : name,
                      function["reason"].string()});
    }
  }
  for (const auto& [reason, count] : counts) {
    if (count > kMostAlike) {
      rows.push_back({format("and {} more (--json lists all)", count - kMostAlike), reason});
    }
  }
  return rows;
}

void print_summary(const Json& summary, const std::string& name) {
  Strings include_flags;
  for (const std::string& folder : summary["include"].strings()) {
    include_flags.push_back("-I " + shell_word(folder));
  }
  print(format("Wrapped {} in {}\n",
               count_of(summary["wrapped"].items().size(), "function", "functions"),
               summary["adapter"].string()));
  if (const Json::Object& aliases = summary["aliases"].members(); !aliases.empty()) {
    print(format("Among them: {}, such as {} of {}\n",
                 count_of(aliases.size(), "variant", "variants"), aliases.back().key,
                 aliases.back().value.string()));
  }
  if (const std::vector<Strings> rows = rows_of_unwrapped(summary["unwrapped"]); !rows.empty()) {
    print("Not wrapped:\n");
    print_table(rows, "  ");
  }
  print_header_gaps(summary);
  print(
      format("To use it:       shim_ctl run --adapter {} -- PROGRAM\n"
             "For typed hooks: #include <shim/api/{}.h>, with {}\n",
             shell_word(summary["adapter"].string()), name, join(include_flags, " ")));
}

}  // namespace

int wrap(const WrapOptions& options) {
  if (options.overlay.empty()) {
    require_api_name(options.name);
  }
  const Json overlay = make_overlay(options);
  // Here, since the generator would blame its copy.
  const Json whole = options.overlay.empty()
                         ? overlay
                         : complete_overlay(overlay, options.overlay, install_prefix());
  const std::string& name = whole["name"].string();
  require_api_name(name);
  Strings sources;
  Strings include_folders = options.include_directories;
  if (whole.has("extends")) {
    add_inherited(whole, sources, include_folders);
  }
  const Path directory = std::filesystem::absolute(options.output).lexically_normal();
  const Path overlay_file = directory / (name + ".overlay.json");
  if (!options.overlay.empty() && is_present(overlay_file) &&
      std::filesystem::equivalent(options.overlay, overlay_file)) {
    throw Error("--overlay {}: wrap writes that file; give yours another name",
                options.overlay.string());
  }
  make_directories(directory);
  replace_file(overlay_file, to_pretty_json(overlay));

  Strings include_flags;
  for (const std::string& folder : include_folders) {
    include_flags.push_back("-I" + std::filesystem::absolute(folder).string());
  }
  if (!options.overlay.empty()) {
    include_flags.push_back("-iquote" +
                            std::filesystem::absolute(options.overlay).parent_path().string());
  }
  const Path library = directory / format("libshim_{}.so", name);
  if (!succeeds({install_prefix() / "libexec/shim/shim_generate", overlay_file, directory},
                include_flags) ||
      !compile(directory / format("shim_{}.c", name), library, sources, include_flags)) {
    return kBadInput;
  }
  Json summary = read_json(directory / (name + ".wrapped.json"));
  summary.member("adapter") = short_path(library);
  extend(summary, "include", {short_path(directory / "include")});
  extend(summary, "include", include_folders);
  set_aside_unexported(options.libraries, summary);
  find_header_gaps(options.libraries, overlay, summary);
  options.json ? print_json(summary) : print_summary(summary, name);
  return summary["wrapped"].items().empty() ? kBadInput : 0;
}

}  // namespace shim::ctl
