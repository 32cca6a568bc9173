// Messages and collectives: what each call is said to have done, and with whom.
#include <shim/messages.h>

#include <fstream>
#include <random>
#include <set>

#include "capture/reader/capture_copy.hpp"
#include "support/device_run.hpp"
#include "support/mpi_run.hpp"

namespace shim::test {
namespace {

class Exchange : public MpiRun {
 public:
  // Compares each thread's messages with its log. Returns how many were passed.
  size_t check_against_logs(const Path& input = "out") const {
    std::map<uint32_t, std::ifstream> logs;
    std::map<int, std::vector<shim_message>> by_identity;
    std::set<uint64_t> sent;
    size_t mistakes = 0;
    for (const auto& [rank, thread, function, message] : parts(input)) {
      if (message.role == SHIM_MESSAGE_SEND_DONE) {
        mistakes += sent.contains(message.id) ? 0U : 1U;
      } else if (message.role == SHIM_MESSAGE_SENT || message.role == SHIM_MESSAGE_RECEIVED) {
        std::ifstream& log =
            logs.try_emplace(thread, *this / format("log.{}", thread)).first->second;
        shim_message logged{};
        int identity = 0;
        log >> logged.role >> identity >> logged.peer >> logged.tag >> logged.bytes;
        mistakes += std::tie(logged.role, logged.peer, logged.tag, logged.bytes) !=
                            std::tie(message.role, message.peer, message.tag, message.bytes)
                        ? 1U
                        : 0U;
        mistakes += message.role == SHIM_MESSAGE_SENT && !sent.insert(message.id).second ? 1U : 0U;
        by_identity[identity].push_back(message);
      }
    }
    CHECK(mistakes == 0);
    CHECK(std::ranges::count_if(by_identity, [](const auto& entry) {
            const std::vector<shim_message>& ends = entry.second;
            return ends.size() != 2 || ends[0].id != ends[1].id ||
                   ends[0].communicator != ends[1].communicator;
          }) == 0);
    for (auto& [thread, log] : logs) {
      CHECK((log >> std::ws).eof());
    }
    return by_identity.size();
  }

