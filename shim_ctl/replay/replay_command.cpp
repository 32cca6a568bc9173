// replay: finds the launches, has shim_replay run each, and prints what came of it.
#include <sys/wait.h>

#include <algorithm>
#include <shim/support/scratch.hpp>
#include <shim/support/units.hpp>

#include "base/environment.hpp"
#include "capture/reader/run_folder.hpp"
#include "console/child.hpp"
#include "console/output.hpp"
#include "replay/commands.hpp"
#include "run/delivery.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kManifest = "launch.json";

// In the order of their kernels and numbers.
std::vector<Path> find_launches(const Path& input) {
  if (!is_present(input)) {
    throw Error("{}: there is no such folder", input.string());
  }
  if (!std::filesystem::is_directory(input)) {
    if (input.filename() != kManifest) {
      throw Error("{}: expected the folder of a launch or of a run", input.string());
    }
    return {input.has_parent_path() ? input.parent_path() : "."};
  }
  if (is_present(input / kManifest) || is_present(input / "program")) {
    return {input};
  }
  const auto holds_launch = [](const Path& folder) { return is_present(folder / kManifest); };
  const Path folder =
      std::ranges::any_of(list_directory(input, ""), holds_launch)
          ? input
          : Path(short_path(RunFolder::locate(collect(input)).directory)) / "launches";
  std::vector<Path> launches = list_directory(folder, "");
  std::erase_if(launches, [](const Path& path) {
    return path.filename().string().starts_with('.') || !std::filesystem::is_directory(path);
  });
  if (launches.empty()) {
    throw Error(
        "{}: no launch was dumped in this run; choose some with\n"
        "  shim_ctl run -p RecipeDumper --set 'RecipeDumper.kernels=GLOB' -- PROGRAM",
        folder.parent_path().string());
  }
  std::ranges::sort(launches, [](const Path& left, const Path& right) {
    return strverscmp(left.c_str(), right.c_str()) < 0;
  });
  return launches;
}

std::string sizes(const Json& list) {
  Strings texts;
  for (const Json& size : list.items()) {
    texts.push_back(std::to_string(size.integer()));
  }
  return texts.empty() ? "-" : join(texts, "x");
}

int list_launches(const std::vector<Path>& launches, bool as_json) {
  Json::Array all;
  std::vector<Strings> rows{{"kernel", "launch", "global", "local", "bytes", "folder"}};
  for (const Path& folder : launches) {
    const Json launch = read_json(folder / kManifest);
    uint64_t bytes = 0;
    for (const Json& memory : launch["memories"].items()) {
      bytes += memory["bytes"].integer();
    }
    Json& item = all.emplace_back(Json::Object{{"launch", folder}, {"bytes", bytes}});
    for (const char* key : {"kernel", "invocation", "global_size", "local_size"}) {
      item.member(key) = launch[key];
    }
    rows.push_back({launch["kernel"].string(), std::to_string(launch["invocation"].integer()),
                    sizes(launch["global_size"]), sizes(launch["local_size"]),
                    std::to_string(bytes), folder});
  }
  if (as_json) {
    print_json(Json::Object{{"launches", all}});
  } else {
    print_table(rows);
  }
  return 0;
}

Json replay_apart(const Path& launch, const ReplayOptions& flags) {
  const Path helper = install_prefix() / "libexec/shim/shim_replay";
  if (!is_present(helper)) {
    throw Error("replay needs {}, which is built only where the OpenCL headers are",
                helper.string());
  }
  const Json request = Json::Object{{"launch", launch},
                                    {"platform", flags.platform},
                                    {"device", flags.device},
                                    {"type", flags.type},
                                    {"tolerance", flags.tolerance},
                                    {"abs_tolerance", flags.abs_tolerance},
                                    {"repeat", flags.repeat},
                                    {"binary", flags.binary}};
  const ScratchFolder scratch;
  const Path answer = scratch.path() / "result.json";
  Child child({helper, to_raw_json(request), answer});
  if (child.start_error() != 0) {
    throw Error("cannot run {}: {}", helper.string(), std::strerror(child.start_error()));
  }
  const int status = child.wait();
  if (const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
    std::filesystem::remove_all(scratch.path());
    end_like(status);
  }
  Json result = status == 0 ? read_json(answer) : Json();
  if (status != 0) {
    result.member("error") = format("{}: the replay {}", launch.string(), describe_ending(status));
  }
  result.edit_members().insert(result.edit_members().begin(), {"launch", launch});
  result.member("matches") = result["matches"].boolean();
  return result;
}

std::string verdict(const Json& output) {
  const std::string largest =
      output.has("largest_difference")
          ? format("; largest difference {:.3g}", output["largest_difference"].number())
          : "";
  if (const Json& first = output["first"]; !first.is_null()) {
    return format("{} DIFFER, first [{}]: dumped {}, now {}{}", output["differing"].integer(),
                  first["index"].integer(), first["expected"].string(), first["actual"].string(),
                  largest);
  }
  if (output.has("within_tolerance")) {
    return format("matches, {} within the tolerance{}", output["within_tolerance"].integer(),
                  largest);
  }
  return output["written"].boolean() ? "matches" : "unchanged";
}

// Compilers' logs have several lines, and quote the source.
std::string printable_lines(const std::string& text, const char* between) {
  Strings lines = split(text, '\n');
  std::ranges::transform(lines, lines.begin(), printable);
  return join(lines, between);
}

void print_result(const Json& result) {
  if (result.has("error")) {
    tell(format("shim: {}\n", printable_lines(result["error"].string(), "\n  ")));
    return;
  }
  const int64_t runs = result["runs"].integer();
  const std::string outcome =
      result["matches"].boolean() ? "matches"
      : runs == 1                 ? "DIFFERS"
                  : format("DIFFERS in {} of {} runs", result["differing_runs"].integer(), runs);
  print(format("{}: {}\n  {}, launch {}, built from {} for {}\n",
               printable(result["launch"].string()), outcome, printable(result["kernel"].string()),
               result["invocation"].integer(), result["built_from"].string(),
               printable(result["device"].string())));
  const auto time = [&result](const char* key) { return show_duration(result[key].integer()); };
  print(runs == 1 ? format("  time: {}\n", time("min_ns"))
                  : format("  time: min {}, median {}, max {} over {} runs\n", time("min_ns"),
                           time("median_ns"), time("max_ns"), runs));
  std::vector<Strings> rows;
  for (const Json& output : result["outputs"].items()) {
    rows.push_back({format("argument {}", output["argument"].integer()), output["name"].string(),
                    format("{}[{}]", output["type"].string(), output["elements"].integer()),
                    verdict(output)});
  }
  rows.empty() ? print("  it has no buffer or image to compare\n") : print_table(rows, "  ");
  for (const std::string& note : result["notes"].strings()) {
    print(format("  note: {}\n", printable_lines(note, "\n    ")));
  }
}

}  // namespace

int replay(const ReplayOptions& options) {
  const std::vector<Path> launches = find_launches(options.input);
  if (options.list) {
    return list_launches(launches, options.json);
  }
  Json::Array results;
  size_t matching = 0;
  for (const Path& launch : launches) {
    const Json& result = results.emplace_back(replay_apart(launch, options));
    matching += result["matches"].boolean() ? 1 : 0;
    if (!options.json) {
      print_result(result);
    }
  }
  if (options.json) {
    print_json(Json::Object{{"matches", matching == launches.size()}, {"launches", results}});
  } else if (launches.size() > 1) {
    print(format("{} of {} launches match\n", matching, launches.size()));
  }
  return matching == launches.size() ? 0 : kBadInput;
}

}  // namespace shim::ctl
