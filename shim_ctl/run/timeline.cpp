#include "run/timeline.hpp"

#include <algorithm>

#include "console/output.hpp"
#include "formats/files/text_output.hpp"
#include "formats/timeline/sample_stretches.hpp"
#include "run/delivery.hpp"

namespace shim::ctl {
namespace {

uint64_t most_timeline_bytes(const RunFolder& folder, const Json& general) {
  constexpr uint64_t kAlwaysSmall = 4 << 20;
  constexpr uint64_t kTimesTheCaptures = 3;
  uint64_t capture_bytes = 0;
  for (const Path& path : folder.captures) {
    capture_bytes += File::open(path).size();
  }
  return std::min(std::max(kAlwaysSmall, kTimesTheCaptures * capture_bytes),
                  room_at(folder.directory, general));
}

bool try_to_write(RunReader& run, const Path& path, uint64_t most_bytes) {
  try {
    const Exported timeline = export_timeline(run, path, most_bytes);
    tell(format("Timeline: {} ({}open it at https://ui.perfetto.dev)\n",
                printable(short_path(path)),
                timeline.is_simulated ? "device times are simulated; " : ""));
    return true;
  } catch (const TooLarge&) {
    return false;
  }
}

}  // namespace

void store_timeline(RunReader& run, const Json& general) {
  constexpr uint64_t kLeastEventBytes = 75;
  const Path plain = run.folder().directory / "timeline.json";
  const Path compressed = plain.native() + ".gz";
  const auto limit = static_cast<uint64_t>(general["timeline.max_events"].integer());
  const uint64_t count = run.count_timed_events(limit);
  // The program may have asked for one of a part of the run.
  std::error_code ignored;
  std::filesystem::remove(plain, ignored);
  std::filesystem::remove(compressed, ignored);
  const uint64_t most_bytes = most_timeline_bytes(run.folder(), general);
  if (count == 0 || (count <= limit && ((count * kLeastEventBytes <= most_bytes &&
                                         try_to_write(run, plain, most_bytes)) ||
                                        try_to_write(run, compressed, most_bytes)))) {
    return;
  }
  tell(
      format("Timeline: not written, as it {}. To write it:\n"
             "          shim_ctl export {} --format json -o timeline.json.gz\n",
             count > limit ? format("has more than {} events", limit) : "would take too much space",
             shell_word(printable(short_path(run.folder().directory)))));
}

}  // namespace shim::ctl