  void copy_events(const Path& folder) const {
    write(folder / "run.json", read_text(run_directory() / "run.json"));
    RunReader run = open_input(*this / "out");
    for (const shim_process& process : run.tables().processes()) {
      capture::CaptureCopy copy(*this / folder / format("{}.capture", process.index), process,
                                run.start_unix_ns(), 0);
      run.for_each([&](const shim_event& event) {
        if (event.track->process == &process) {
          copy.add(event);
        }
        return true;
      });
      copy.finish();
    }
  }
};

// Returns the words that its record takes.
size_t check_packing(const shim_message& message) {
  std::array<uint64_t, SHIM_MESSAGE_WORDS> body{};
  const uint64_t first = shim_pack_message(&message, body.data());
  const size_t words = static_cast<uint16_t>(first >> 16);
  shim_message read{1, 1, 1, 1, 1, 1, 1, 1};
  REQUIRE(static_cast<uint16_t>(first) == SHIM_RECORD_MESSAGE);
  REQUIRE(body.at(words) == 0);  // where the next record will begin
  REQUIRE(shim_unpack_message(static_cast<uint32_t>(first >> 32), body.data(), words, &read));
  REQUIRE(std::memcmp(&read, &message, sizeof read) == 0);
  return 1 + words;
}

}  // namespace

TEST_CASE("MPI: a message's record is short if its fields are small, and keeps them all") {
  CHECK(check_packing({9, 8, (1 << 22) - 1, (1 << 20) - 2, (1 << 22) - 2, (1 << 26) - 1,
                       SHIM_MESSAGE_RECEIVED, SHIM_PATTERN_TO_ROOT}) == 4);
  CHECK(check_packing({0, 8, 0, -1, -1, 7, SHIM_MESSAGE_POSTED, 0}) == 3);
  CHECK(check_packing({9, 8, 1 << 22, 0, 0, 0, SHIM_MESSAGE_SENT, 0}) == 6);

  std::mt19937_64 random(1);
  // Just below a power of two, or at it.
  const auto edge = [&](unsigned bits) { return (uint64_t{1} << random() % bits) - random() % 3; };
  for (int round = 0; round < 20'000; ++round) {
    check_packing({edge(64), random(), edge(40), static_cast<int32_t>(edge(32)),
                   static_cast<int32_t>(edge(32)), static_cast<uint32_t>(edge(32)),
                   static_cast<uint16_t>(edge(6)), static_cast<uint16_t>(edge(4))});
  }
}

TEST_CASE_FIXTURE(Exchange, "MPI: every message of a random exchange is matched to its own send") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 4, {mpi.program("exchange"), "1", "150", "1"});
    CHECK(check_against_logs() > 2000);
    launch(mpi, 4, {mpi.program("exchange"), "2", "15", "3"});
    CHECK(check_against_logs() > 500);
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: collectives have one id, and each rank's bytes, root and pattern") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 3, {mpi.program("tour"), "collectives"});
    std::map<std::string, std::array<shim_message, 3>> by_function;
    for (const Part& part : parts()) {
      by_function[part.function.substr(4)].at(static_cast<size_t>(part.rank)) = part.message;
    }
    Strings lines;
    std::set<uint64_t> ids;
    for (const auto& [name, ranks] : by_function) {
      const shim_message& first = ranks[0];
      for (const shim_message& other : ranks) {
        CHECK(std::tie(other.id, other.communicator, other.peer, other.pattern) ==
              std::tie(first.id, first.communicator, first.peer, first.pattern));
        CHECK(other.members == 3);
        CHECK(other.role ==
              (name == "Wait" ? SHIM_MESSAGE_COLLECTIVE_DONE : SHIM_MESSAGE_COLLECTIVE));
      }
      ids.insert(first.id);
      lines.push_back(format("{} {} {} {} {} {}", name,
                             std::array{"other", "all", "from", "to"}.at(first.pattern), first.peer,
                             first.bytes, ranks[1].bytes, ranks[2].bytes));
    }
    CHECK(lines == Strings{"Allgather all -1 32 32 32",
                           "Allgatherv all -1 4 8 12",
                           "Allreduce other -1 0 0 0",
                           "Alltoall all -1 36 36 36",
                           "Alltoallv all -1 24 24 24",
                           "Alltoallw all -1 48 48 48",
                           "Barrier all -1 0 0 0",
                           "Bcast from 1 20 20 20",
                           "Cart_create other -1 0 0 0",
                           "Exscan other -1 40 40 40",
                           "Gather to 1 24 24 24",
                           "Gatherv to 1 4 8 12",
                           "Iallreduce all -1 44 44 44",
                           "Neighbor_alltoall other -1 40 40 40",
                           "Reduce to 1 36 36 36",
                           "Reduce_scatter all -1 24 24 24",
                           "Reduce_scatter_block all -1 48 48 48",
                           "Scatter from 1 28 28 28",
                           "Scatterv from 1 4 8 12",
                           "Wait all -1 44 44 44"});
    CHECK(by_function["Wait"][0].id == by_function["Iallreduce"][0].id);
    CHECK(ids.size() == by_function.size() - 1);
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: a persistent request is a new message at each start") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    // Calls that are not recorded are followed all the same.
    launch(mpi, 3, {mpi.program("tour"), "persistent"},
           {"--set", "HostProfiler.functions=MPI_Startall,MPI_Waitall,MPI_Sendrecv_replace"});
    Strings expected;
    for (const std::string pair : {"0>1", "1>2", "2>0"}) {
      expected = expected + Strings(4, pair + " 20") + Strings{pair + " 28"};
    }
    CHECK(arrows() == expected);
    CHECK(std::ranges::count_if(parts(), [](const Part& part) {
            return part.message.role == SHIM_MESSAGE_SEND_DONE;
          }) == 12);
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: a receive names its posting, and what calls awaited is gone") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 1, {mpi.program("ring")});
    const std::vector<Part> all = parts();
    REQUIRE(all.size() == 3 * 10 + 1);
    CHECK(all[0].message.role == SHIM_MESSAGE_POSTED);
    CHECK(all[2].message.members == all[0].message.members);
    CHECK(all[3].message.members != all[0].message.members);
    CHECK_FALSE(function("MPI_Irecv").has("bytes"));
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: large-count calls match ordinary ones") {
  for (const Mpi& mpi : installed_mpis({"mpich"})) {
    launch(mpi, 2, {mpi.program("tour"), "large"});
    CHECK(arrows() == Strings{"0>1 12", "0>1 8"});
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: errors have names, and leave later messages matched") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 3, {mpi.program("tour"), "errors"});
    CHECK(arrows() == Strings{"0>1 12", "0>1 4", "0>1 8"});
    Strings errors;
    for (const char* name : {"MPI_Send", "MPI_Recv"}) {
      for (const Event& event : events(name)) {
        errors.push_back(event.attributes["error"].string());
      }
    }
    CHECK(join(errors, ",") == "MPI_ERR_RANK,MPI_ERR_COUNT,,,,MPI_ERR_COUNT,,MPI_ERR_TRUNCATE,");
  }
}

