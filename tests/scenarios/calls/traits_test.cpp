// What an overlay says of a user's library gives the sections that the shipped adapters get.
#include <dlfcn.h>
#include <shim/source.h>
#include <shim/traits.h>

#include <algorithm>
#include <span>

#include "capture/reader/undeclared_traits.hpp"
#include "support/scripted_calls.hpp"

namespace shim::test {
namespace {

struct UsersLibrary : Profile {
  Outcome try_overlay(const std::string& rules) const {
    write("rules.json", "{\"rules\": [" + rules + "]}");
    return ctl({"wrap", "kit.h", "--name", "kit", "--library", "libkit.so", "--overlay",
                "rules.json", "-o", "made"});
  }

  void build(const std::string& header, const std::string& library, const std::string& program,
             const std::string& rules) const {
    const std::string start =
        "#include <fcntl.h>\n#include <pthread.h>\n#include <stdio.h>\n#include <sys/syscall.h>\n"
        "#include <sys/wait.h>\n#include <unistd.h>\n#include \"kit.h\"\n";
    write("kit.h", header);
    write("kit.c", start + library);
    write("main.c", start + program);
    const Outcome compiled =
        shell("cc -shared -fPIC kit.c -o libkit.so && cc main.c -L. -lkit -Wl,-rpath,$PWD");
    REQUIRE_MESSAGE(compiled.exit_code() == 0, compiled.err);
    const Outcome wrapped = try_overlay(rules);
    REQUIRE_MESSAGE(wrapped.exit_code() == 0, wrapped.err);
    CHECK(wrapped.err == "");
  }

  Json record(const Strings& flags = {}, const Strings& program = {"./a.out"}) {
    succeed(flags + Strings{"--adapter", "made/libshim_kit.so"}, program);
    return report();
  }

  Json report_of_export(const std::string& format, const Strings& flags = {}) const {
    const std::string file = "copy." + format;
    REQUIRE(ctl(Strings{"export", "out", "--format", format, "-o", file} + flags).exit_code() == 0);
    return ctl({"report", file, "--json"}).json();
  }

  static Strings sorted_rows(const Json& list, const Strings& keys) {
    Strings rows = rows_of(list, keys);
    std::ranges::sort(rows);
    return rows;
  }
};

constexpr const char* kFilesHeader = R"(
  long kit_put(int fd, const char* data, long size);
  long kit_load(const char* file, char* data, long size);
  long kit_thread_name(const char* file);)";

constexpr const char* kFilesLibrary = R"(
  long kit_put(int fd, const char* data, long size) { return write(fd, data, size); }
  long kit_load(const char* file, char* data, long size) {
    long fd = syscall(SYS_openat, AT_FDCWD, file, O_RDONLY), got = syscall(SYS_read, fd, data, size);
    syscall(SYS_close, fd);
    return got;
  }
  long kit_thread_name(const char* file) { return 0; })";

constexpr const char* kFilesProgram = R"(int main(void) {
  char data[100] = {0};
  int fd = creat("log", 0600);
  for (int i = 0; i < 30000; ++i) kit_put(fd, data, 7);
  for (int i = 0; i < 10000; ++i) kit_load("log", data, 100);
  return kit_thread_name("names");
})";

}  // namespace

TEST_CASE_FIXTURE(UsersLibrary, "an overlay makes ranges") {
  build("void kit_push(const char* label); int kit_pop(void); void kit_each(void (*work)(void));",
        R"(void kit_push(const char* label) { if (label && *label == 's') kit_push("its own"); }
           int kit_pop(void) { return 0; }
           void kit_each(void (*work)(void)) { work(); })",
        R"(static void save(void) { fsync(-1); }
           int main(int count, char** words) {
             kit_pop();
             for (int step = 0; step < 5; ++step) {
               kit_push("step");
               kit_push(step < 2 ? "warm <up>" : 0);
               close(-1);
               kit_pop();
               kit_each(save);
               kit_pop();
             }
             for (int depth = 0; count > 1 && depth < 600; ++depth) {
               depth < 300 ? kit_push("deep") : (void)kit_pop();
             }
           })",
        R"({"functions": ["kit_push"], "begins_range": "label"},
           {"functions": ["kit_pop"], "ends_range": true},
           {"functions": ["kit_each"], "traits": ["range"]})");
  const Strings expected{"(unnamed) 3", "kit_each 5", "step 5", "warm <up> 2"};
  const Json whole = record();
  CHECK(sorted_rows(whole["ranges"], {"name", "calls"}) == expected);
  CHECK(whole["trust"]["unfinished"].integer() == 0);
  CHECK(events("fsync").at(0).depth == 2);
  CHECK(sorted_rows(report_of_export("json")["ranges"], {"name", "calls"}) == expected);
  CHECK(sorted_rows(report_of_export("hltv", {"--from", "1ns"})["ranges"], {"name", "calls"}) ==
        expected);

  record({}, {"./a.out", "deep"});
  CHECK(calls("deep") == 256);
  CHECK_HAS(warnings(), "more than 256 deep");
}

