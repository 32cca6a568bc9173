// shim_replay REQUEST RESULT_FILE: what `shim_ctl replay` runs for each launch. Both are JSON.
#include <unistd.h>

#include <cstdio>

#include "launch.hpp"

int main(int count, char** arguments) {
  using namespace shim;
  if (count != 3) {
    (void)std::fputs("This is a part of `shim_ctl replay`; run that.\n", stderr);
    return 2;
  }
  dup2(STDERR_FILENO, STDOUT_FILENO);  // a kernel's printf must not spoil --json
  Json result;
  try {
    result = replay::replay_launch(parse_raw_json(arguments[1], "the request"));
  } catch (const std::exception& error) {
    result = Json::Object{{"error", error.what()}};
  }
  try {
    File::create(arguments[2]).write(to_json(result));
  } catch (const Error& error) {
    (void)std::fprintf(stderr, "shim: %s\n", error.what());
    return 1;
  }
  return 0;
}
