// Calls whose file and bytes are in their one word, whether the host or a hook writes it.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

std::string number_of_file(const Event& event) {
  return Path(event.attributes["file"].string()).filename().string().substr(1);
}

}  // namespace

TEST_CASE_FIXTURE(Profile, "each call has its own file, bytes and error, in any mix") {
  int seed = 0;
  for (const Strings& flags :
       {Strings{}, Strings{"--keep-last", "16M"}, Strings{"--set", "HostProfiler.call_sites=2"}}) {
    const Strings done =
        split(succeed(flags, {fixture("scribbler"), "mix", std::to_string(++seed)}).out, '\n');
    std::vector<Event> recorded = events("pwrite");
    std::ranges::stable_sort(recorded, {}, &Event::process);
    REQUIRE(recorded.size() == 20'000);
    for (size_t index = 0; index < recorded.size(); ++index) {
      const Json& attributes = recorded[index].attributes;
      const bool has_failed = attributes["error"].string() == "EBADF";
      REQUIRE(attributes.has("bytes"));
      REQUIRE(format("{} {}", number_of_file(recorded[index]),
                     attributes["bytes"].integer() - (has_failed ? 1 : 0)) == done.at(index));
    }
  }
}

TEST_CASE_FIXTURE(Profile,
                  "a call with a file and bytes takes a word, and shows the file if it hangs") {
  constexpr int64_t kCalls = 200'000;
  profile({"--set", "GeneralSettings.timeline.max_events=0"},
          {fixture("scribbler"), "hang", std::to_string(kCalls / 2)});
  CHECK(std::filesystem::file_size(captures().at(0)) < 12 * kCalls);
  CHECK(function("write")["bytes"].integer() == 7 * kCalls / 2);
  const Event hung = events("read").back();
  CHECK(hung.is_unfinished);
  CHECK(hung.attributes["file"].string().ends_with("/fifo"));
  CHECK(!hung.attributes.has("bytes"));
}

TEST_CASE_FIXTURE(Profile, "a handler that jumps out of calls gives none another's file") {
  succeed({"--set", "GeneralSettings.timeline.max_events=0"},
          {fixture("scribbler"), "jump", "500"});
  int finished = 0;
  for (const Event& event : events("fwrite_unlocked")) {
    REQUIRE(event.depth == 0);
    if (!event.is_unfinished) {
      REQUIRE(number_of_file(event) == std::to_string(10 * event.attributes["bytes"].integer()));
      ++finished;
    }
  }
  CHECK(finished > 500);
  CHECK(warnings().find("damaged") == std::string::npos);
}

}  // namespace shim::test
