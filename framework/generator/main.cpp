// shim_generate OVERLAY DIR [--variant=VARIANT] [COMPILER FLAG...]
//
// Writes DIR/shim_NAME.c, DIR/include/shim/api/NAME.h, and DIR/NAME.wrapped.json, which lists what
// is wrapped and what is not. It is a program of its own so that shim_ctl need not load libclang.
#include <cstdio>

#include "base/environment.hpp"
#include "config/overlay_base.hpp"
#include "generator/model.hpp"

namespace shim::generator {
namespace {

Json summary_of(const Model& model) {
  Json summary = Json::Object{
      {"wrapped", Json::Array()}, {"unwrapped", Json::Array()}, {"aliases", Json::Object()}};
  for (const Function& function : model.functions) {
    summary.member("wrapped").append(function.symbol);
    if (!function.alias_of.empty() && !model.cxx_typedefs) {
      summary.member("aliases").member(function.symbol) = function.alias_of;
    }
  }
  for (const Unwrapped& function : model.unwrapped) {
    summary.member("unwrapped")
        .append(Json::Object{{"name", function.name}, {"reason", function.reason}});
  }
  for (const auto& [symbol, header] : model.headers) {
    summary.member("header_of")
        .edit_members()
        .push_back({symbol, header.empty() ? Json() : Json(header)});
  }
  return summary;
}

void generate(const Path& overlay_file, const Path& directory, Strings flags) {
  // This program lies a folder deeper than the others.
  const Json written =
      complete_overlay(read_json(overlay_file), overlay_file, install_prefix().parent_path());
  std::string variant;
  if (constexpr std::string_view kFlag = "--variant=";
      !flags.empty() && flags[0].starts_with(kFlag)) {
    variant = flags[0].substr(kFlag.size());
    flags.erase(flags.begin());
  }
  const Json overlay = choose_variant(written, variant);
  flags.push_back("-I" + std::filesystem::absolute(overlay_file).parent_path().string());
  Model model = read_headers(overlay, flags);
  apply_overlay(overlay, model);
  if (model.functions.empty()) {
    Strings reasons;
    for (const Unwrapped& function : model.unwrapped) {
      reasons.push_back(format("\n  {}: {}", function.name, function.reason));
    }
    throw Error(
        "there is no function to wrap in {}{}", join(overlay["files"].strings(), ", "),
        reasons.empty() ? "; --files adds the headers that it includes" : join(reasons, ""));
  }
  const std::string name = stem_of(overlay);
  make_directories(directory / "include/shim/api");
  replace_file(directory / "include/shim/api" / (name + ".h"), emit_header(overlay, model));
  replace_file(directory / format("shim_{}.c", name), emit_adapter(overlay, model));
  if (overlay.has("companion")) {
    replace_file(directory / "shim_companion.h", emit_companion_header(overlay, model));
  }
  replace_file(directory / (name + ".wrapped.json"), to_pretty_json(summary_of(model)));
}

}  // namespace
}  // namespace shim::generator

int main(int count, char** arguments) {
  try {
    if (count < 3) {
      throw shim::Error("usage: shim_generate OVERLAY DIR [--variant=VARIANT] [COMPILER FLAG...]");
    }
    shim::generator::generate(arguments[1], arguments[2], {arguments + 3, arguments + count});
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "shim: %s\n", error.what()));
    return 1;
  }
}
