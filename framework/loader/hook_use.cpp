#include "loader/hook_use.hpp"

#include <shim/plugin.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <tuple>

namespace shim {

bool may_hook(uint32_t flags, const shim_binding& binding) {
  const uint32_t kind = binding.function->flags;
  return ((flags & SHIM_WRAP) == 0 ||
          (binding.call_real != nullptr && (kind & SHIM_FUNCTION_CHANGEABLE) != 0)) &&
         ((kind & SHIM_FUNCTION_INTERNAL) == 0 || (flags & SHIM_INTERNAL_CALLS) != 0);
}

// Each entry is a kind and its fields, and each of those ends in a NUL.
std::string HookUse::note(bool is_recording) const {
  std::string text;
  const auto add = [&text](std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      text.append(field) += '\0';
    }
  };
  for (const Hook& hook : hooks) {
    add({hook.has_matched ? "matched" : "idle", hook.plugin, hook.apis, hook.functions,
         std::to_string(hook.flags)});
  }
  for (const std::string& api : apis) {
    add({"api", api});
  }
  for (const std::string& program : programs) {
    add({"program", program});
  }
  for (const std::string& what : met) {
    add({"met", what});
  }
  for (const auto& [path, soname] : libraries) {
    add({"library", path, soname});
  }
  add({"records", is_recording ? "1" : "0"});
  return text;
}

Path HookUse::path_of_note(const Path& run_directory, const std::string& note) {
  return run_directory / format("{:x}{}", std::hash<std::string>()(note), kHookNoteExtension);
}

void HookUse::add_notes_of(const Path& run_directory) {
  std::set<std::string> names(programs.begin(), programs.end());
  for (const Path& path : list_directory(run_directory, kHookNoteExtension)) {
    std::ifstream file(std::filesystem::is_regular_file(path) ? path : Path());
    const auto next = [&file] {
      std::string field;
      std::getline(file, field, '\0');
      return field;
    };
    is_noted = true;
    for (std::string kind = next(); file; kind = next()) {
      const std::string first = next();
      if (kind == "matched" || kind == "idle") {
        const Hook hook{first, next(), next(),
                        static_cast<uint32_t>(std::strtoul(next().c_str(), nullptr, 10))};
        const auto known = std::ranges::find_if(hooks, [&hook](const Hook& each) {
          return std::tie(each.plugin, each.apis, each.functions, each.flags) ==
                 std::tie(hook.plugin, hook.apis, hook.functions, hook.flags);
        });
        (known != hooks.end() ? *known : hooks.emplace_back(hook)).has_matched |= kind == "matched";
      } else if (kind == "api" && !contains(apis, first)) {
        apis.push_back(first);
      } else if (kind == "met" && !contains(met, first)) {
        met.push_back(first);
      } else if (kind == "program") {
        names.insert(first);
      } else if (kind == "library") {
        libraries[first] = next();
      }
      records = records || (kind == "records" && first == "1");
    }
  }
  programs.assign(names.begin(), names.end());
}

}  // namespace shim
