// The flags and help of "top", which becomes the program in viewer/.
#include "top/options.hpp"

#include <unistd.h>

#include <cstring>

#include "base/environment.hpp"
#include "command_line/amount_flags.hpp"
#include "live/live_run.hpp"

namespace shim::ctl {
namespace {

constexpr const char* kTopHelp =
    R"(On a terminal, h lists the keys and q quits. Elsewhere, or with --frames or --json, it prints
frames as text. It only reads, and shows the processes of this host.

Examples:
  shim_ctl run -- ./server &
  shim_ctl top
  shim_ctl top 4711 --rank 3 --sort bytes
  shim_ctl top --json --frames 0 --interval 10s >>rates.jsonl)";

struct TopOptions {
  std::string target;
  std::string interval = "1s";
  std::string max_read = "256M";
  std::string sort = "time";
  int64_t frames = -1;  // like the next three: not given
  int64_t rows = -1;
  int64_t pid = -1;
  int64_t rank = -1;
  bool json = false;
  int64_t interval_ns = 0;
  int64_t bytes_per_s = 0;
};

int become_viewer(const TopOptions& options) {
  const Path viewer = install_prefix() / "libexec/shim/shim_top";
  if (!is_present(viewer)) {
    throw Error("this build has no live view, which needs ncursesw to be built");
  }
  const std::string request = to_raw_json(Json::Object{{"folder", find_live_run(options.target)},
                                                       {"interval_ns", options.interval_ns},
                                                       {"bytes_per_s", options.bytes_per_s},
                                                       {"sort", options.sort},
                                                       {"frames", options.frames},
                                                       {"rows", options.rows},
                                                       {"pid", options.pid},
                                                       {"rank", options.rank},
                                                       {"json", options.json}});
  execl(viewer.c_str(), viewer.c_str(), request.c_str(), nullptr);
  throw Error("cannot run {}: {}", viewer.string(), std::strerror(errno));
}

}  // namespace

void add_top_command(CommandLine& line) {
  auto& options = line.make_options<TopOptions>();
  CLI::App& command =
      line.add_query("top", "Watch a run that is going on", kTopHelp, become_viewer, options);
  add_live_run(command, options.target);
  const auto add_number = [&command](const char* name, int64_t& number, const char* help) {
    return command.add_option(name, number, help)
        ->type_name("N")
        ->check(CLI::Range(0, INT32_MAX).description(""));
  };
  command.add_option("--interval", options.interval, "The time of each frame (default: 1s)")
      ->type_name("TIME");
  add_number("-n,--frames", options.frames,
             "Print this many frames; 0 goes on to the run's end (default: 1)");
  add_number("--rows", options.rows,
             "The most rows of each table; 0 for all (default: 20 when text is printed)");
  add_number("--pid", options.pid, "Only this process")
      ->excludes(add_number("--rank", options.rank, "Only this rank"));
  command.add_option("--sort", options.sort, "By time (the default), calls, mean, bytes or errors")
      ->type_name("COLUMN")
      ->check(CLI::IsMember({"time", "calls", "mean", "bytes", "errors"}).description(""));
  command
      .add_option("--max-read", options.max_read,
                  "Read at most this much of the events each second (default: 256M)")
      ->type_name("SIZE");
  line.after_parsing(command, [&options] {
    options.interval_ns = parse_time("--interval", options.interval);
    options.bytes_per_s = parse_size("--max-read", options.max_read);
    if (options.interval_ns < 10'000'000) {
      throw Error("--interval: the shortest is 10ms");
    }
  });
}

}  // namespace shim::ctl