TEST_CASE_FIXTURE(UsersLibrary, "an overlay makes file I/O, by descriptor and by path") {
  build(kFilesHeader, kFilesLibrary, kFilesProgram, R"(
    {"functions": ["kit_put"], "traits": ["writes"], "descriptor": "fd"},
    {"functions": ["kit_load"], "traits": ["reads"]},
    {"with_param": "file", "path": "file"},
    {"with_param": "size", "numbers": {"bytes": "result"}})");
  const Strings keys{"file", "direction", "calls", "bytes"};
  const std::string written = (*this / "log").string() + " write 30000 210000";

  const Json alone = record({"--api", "kit"});
  const Strings rows{written, "log read 10000 1000000", "names other 1 0"};
  CHECK(sorted_rows(alone["io"]["files"], keys) == rows);
  CHECK(sorted_rows(alone["advice"], {"id"}) == Strings{"tiny-reads", "tiny-writes"});
  CHECK(sorted_rows(report_of_export("json")["io"]["files"], keys) == rows);

  // posix now sees the same writes again.
  const Json both = record();
  CHECK(calls("write") == 30000);
  CHECK(contains(rows_of(both["io"]["files"], keys), written));
  CHECK_HAS(to_json(both["advice"]), "30,000 calls of kit_put");
}

TEST_CASE_FIXTURE(UsersLibrary, "a buffering library's bytes are those that reach the file") {
  build(
      "long kit_next(int fd, char* data, long size);",
      R"(long kit_next(int fd, char* data, long size) { return size ? read(fd, data, size) : 0; })",
      R"(int main(void) {
          char data[100];
          int fd = open("kit.c", O_RDONLY);
          for (int i = 0; i < 10; ++i) kit_next(fd, data, i == 0 ? 100 : 0);
        })",
      R"({"functions": ["kit_next"], "traits": ["reads_buffered"], "descriptor": "fd",
            "numbers": {"bytes": "3"}})");
  CHECK(contains(rows_of(record()["io"]["directions"], {"direction", "bytes"}), "read 100"));
}

TEST_CASE_FIXTURE(UsersLibrary, "an overlay with no traits goes by names, as in release 1") {
  build(kFilesHeader, kFilesLibrary, kFilesProgram,
        R"({"functions": ["kit_thread_name"], "kind": "io", "texts": {"path": "file"}})");
  CHECK(rows_of(record({"--api", "kit"})["io"]["files"], {"file", "direction"}) ==
        Strings{"names read"});
}

TEST_CASE_FIXTURE(UsersLibrary, "an overlay makes ranks and messages, and a straggler is found") {
  build(R"(void kit_wire(void); void kit_join(int rank); int kit_size(void); void kit_leave(void);
           long kit_give(int to, int tag, const char* data, long size);
           long kit_take(int from, int tag, char* data, long size);
           void kit_meet(void);)",
        R"(static int pipes[3][3][2], me;
           void kit_wire(void) { for (int i = 0; i < 9; ++i) pipe(pipes[i / 3][i % 3]); }
           void kit_join(int rank) { me = rank; }
           int kit_size(void) { return 3; }
           void kit_leave(void) {}
           long kit_give(int to, int tag, const char* data, long size) {
             return tag < 0 ? -1 : write(pipes[me][to][1], data, size);
           }
           long kit_take(int from, int tag, char* data, long size) {
             return read(pipes[from][me][0], data, size);
           }
           void kit_meet(void) {
             char mark = 0;
             for (int to = 0; to < 3; ++to) write(pipes[me][to][1], &mark, 1);
             for (int from = 0; from < 3; ++from) read(pipes[from][me][0], &mark, 1);
           })",
        R"(static void work(int rank) {
             char data[100] = {0};
             kit_join(rank);
             kit_give(0, -1, data, 1);
             for (int tag = 0; tag < 1000; ++tag) kit_give((rank + 1) % 3, tag, data, 1);
             for (int tag = 0; tag < 1000; ++tag) kit_take((rank + 2) % 3, tag, data, 1);
             for (int step = 0; step < 4; ++step) {
               if (rank == 1) usleep(100000);
               kit_give((rank + 1) % 3, 7, data, 100);
               kit_take((rank + 2) % 3, 7, data, 100);
               kit_meet();
             }
             kit_leave();
           }
           int main(void) {
             kit_wire();
             for (int rank = 0; rank < 3; ++rank) if (fork() == 0) return work(rank), 0;
             while (wait(0) > 0) {}
           })",
        R"json({"functions": ["kit_join"], "traits": ["starts_job"], "rank": "rank",
            "ranks": "SHIM_REAL(kit_size)()"},
           {"functions": ["kit_leave"], "traits": ["ends_job"]},
           {"functions": ["kit_give"], "error": "result < 0",
            "sends": {"peer": "to", "tag": "tag", "bytes": "result"}},
           {"functions": ["kit_take"], "receives": {"peer": "from", "tag": "tag", "bytes": "result"}},
           {"functions": ["kit_meet"], "collective": {"pattern": "all_to_all"}})json");
  // A second reader of the messages must not count them again.
  const Json whole = record({"-t", "log", "--set", "CallLogger.functions=kit_give"});
  const Json& job = whole["mpi"]["jobs"].items().at(0);
  CHECK(rows_of(whole["mpi"]["jobs"], {"rank_count", "matched_messages", "unmatched_sends",
                                       "unmatched_receives", "complete_collectives"}) ==
        Strings{"3 3012 0 0 4"});
  CHECK(sorted_rows(job["pairs"], {"from", "to", "messages", "bytes"}) ==
        Strings{"0 1 1004 1400", "1 2 1004 1400", "2 0 1004 1400"});
  CHECK(job["straggler"]["rank"] == Json(1));
  CHECK(job["straggler"]["lost_ns"].integer() > 400'000'000);
  CHECK(whole["mpi"]["warnings"].strings() == Strings{"MPI: failed: 3 calls of kit_give"});
  CHECK(contains(rows_of(whole["advice"], {"id"}), "load-imbalance"));
}

