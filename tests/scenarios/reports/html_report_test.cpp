// What `report --html` writes. How the page behaves is tested in shim_ctl/web/tests.
#include <random>

#include "support/scripted_ranks.hpp"

namespace shim::test {
namespace {

const Strings kToPage{"--html", "page.html"};

Json data_of(const Sandbox& box) {
  const std::string page = read_text(box / "page.html");
  const std::string_view opening = R"(id="data">)";
  const size_t start = page.find(opening) + opening.size();
  return parse_json(page.substr(start, page.find('<', start) - start), "the page's data");
}

void script_two_calls(ScriptedRanks& ranks) {
  ranks.rank(0, 1);
  ranks.call("read", 1'000, 2'000);
  ranks.call("write", 3'000, 7'000);
}

TEST_CASE("the terminal keeps its summary, and the page has every section unless some are chosen") {
  ScriptedRanks ranks;
  script_two_calls(ranks);
  const Outcome outcome = ranks.report(kToPage);
  CHECK(outcome.out == ranks.report().out);
  CHECK(outcome.err == "HTML:     page.html\n");
  const Json whole = ranks.report({"--json"}).json();
  CHECK(data_of(ranks)["report"]["paths"] == whole["paths"]);

  CHECK(ranks.report(kToPage + Strings{"--json"}).json() == whole);
  CHECK(data_of(ranks)["report"] == whole);

  ranks.report(kToPage + Strings{"--show", "threads"});
  CHECK(data_of(ranks)["report"].has("threads"));
  CHECK_FALSE(data_of(ranks)["report"].has("paths"));
}

TEST_CASE("a page never replaces its input, and only a whole one replaces another") {
  ScriptedRanks ranks;
  script_two_calls(ranks);
  ranks.report(kToPage);
  const std::string capture = read_text(ranks / "100.capture");
  const std::string page = read_text(ranks / "page.html");
  std::filesystem::create_symlink("100.capture", ranks / "link.html");
  for (const auto& [input, output, error] :
       {std::tuple("100.capture", "./100.capture", "--html: ./100.capture is the input"),
        {".", "link.html", "--html: link.html is part of the input"},
        {".", "absent/page.html", "--html: there is no folder absent"},
        {".", "-", "--html needs a file's name"},
        {".", "/dev/full", "No space left on device"}}) {
    const Outcome outcome = ranks.ctl({"report", input, "--html", output});
    CHECK(outcome.exit_code() == 1);
    CHECK_HAS(outcome.err, error);
  }
  CHECK(read_text(ranks / "100.capture") == capture);

  CHECK_HAS(ranks.shell("trap '' XFSZ; ulimit -f 16; shim_ctl report . --html page.html").err,
            "cannot write page.html");
  CHECK(read_text(ranks / "page.html") == page);
  CHECK(list_directory(ranks / ".", ".tmp").empty());
}

TEST_CASE("the page's timeline keeps the longest events, and the others as density") {
  constexpr int64_t kCalls = 130'000;
  constexpr int64_t kPeriodNs = 4'000;
  constexpr int64_t kPauseNs = kCalls * kPeriodNs;
  ScriptedRanks ranks;
  ranks.rank(0, 1);
  std::mt19937 random(6);
  std::vector<int64_t> lengths;
  for (int64_t index = 0; index < kCalls; ++index) {
    const int64_t start_ns = index * kPeriodNs + (index < kCalls / 2 ? 0 : kPauseNs);
    lengths.push_back(1 + static_cast<int64_t>(random() % 3'000));
    ranks.call("read", start_ns, start_ns + lengths.back());
  }
  ranks.report(kToPage);
  const Json timeline = data_of(ranks)["timeline"];

  std::vector<int64_t> kept;
  for (const Json& event : timeline["events"].items()) {
    kept.push_back(event.items().at(3).integer());
  }
  std::ranges::sort(lengths, std::greater());
  REQUIRE(kept.size() == 50'000);
  CHECK(std::equal(kept.begin(), kept.end(), lengths.begin()));
  CHECK(timeline["total_events"] == Json(kCalls));
  CHECK(timeline["longest_left_out_ns"] == Json(lengths[kept.size()]));

  const Json& rest = timeline["lanes"].items().at(0)["rest"];
  CHECK(rest["events"] == Json(kCalls - 50'000));
  const auto level_at = [&](int64_t time_ns) {
    const int64_t bin = (time_ns - rest["start_ns"].integer()) / rest["bin_ns"].integer();
    return rest["levels"].string().at(static_cast<size_t>(bin)) - 'a';
  };
  // 8 in 13 calls are left out, and last 920 ns on average: 14% of the time, or 3.5 in 25 levels.
  for (const int64_t busy_ns : {kPauseNs / 4, 7 * kPauseNs / 4}) {
    CHECK(std::abs(level_at(busy_ns) - 4) <= 1);
  }
  CHECK(level_at(kPauseNs) == 0);
}

TEST_CASE("the page's timeline keeps a call that never returned, however short") {
  ScriptedRanks ranks;
  ranks.rank(0, 1);
  for (int64_t start_ns = 0; start_ns < 11'000'000; start_ns += 100) {
    ranks.call("read", start_ns, start_ns + 50);
  }
  ranks.call("write", 11'000'000, 11'000'000, {}, 0, SHIM_EVENT_UNFINISHED);
  ranks.report(kToPage);
  CHECK(contains(data_of(ranks)["timeline"]["texts"].strings(), "write"));
}

TEST_CASE("a job with more pairs than are kept has every message in blocks of ranks") {
  constexpr int32_t kRanks = 150;
  ScriptedRanks ranks;
  uint64_t id = 0;
  for (int32_t rank = 0; rank < kRanks; ++rank) {
    ranks.rank(rank, kRanks);
    for (int32_t peer = 0; peer < kRanks; ++peer) {
      const int64_t start_ns = int64_t{peer} * 1'000;
      ranks.call("MPI_Send", start_ns, start_ns + 10, {ScriptedRanks::sent(++id, peer, 7)});
    }
  }
  const Json job = ranks.job();
  CHECK(job["pairs"].items().size() == 20'000);
  CHECK(job["ranks_in_block"] == Json(5));
  REQUIRE(job["pair_blocks"].items().size() == 900);
  CHECK(job["pair_blocks"].items().back() ==
        json_of(R"({"from": 29, "to": 29, "messages": 25, "bytes": 175})"));
}

TEST_CASE("a page of many jobs holds twenty and the longest, and nothing of the others") {
  ScriptedRanks ranks;
  for (uint32_t job = 0; job < 30; ++job) {
    ranks.rank(0, 1, 1'000 + job);
    ranks.call("MPI_Barrier", 1'000, 2'000 + job);
  }
  ranks.report(kToPage);
  const Json report = data_of(ranks)["report"];
  const Json::Array& jobs = report["mpi"]["jobs"].items();
  CHECK(report["layout_left_out"] == Json(9));
  CHECK(jobs.at(19).has("ranks"));
  CHECK(jobs.at(20).is_null());
  CHECK(jobs.at(29).has("ranks"));
}

TEST_CASE("a page keeps the heaviest call paths with their callers, and counts the others") {
  const Sandbox box;
  Json::Array events;
  for (int index = 0; index < 1'500; ++index) {
    for (const char* role : {"outer", "inner"}) {
      events.emplace_back(Json::Object{{"ph", "X"},
                                       {"pid", 1},
                                       {"tid", 1},
                                       {"name", format("{} {}", role, index)},
                                       {"ts", index * 10'000 + (role[0] == 'i' ? 1 : 0)},
                                       {"dur", index + (role[0] == 'i' ? 1 : 3)}});
    }
  }
  box.write("trace.json", to_json(events));
  REQUIRE(box.ctl(Strings{"report", "trace.json"} + kToPage).exit_code() == 0);
  const Json report = data_of(box)["report"];
  const Json::Array& paths = report["paths"].items();
  CHECK(paths.size() == 2'000);
  CHECK(report["paths_left_out"] == Json(1'000));
  CHECK(named(report["paths"], "outer 400").is_null());
  const auto parent = static_cast<size_t>(named(report["paths"], "inner 600")["parent"].integer());
  CHECK(paths.at(parent)["name"] == Json("outer 600"));
}

}  // namespace
}  // namespace shim::test
