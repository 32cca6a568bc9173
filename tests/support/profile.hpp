// Profiling a program in a sandbox, and asking about the result.
#pragma once

#include <doctest/doctest.h>

#include <map>

#include "support/process.hpp"
#include "support/skip.hpp"

namespace shim::test {

struct Event {
  std::string type;
  std::string name;
  std::string track;
  uint32_t process;  // its index
  uint32_t pid;
  uint32_t parent_pid;
  uint32_t thread_id;
  uint32_t depth;
  bool is_unfinished;
  int64_t start_ns;
  int64_t duration_ns;
  int64_t self_ns;
  double value;
  Json attributes;
};

// By name, or all for an empty one.
std::vector<Event> read_events(const Path& input, const std::string& name = "");

class Profile : public Sandbox {
 public:
  // With the adapter of libsample.so and the Probe plugin at hand. The run goes into "out".
  Outcome profile(const Strings& flags, const Strings& program, const Strings& variables = {});

  // For a program that must succeed.
  Outcome succeed(const Strings& flags, const Strings& program, const Strings& variables = {});

  // All of these are about the newest run in "out".
  Json report() const;
  Json function(const std::string& name) const;
  int64_t calls(const std::string& name) const { return function(name)["calls"].integer(); }
  int64_t trust(const std::string& key) const { return report()["trust"][key].integer(); }
  std::string warnings() const { return join(report()["trust"]["warnings"].strings(), "\n"); }
  std::vector<Event> events(const std::string& name = "") const;
  Path run_directory() const;
  std::vector<Path> captures() const;

  // The calls of one function in each process, in the order in which these began to record.
  std::vector<int> calls_by_process(const std::string& name) const;
};

// Flags for a chain whose instances "A", "B" and so on are Probes with the given acts.
Strings chain_of_probes(const Strings& acts, const Strings& last = {"HostProfiler"});

// The lines that contain `part`.
Strings lines_with(const std::string& text, const std::string& part);

// Empty if the shared folder is absent, and the test then counts as skipped.
Path shared_file(const Path& relative);

// The tool that runs SQL on a trace. Empty, likewise, if it cannot run here.
Path perfetto_query(const Sandbox& sandbox);

}  // namespace shim::test

#define CHECK_WHETHER_HAS(text, part, expected)                                            \
  do {                                                                                     \
    const std::string& whole_text = std::string(text);                                     \
    CHECK_MESSAGE((whole_text.find(part) != std::string::npos) == (expected), whole_text); \
  } while (false)
#define CHECK_HAS(text, part) CHECK_WHETHER_HAS(text, part, true)
#define CHECK_LACKS(text, part) CHECK_WHETHER_HAS(text, part, false)

template <>
struct doctest::StringMaker<shim::Json> {
  static String convert(const shim::Json& value) { return to_json(value).c_str(); }
};

template <class Item>
struct doctest::StringMaker<std::vector<Item>> {
  static String convert(const std::vector<Item>& items) {
    return to_json(shim::Json::Array(items.begin(), items.end())).c_str();
  }
};
