// RecipeDumper: writes each Synapse recipe and OpenCL program once, and chosen OpenCL launches.
#include <fmt/format.h>
#include <unistd.h>

#include <shim/plugin.hpp>

#include "model/files.hpp"
#include "model/graph_observer.hpp"
#include "model/recipe_json.hpp"
#include "opencl/dumper.hpp"
#include "outcome.hpp"
#include "recipe_html.hpp"
#include "recipe_text.hpp"

namespace recipe_dumper {

class RecipeDumper {
 public:
  explicit RecipeDumper(shim::Host& host)
      : host_(host),
        format_(host.setting<std::string>("format")),
        folder_(std::filesystem::path(host.run_directory()) / "recipes"),
        chips_(host.setting<std::string>("arch"), host.setting<std::string>("chip_file")),
        graphs_(host, mutex_, chips_,
                [this](synRecipeHandle, const auto& recipe) { dump(*recipe); }),
        opencl_(host) {}

  void after_fork() {
    new (&mutex_) std::mutex();
    graphs_.restart_after_fork();
    opencl_.after_fork();
  }

  void finish() { opencl_.finish(); }

  void process(const shim::Run& run) const {
    if (run.info().occasion != SHIM_OCCASION_STORED) {
      tell_outcome(host_, opencl_.shortfalls());
    }
  }

 private:
  void dump(const gaudi::Recipe& recipe) const {
    const std::filesystem::path path =
        folder_ / fmt::format("{}_{}_{}.{}", gaudi::safe_file_name(recipe.graph.name), getpid(),
                              recipe.id, format_ == "text" ? "txt" : format_);
    if (format_ == "json") {
      gaudi::write_file(host_, path, gaudi::recipe_json(recipe, true));
    } else {
      gaudi::write_file(host_, path, format_ == "html" ? recipe_html(recipe) : recipe_text(recipe));
    }
  }

  const shim::Host& host_;
  std::string format_;
  std::filesystem::path folder_;
  gaudi::Chips chips_;
  std::mutex mutex_;
  gaudi::GraphObserver graphs_;
  opencl::Dumper opencl_;
};

}  // namespace recipe_dumper

SHIM_PLUGIN(recipe_dumper::RecipeDumper);
