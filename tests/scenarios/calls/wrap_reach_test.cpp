// How far shim_ctl wrap reaches: the library's functions in rules, variants, and what is left out.
#include <algorithm>

#include "support/profile.hpp"

namespace shim::test {
namespace {

struct WrapReach : Profile {
  Outcome wrap(const std::string& header, const std::string& library,
               const Strings& words = {}) const {
    return ctl(Strings{"wrap", header, "--name", "mine", "--library", library, "-o", "a"} + words);
  }

  Json summary(const std::string& header, const std::string& library,
               const Strings& words = {}) const {
    const Outcome outcome = wrap(header, library, words + Strings{"--json"});
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    return outcome.json();
  }

  void build(const std::string& flags) const {
    const Outcome outcome = shell("cc -O2 -U_FORTIFY_SOURCE main.c " + flags);
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  }

  int64_t traced(const std::string& function, const Strings& program) const {
    run(Strings{"ltrace", "-o", "ltrace.txt", "-e", function} + program);
    return std::ssize(lines_with(read_text(*this / "ltrace.txt"), "->" + function + "("));
  }

  const Strings only_mine{"--adapter", "a/libshim_mine.so", "--api", "mine"};
};

}  // namespace

TEST_CASE_FIXTURE(WrapReach, "wrap blames the user's overlay for an unknown key") {
  write("my.json", "{\n\"rules\": [\n\n{\"functions\": [\"crc32\"], \"numbrs\": {}}]}");
  const Outcome outcome = wrap("zlib.h", "libz.so.1", {"--overlay", "my.json"});
  CHECK(outcome.exit_code() == 1);
  CHECK_HAS(outcome.err, "my.json:4");
  CHECK_HAS(outcome.err, "numbrs");
}

TEST_CASE_FIXTURE(WrapReach, "a fact calls the wrapped library, unseen") {
  write("my.json", R"json({"rules": [{"functions": ["sqlite3_step"],
    "texts": {"sql": "sqlite3_sql(arg1)"},
    "numbers": {"columns": "SHIM_REAL(sqlite3_column_count)(arg1)",
                "absent": "7 + sqlite3_win32_set_directory8(0, 0)"}}]})json");
  const Strings program{"sqlite3", ":memory:", "select 6, 7"};
  Strings words{"--overlay", "my.json"};
  int64_t sql_calls = 0;
  SUBCASE("whose function is wrapped") { sql_calls = traced("sqlite3_sql", program); }
  SUBCASE("whose function is not") { words = words + Strings{"--functions", "sqlite3_step"}; }
  summary("sqlite3.h", "libsqlite3.so", words);
  CHECK(succeed(only_mine, program).out == "6|7\n");
  const Json facts = events("sqlite3_step").at(0).attributes;
  CHECK(facts["sql"].string() == "select 6, 7");
  CHECK(facts["columns"].integer() == 2);
  CHECK(facts["absent"].integer() == 7);
  CHECK(calls("sqlite3_sql") == sql_calls);
  CHECK(warnings().empty());
}

