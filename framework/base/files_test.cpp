#include "base/files.hpp"

#include <doctest/doctest.h>

#include <shim/support/scratch.hpp>

namespace shim {

// Ranks on two hosts, or in two containers, may share a folder and a process id.
TEST_CASE("two writers of one file with the same process id both succeed") {
  const ScratchFolder folder;
  const Path path = folder.path() / "run.json";
  write_whole_file(path, [&path](const File& first) {
    write_whole_file(path, [](const File& second) { second.write("the second"); });
    first.write("first");
  });
  CHECK(File::open(path).read_all(SIZE_MAX) == "first");
  CHECK(list_directory(folder.path(), "").size() == 1);
}

}  // namespace shim
