// Real processes in scratch folders, for the tests and the benchmark.
#pragma once

#include <shim/support/scratch.hpp>

#include "base/json.hpp"

namespace shim::test {

struct Outcome {
  int wait_status = 0;
  std::string out;
  std::string err;

  // -1 if it did not exit, and 0 if it was not killed.
  int exit_code() const;
  int signal() const;

  Json json() const { return parse_json(out, "standard output"); }
};

// A file in the build tree, and one in the source tree.
Path built(const Path& relative);
Path source(const Path& relative);

// A program, library or plugin from tests/fixtures.
std::string fixture(const std::string& name);

// Open MPI's launcher, for ranks on this host that talk through shared memory. It works as root.
Strings local_openmpi();

std::string read_text(const Path& path);
Strings operator+(Strings left, const Strings& right);

// A folder that serves as working directory and home, and is removed afterwards.
class Sandbox {
 public:
  Path operator/(const Path& relative) const { return folder_.path() / relative; }
  // Where Shim keeps runs while they are recorded, which lies outside it.
  Path state() const { return state_.path() / "shim"; }

  std::string write(const Path& relative, std::string_view content) const;

  // `variables` are "NAME=value". Shim's own are not inherited. A command that hangs is killed.
  Outcome run(const Strings& command, const Strings& variables = {}) const;

  // With the built shim_ctl first on PATH.
  Outcome shell(const std::string& script, const Strings& variables = {}) const;
  Outcome ctl(const Strings& arguments, const Strings& variables = {}) const;

 private:
  ScratchFolder folder_;
  ScratchFolder state_;
};

}  // namespace shim::test