TEST_CASE_FIXTURE(WrapReach, "a fact reaches the library through a macro and an inline function") {
  write("more.h", R"h(#include <zlib.h>
    int atoi(const char*);  // libc's, though this header declares it
    static inline uLong bound(uLong size) { return compressBound(size); }
    #define BOUND(size) (bound(size) + atoi("2")))h");
  write("my.json",
        R"json({"rules": [{"functions": ["crc32"], "numbers": {"most": "BOUND(len)"}}]})json");
  summary("more.h", "libz.so.1",
          {"--files", "zlib.h", "--functions", "crc32", "--overlay", "my.json"});
  succeed(only_mine, {"/usr/bin/python3", "-c", "import zlib; zlib.crc32(b'hello')"});
  CHECK(events("crc32").at(0).attributes["most"].integer() == 20);
}

TEST_CASE_FIXTURE(WrapReach, "wrap covers the fortified and 64-bit variants of a function") {
  write("main.c", R"(
    #include <fcntl.h>
    #include <stdio.h>
    #include <string.h>
    #include <sys/mman.h>
    #include <sys/socket.h>
    #include <unistd.h>
    int main(int count, char** words) {
      int ends[2];
      char from[16], to[16];
      socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
      send(ends[0], "abcdef", 6, 0);
      for (int i = 0; i < 3; ++i) recv(ends[1], from, count + 1, MSG_DONTWAIT);
      memcpy(to, from, count + 1);
      int file = open(words[0], count - 1);
      mmap(0, 100, PROT_READ, MAP_PRIVATE, file, 0);
      if (pread(file, from, count + 3, 0) != 4) return 1;
      snprintf(from, count + 8, "%.2s %d", to, count);
      puts(from);
    })");
  write("my.json", R"({"variadic": {"open": {"name": "mode", "type": "int"}}, "rules": [
    {"functions": ["recv"], "numbers": {"asked": "n + flags"}},
    {"functions": ["mmap"], "numbers": {"asked": "len"}},
    {"functions": ["memcpy"], "numbers": {"asked": "n"}},
    {"functions": ["open"], "numbers": {"asked": "oflag + 9"}},
    {"functions": ["pread"], "numbers": {"asked": "nbytes"}},
    {"functions": ["snprintf"], "numbers": {"asked": "maxlen"}}]})");
  Strings words{"--overlay",          "my.json",     "--variadic",
                "snprintf=vsnprintf", "--functions", "recv,mmap,memcpy,open,pread,snprintf"};
  for (const char* header : {"sys/mman.h", "string.h", "fcntl.h", "unistd.h", "stdio.h"}) {
    words = words + Strings{"--include", header, "--files", header};
  }
  const Json aliases = summary("sys/socket.h", "libc.so.6", words)["aliases"];
  CHECK(aliases["__pread_chk"].string() == "pread");
  CHECK(aliases["__pread64_chk"].string() == "pread");
  build("-D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64");
  CHECK(succeed(only_mine, {"./a.out"}).out == "ef 1\n");
  for (const auto& each : std::map<std::string, int>{{"__recv_chk", 66},
                                                     {"mmap64", 100},
                                                     {"__memcpy_chk", 2},
                                                     {"__open64_2", 9},
                                                     {"__pread64_chk", 4},
                                                     {"__snprintf_chk", 9}}) {
    INFO(each.first);
    CHECK(events(each.first).at(0).attributes["asked"].integer() == each.second);
  }
  CHECK(calls("__recv_chk") == traced("__recv_chk", {"./a.out"}));
  CHECK(calls("mmap64") == traced("mmap64", {"./a.out"}));
}

TEST_CASE_FIXTURE(WrapReach, "wrap finds variants that macros name, unless they are refused") {
  CHECK(summary("zlib.h", "libz.so.1")["aliases"]["gzopen64"].string() == "gzopen");
  const Strings alone{"gzopen"};
  CHECK(summary("zlib.h", "libz.so.1", {"--functions", "gzopen,!*64"})["wrapped"].strings() ==
        alone);
  write("my.json", R"({"find_aliases": false})");
  CHECK(summary("zlib.h", "libz.so.1", {"--functions", "gzopen", "--overlay", "my.json"})["wrapped"]
            .strings() == alone);
}

TEST_CASE_FIXTURE(WrapReach, "wrap lists what the library exports and the headers lack") {
  const auto gap = [](const Json& made, const std::string& name) {
    const Json::Array& gaps = made["not_in_headers"].items();
    const auto found =
        std::ranges::find_if(gaps, [&](const Json& each) { return each["name"].string() == name; });
    return found == gaps.end() ? Json() : *found;
  };
  const std::string remedy = "add --files /usr/include/elfutils/libdw.h\n";
  CHECK_HAS(wrap("elfutils/libdwfl.h", "libdw.so.1").out, remedy);
  CHECK_HAS(wrap("elfutils/libdwfl.h", "libdw.so.1", {"--functions", "dwarf_begin"}).err, remedy);

  const Strings some{"--functions", "archive_read_new,archive_e*"};
  CHECK(gap(summary("archive.h", "libarchive.so", some), "archive_entry_new").keys() ==
        Strings{"name"});
  const Json mended =
      summary("archive.h", "libarchive.so",
              some + Strings{"--include", "archive_entry.h", "--files", "archive_entry.h"});
  CHECK(gap(mended, "archive_entry_new").is_null());
  CHECK(gap(mended, "archive_write_new").is_null());

  const Json libc = summary("sys/socket.h", "libc.so");
  CHECK(gap(libc, "select")["header"].string().ends_with("sys/select.h"));
  CHECK(gap(libc, "stdout").is_null());
  CHECK(split(wrap("sys/socket.h", "libc.so.6").out, '\n').size() < 14);
  CHECK_FALSE(summary("sys/mman.h", "libnowhere.so.1").has("not_in_headers"));
}

}  // namespace shim::test
