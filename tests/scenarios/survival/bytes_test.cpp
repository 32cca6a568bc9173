// The bytes of each file, held against what strace counts for the same command without Shim.
#include <regex>

#include "support/unchanged.hpp"

namespace shim::test {
namespace {

// By a file's name and direction. -1 if they are marked unknown.
using BytesByFile = std::map<std::string, int64_t>;

struct Bytes : Unchanged {
  Bytes() {
    write("setup", R"(rm -rf work; mkdir -p work/tree; cd work
        seq 100000 > in; seq 50000 150000 > other; cp in tree/a; gzip -k other)");
  }

  // Temporary files have other names each time.
  static std::string key_of(const std::string& path, const std::string& direction) {
    static const std::regex ours(".*/work/((?:tree/|copy/)?[a-z]+(?:\\.[a-z]+)?)");
    std::smatch name;
    return std::regex_match(path, name, ours) && name.length(1) <= 8 ? name.str(1) + " " + direction
                                                                     : "";
  }

  BytesByFile count_with_strace(const std::string& command) const {
    write("command", "cd work; " + command);
    const Outcome outcome = shell(
        "sh setup; rm -f trace.*; strace -ffy -s0 -o trace -e "
        "trace=read,write,readv,writev,pread64,"
        "pwrite64,sendfile,copy_file_range,splice sh command; cat trace.*");
    REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
    static const std::regex call(R"((\w+)\(\d+<([^>]*)>(?:, (?:\S+, )?\d+<([^>]*)>)?.* = (\d+))");
    BytesByFile bytes;
    for (const std::string& line : split(outcome.out, '\n')) {
      if (std::smatch parts; std::regex_match(line, parts, call) && parts[4] != "0") {
        const bool writes_first =
            parts.str(1).find("write") != std::string::npos || parts[1] == "sendfile";
        bytes[key_of(parts[2], writes_first ? "write" : "read")] += std::stoll(parts[4]);
        bytes[key_of(parts[3], writes_first ? "read" : "write")] += std::stoll(parts[4]);
      }
    }
    bytes.erase("");
    return bytes;
  }

  BytesByFile count_with_shim(const Strings& flags) {
    shell("sh setup; rm -rf out");
    succeed(no_timeline() + flags, {"sh", "command"});
    BytesByFile bytes;
    const Json figures = report();
    for (const Json& row : figures["io"]["files"].items()) {
      if (row["bytes"] != Json(0)) {
        bytes[key_of(row["file"].string(), row["direction"].string())] =
            row.has("bytes") ? row["bytes"].integer() : -1;
      }
    }
    bytes.erase("");
    CHECK(figures["trust"]["unseen"].items().empty());
    return bytes;
  }

  void check_like_strace(const std::string& command, const Strings& flags = {}) {
    CAPTURE(command);
    const auto as_json = [](const BytesByFile& bytes) {
      Json json = Json::Object();
      for (const auto& [key, count] : bytes) {
        json.member(key) = count;
      }
      return json;
    };
    const BytesByFile expected = count_with_strace(command);
    REQUIRE_FALSE(expected.empty());
    CHECK(as_json(count_with_shim(flags)) == as_json(expected));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Bytes, "bytes: everyday commands have strace's, for each file") {
  for (const char* command : {"cp in out",
                              "cp -r tree copy",
                              "cat in other > out",
                              "cut -c2- in > out",
                              "uniq in out",
                              "rev in > out",
                              "sort -r in -o out",
                              "tac in > out",
                              "head -n 9999 in > out",
                              "tail -n 9999 in > out",
                              "wc in > out",
                              "sed s/1/x/ in > out",
                              "grep 7 in > out",
                              "awk '{print $1 + 1}' in > out",
                              "tr 1 2 < in > out",
                              "paste in other > out",
                              "nl in > out",
                              "fold -w3 in > out",
                              "od in > out",
                              "base64 in > out",
                              "sha256sum in > out",
                              "tee out < in > /dev/null",
                              "dd if=in of=out bs=999 status=none",
                              "gzip -c in > out",
                              "gzip -d < other.gz > out",
                              "tar cf out tree",
                              "diff in other > out; :",
                              "split -l 60000 in",
                              "perl -pe s/1/x/ in > out",
                              "python3 -c 'import shutil; shutil.copyfile(\"in\", \"out\")'",
                              "sqlite3 out 'create table t(a)' '.import in t'"}) {
    check_like_strace(command);
  }
}

TEST_CASE_FIXTURE(Bytes, "bytes: so have the less usual ways, and runs that end in totals") {
  for (const char* way : {"aio", "splice", "scanf", "items"}) {
    check_like_strace(format("{} {}", fixture("survival/movers"), way));
  }
  check_like_strace("sed p in other > out", {"--set", "GeneralSettings.capture.max_mib=1"});
  CHECK(trust("totals_from_ns") > 0);
}

TEST_CASE_FIXTURE(Bytes, "bytes: those of a mapped file are unknown") {
  write("command", format("cd work; {} mapped_stream", fixture("survival/movers")));
  CHECK(count_with_shim({}) == BytesByFile{{"in read", -1}});
  write("command", format("cd work; {} map 8192", fixture("survival/movers")));
  CHECK(count_with_shim({}) == BytesByFile{{"in read", -1}});
  CHECK_HAS(lines_with(ctl({"report", "out", "--show", "io"}).out, "/in  ").at(0) +
                to_json(report()["io"]["files"]),
            R"("mapped_bytes":8192)");
}

TEST_CASE_FIXTURE(Bytes, "bytes: sockets are counted, and grouped by peer") {
  write("serve.py", R"(
import http.server, select, threading, urllib.request
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self): self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n' + bytes(100000 - 19))
server = http.server.HTTPServer(('127.0.0.1', 0), Handler)
threading.Thread(target=server.serve_forever, args=[0.01]).start()
opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
for turn in range(50): opener.open(f'http://127.0.0.1:{server.server_port}/').read()
server.shutdown(); select.select([], [], [], 0); select.epoll().poll(0)
)");
  succeed({}, {kPython, "serve.py"});
  int64_t written = 0;
  size_t rows = 0;
  const Json figures = report();
  for (const Json& row : figures["io"]["files"].items()) {
    if (row["file"].string().starts_with("socket:127.0.0.1")) {
      ++rows;
      written += row["direction"] == Json("write") ? row["bytes"].integer() : 0;
    }
  }
  CHECK(rows <= 6);
  CHECK(written / 100000 == 50);
  CHECK(function("recv")["bytes"] == Json(written));
  CHECK(std::min({calls("poll"), calls("select"), calls("epoll_wait")}) > 0);

  succeed({}, {fixture("survival/movers"), "messages", "5"});
  CHECK(function("sendmmsg")["bytes"] == Json(1000));
  CHECK(function("recvmmsg")["bytes"].integer() + function("recv")["bytes"].integer() == 1000);
}

}  // namespace shim::test