TEST_CASE_FIXTURE(UsersLibrary, "an overlay makes waits for a lock") {
  build("void kit_hold(void); void kit_let_go(void);",
        R"(static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
           void kit_hold(void) { pthread_mutex_lock(&mutex); }
           void kit_let_go(void) { pthread_mutex_unlock(&mutex); })",
        R"(static void* other(void* unused) { kit_hold(); return 0; }
           int main(void) {
             pthread_t thread;
             kit_hold();
             pthread_create(&thread, 0, other, 0);
             usleep(200000);
             kit_let_go();
             pthread_join(thread, 0);
           })",
        R"({"functions": ["kit_hold"], "traits": ["waits_for_lock"]})");
  const Json whole = record({"--api", "kit"});
  CHECK(rows_of(whole["locks"], {"call", "is_lock"}) == Strings{"kit_hold true"});
}

TEST_CASE_FIXTURE(UsersLibrary, "a wrong trait is refused, with its place in the user's overlay") {
  write("kit.h", "int kit_put(int fd);");
  const auto refusal = [this](const std::string& rule) {
    const Outcome outcome = try_overlay("\n{},\n" + rule);
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, "rules.json:3: error: rules[1].");
    return outcome.err;
  };
  CHECK_HAS(refusal(R"({"traits": ["waits_for_devise"]})"), "did you mean 'waits_for_device'");
  CHECK_HAS(refusal(R"({"traits": ["reads", "writes"]})"), "only one of reads, writes");
  CHECK_HAS(refusal(R"({"sends": {"peer": "fd", "bytes": "1"}})"), "needs a rule with 'rank'");
  CHECK_HAS(refusal(R"({"begins_range": "0"})"), "needs a rule with 'ends_range'");
  CHECK_HAS(refusal(R"({"rank": "0", "ranks": "1", "collective": {"pattern": "to_root"}})"),
            "'root' goes with");
}

TEST_CASE("the shipped adapters declare what is supplied for their stored runs") {
  size_t checked = 0;
  for (const Path& file : list_directory(built("lib/shim/adapters"), ".so")) {
    // These came after traits did, and so have no stored runs without them.
    if (contains(Strings{"libshim_clocks", "libshim_exec", "libshim_hip", "libshim_level_zero",
                         "libshim_openacc", "libshim_paths", "libshim_roctx"},
                 file.stem().string())) {
      continue;
    }
    void* library = dlopen(file.c_str(), RTLD_NOW);
    REQUIRE_MESSAGE(library != nullptr, dlerror());
    const auto* entry = static_cast<const shim_adapter*>(dlsym(library, "shim_adapter_entry"));
    Strings differing;
    for (const shim_binding& binding : std::span(entry->bindings, entry->binding_count)) {
      const shim_function& function = *binding.function;
      // No function of the last two kinds was recorded before traits were.
      constexpr uint64_t kLater =
          SHIM_TRAIT_DECLARED | SHIM_TRAIT_WAITS_FOR_FILES | SHIM_TRAIT_UNACCOUNTED;
      // Stored runs do not name the files of a job, and so are read as they were.
      if ((function.traits & SHIM_TRAIT_JOB_FILE) == 0 &&
          (function.traits & ~kLater) != undeclared_traits(function.api, function.name,
                                                           static_cast<uint16_t>(function.kind))) {
        differing.emplace_back(function.name);
      }
      ++checked;
    }
    CHECK(differing == Strings{});
  }
  CHECK(checked > 200);
}

TEST_CASE("a function of ABI 1.0 has no traits") {
  shim_function function{};
  function.traits = SHIM_TRAIT_RANGE;
  function.size = offsetof(shim_function, traits);
  CHECK(shim_traits_of(&function) == 0);
  function.size = sizeof function;
  CHECK(shim_traits_of(&function) == SHIM_TRAIT_RANGE);
}

}  // namespace shim::test
