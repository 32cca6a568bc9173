// The pages that a launcher makes ready for a capture cost no record and leave no trace.
#include "base/raw_file.hpp"
#include "capture/format/format.hpp"
#include "capture/seal/seal.hpp"
#include "support/small_disk.hpp"

namespace shim::test {
namespace {

struct ReadyPagesRun : SmallDisk {
  // It writes until its capture has pages ready, does `then`, and prints how often it has written.
  std::string writer(const std::string& then, const std::string& last = "") const {
    return write("writer.py", format(R"(
import glob, os, signal
null, count = os.open('/dev/null', os.O_WRONLY), 0
def work(calls):
    global count
    for _ in range(calls): os.write(null, b'x')
    count += calls
def ready_bytes():
    with open(glob.glob(f'out/*/*.{{os.getpid()}}.*.capture')[-1], 'rb') as file:
        return os.fstat(file.fileno()).st_size - 4096 * int.from_bytes(file.read(48)[{}:], 'little')
work(1)
while ready_bytes() < 2**20:
    assert count < 20_000_000
    work(50_000)
{}
os.write(1, b'%d' % count)
{}
)",
                                     offsetof(capture::FileHeader, blocks), then, last));
  }

  bool has_supply() const {
    const std::string kind = shell("stat -f -c %T .").out;
    const bool has = contains({"ext2/ext3\n", "xfs\n", "tmpfs\n", "overlayfs\n"}, kind);
    if (!has) {
      skip("no pages are made ready on this kind of disk");
    }
    return has;
  }

  static capture::FileHeader header_of(const Path& path) {
    capture::FileHeader header{};
    File::open(path).read_at(0, &header, sizeof header);
    return header;
  }

  static uint64_t unused_bytes(const Path& path) {
    return std::filesystem::file_size(path) -
           uint64_t{header_of(path).blocks} * capture::kBlockBytes;
  }

  void check_writes(const Outcome& outcome, int lost = 0) const {
    REQUIRE_MESSAGE(!outcome.out.empty(), outcome.err);
    CHECK(calls("write") == std::stol(outcome.out) + 1);
    CHECK(trust("lost_events") == lost);
    CHECK_LACKS(warnings(), "damaged");
    CHECK_LACKS(warnings(), "cut short");
  }

  void check_finished(const Outcome& outcome, int lost = 0) const {
    check_writes(outcome, lost);
    for (const Path& path : captures()) {
      CHECK(unused_bytes(path) == 0);
      CHECK(header_of(path).facts.seal != 0);
    }
  }
};

}  // namespace

TEST_CASE_FIXTURE(ReadyPagesRun, "ready pages: none is left, however the program ends") {
  if (!has_supply()) {
    return;
  }
  SUBCASE("an exit gives them back at once") {
    const char* script = R"("$0" -S "$1"; stat -c %s out/*/*.capture | sort -n | tail -1 >&2)";
    const Outcome outcome =
        succeed(no_timeline(), {"sh", "-c", script, kPython, writer("work(300_000)")});
    check_finished(outcome);
    CHECK(std::ranges::any_of(captures(), [&](const Path& path) {
      return std::stoul(outcome.err) - std::filesystem::file_size(path) <= 64 << 10;
    }));
  }
  SUBCASE("a kill") {
    check_finished(profile(no_timeline(), {kPython, "-S", writer("", "os.kill(os.getpid(), 9)")}));
  }
  SUBCASE("the launcher is stopped, and the program outruns its pages") {
    const char* then = R"(os.kill(os.getppid(), signal.SIGSTOP)
while ready_bytes() >= 2**20: work(50_000)
work(300_000)
os.kill(os.getppid(), signal.SIGCONT)
work(300_000))";
    check_finished(succeed(no_timeline(), {kPython, "-S", writer(then)}));
  }
  SUBCASE("a child that ends late cuts off none of its parent's records") {
    // Fork's handlers see the first child, and not the second, whose two calls are lost.
    const char* then = R"(import ctypes
for fork in os.fork, ctypes.CDLL(None)._Fork:
    done, doing = os.pipe()
    if fork() == 0:
        os.close(doing)
        os.read(done, 1)
        os._exit(0)
    work(300_000)
    os.close(doing)
    os.wait())";
    check_finished(succeed(no_timeline(), {kPython, "-S", writer(then)}), 2);
  }
}

TEST_CASE_FIXTURE(ReadyPagesRun,
                  "ready pages: after a kill of all, they are cut only if that is safe") {
  if (!has_supply()) {
    return;
  }
  const Outcome outcome = profile(
      no_timeline(), {kPython, "-S", writer("", "os.kill(os.getppid(), 9); signal.pause()")});
  const Path path = captures().at(0);
  while (is_present(format("/proc/{}/exe", header_of(path).pid))) {
    usleep(1000);
  }
  const std::string whole = read_text(path);
  const uint64_t unused = unused_bytes(path);
  REQUIRE(unused >= 1 << 20);
  const auto seal = [this] { capture::seal_captures(RunFolder::locate(run_directory())); };
  {
    const RawFile other_writer(path.c_str(), O_RDWR);
    seal();
    CHECK(unused_bytes(path) == unused);
  }
  write(path, std::string(whole).replace(whole.size() - 1, 1, "x"));
  seal();
  CHECK(unused_bytes(path) == unused);

  write(path, whole);
  check_writes(outcome);
  seal();
  check_finished(outcome);
}

TEST_CASE_FIXTURE(ReadyPagesRun, "ready pages: they leave the disk's reserve alone") {
  if (!may_mount()) {
    return;
  }
  constexpr int64_t kCalls = 14'000'000;
  constexpr int kDiskMib = 100;
  const Outcome outcome =
      on_small_disk(format("shim_ctl run -o out --adapter '{}' --set "
                           "GeneralSettings.capture.keep_free_percent=20 {} -- "
                           "sh -c '{}; df -m --output=avail out | tail -1'",
                           fixture("libshim_sample.so"), join(no_timeline(), " "),
                           join(hazard("add", kCalls), " ")),
                    kDiskMib);
  REQUIRE_MESSAGE(outcome.wait_status == 0, outcome.err);
  CHECK(std::stoi(outcome.out) >= 20);
  CHECK(std::stoi(outcome.out) <= 22);
  CHECK(calls("sample_add") == kCalls);
}

}  // namespace shim::test