TEST_CASE_FIXTURE(MpiRun, "MPI: ranks that begin to record at different times still match") {
  for (const Mpi& mpi : installed_mpis()) {
    CAPTURE(mpi.name);
    launch(mpi, 3, {mpi.program("tour"), "late"}, {"--set", "HostProfiler.start_disabled=true"});
    CHECK(arrows() == Strings{"0>1 12", "0>1 16", "unmatched"});
  }
}

TEST_CASE_FIXTURE(Exchange, "MPI: exports keep messages, and draw an arrow for each") {
  const Path tool = shared_file("tools/perfetto-query");
  for (const Mpi& mpi : installed_mpis({"openmpi"})) {
    launch(mpi, 4, {mpi.program("exchange"), "3", "10", "1"}, {"--api", "mpi"});
    const size_t count = check_against_logs();
    REQUIRE(
        shell("for f in json csv; do shim_ctl export out --format $f -o t.$f; done").wait_status ==
        0);
    const Outcome outcome = run({"/usr/bin/python3", "-c", R"(import csv, json
events = json.load(open("t.json"))["traceEvents"]
labels = lambda kind: {e["pid"]: list(e["args"].values())[0] for e in events if e["name"] == "process_" + kind}
names, order = labels("name"), labels("sort_index")
print(*(names[pid].split(":")[0] for pid in sorted(order, key=order.get)), sep=",")
drawn = [m for e in events for m in e.get("args", {}).get("messages", []) if m["role"] == "sent"]
rows = [r for r in csv.DictReader(open("t.csv")) if '"sent"' in r["attributes"]]
listed = [json.loads(r["attributes"])["messages"][0] for r in rows]
print(sum(e["ph"] == "f" for e in events), len(drawn), drawn == listed, *sorted(drawn[0]))
print(all(int(r["bytes"]) == m["bytes"] for r, m in zip(rows, listed)), *sorted({r["rank"] for r in rows}))
)"});
    CHECK(outcome.err + outcome.out == format("rank 0,rank 1,rank 2,rank 3\n{0} {0} True bytes "
                                              "communicator id peer role tag\nTrue 0 1 2 3\n",
                                              count));

    // An archive of a selection holds copies of the events.
    copy_events("copy");
    CHECK(check_against_logs("copy") == count);
    CHECK(describe_events(*this / "copy", true) == describe_events(*this / "out", true));
    CHECK(parts("copy").back().rank == parts().back().rank);

    if (!tool.empty() && shell("command -v node && command -v micromamba").wait_status == 0) {
      const char* errors =
          "select 'errors ' || count(*) as answer from stats where severity != 'info' and value > "
          "0";
      const Outcome answer =
          run({"bash", tool, "t.json", "select 'arrows ' || count(*) || '.' as answer from flow",
               errors},
              {"XDG_CACHE_HOME=" + built("cache").string()});
      CHECK_HAS(answer.out + answer.err, format("arrows {}.", count));
      CHECK_HAS(answer.out, "errors 0");
    }
  }
}

}  // namespace shim::test
