// Whole commands with default settings, the summary included, against bare runs of the same.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <functional>

#include "base/environment.hpp"
#include "bench.hpp"

namespace shim::test {
namespace {

using Check = std::function<bool(const Json& report)>;

std::string measured_ctl() {
  const std::string other(environment("SHIM_BENCH_CTL"));
  return other.empty() ? built("bin/shim_ctl").string() : other;
}

Strings launcher(const std::string& ctl = measured_ctl()) {
  return {ctl, "run", "-o", "out", "--"};
}

double seconds_of(const Sandbox& box, const Strings& command) {
  const auto start = std::chrono::steady_clock::now();
  run_or_throw(box, command);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int64_t calls_of(const Json& report, std::string_view function) {
  int64_t calls = 0;
  for (const Json& row : report["functions"].items()) {
    calls += row["name"].string() == function ? row["calls"].integer() : 0;
  }
  return calls;
}

int64_t processes_with(const Json& report, std::string_view word) {
  return std::ranges::count_if(report["processes"].items(), [&](const Json& row) {
    return row["command"].string().find(word) != std::string::npos;
  });
}

// Checks the run and removes it. Returns the bytes of its captures for each call.
double take_run(const Sandbox& box, const Check& is_whole, int64_t most_lost = 0) {
  const Json report = run_or_throw(box, {measured_ctl(), "report", "out", "--json"}).json();
  if (report["trust"]["lost_events"].integer() > most_lost || !is_whole(report)) {
    throw Error("not every call was recorded: {}", to_json(report["functions"]));
  }
  uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(box / "out")) {
    bytes += entry.path().extension() == ".capture" ? entry.file_size() : 0;
  }
  std::filesystem::remove_all(box / "out");
  return static_cast<double>(bytes) / report["trust"]["calls"].number();
}

struct Command {
  std::string name;
  Strings before;  // what starts the launcher
  Strings program;
  Check is_whole;
  int rounds;
  double target;
  int64_t most_lost = 0;
};

void hold_against_bare(Targets& targets, const Sandbox& box, const Command& command) {
  std::vector<double> bare;
  std::vector<double> ratios;
  std::vector<double> bytes;
  for (int round = 0; round < rounds(command.rounds); ++round) {
    bare.push_back(seconds_of(box, command.before + command.program));
    ratios.push_back(seconds_of(box, command.before + launcher() + command.program) / bare.back());
    bytes.push_back(take_run(box, command.is_whole, command.most_lost));
  }
  targets.at_most(command.name + ", times bare", median(ratios), command.target);
  Targets::none("  seconds, bare", median(bare));
  Targets::none("  bytes a call", median(bytes));
}

std::string c_source(int file) {
  constexpr int kFunctions = 40;
  std::string text = "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
  for (int function = 0; function < kFunctions; ++function) {
    text += format(R"(
long work_{0}_{1}(long* values, int count, const char* name) {{
  long sum = {1};
  for (int row = 0; row < count; ++row) {{
    for (int column = row; column < count; column += {1} + 1) {{
      sum += values[column] % ({0} + 3) ? values[row] * column : (long)strlen(name + row);
      if (sum % 1000 == {1}) printf("%s %ld\n", name, sum += strtol(name, NULL, 10));
    }}
    values[row] = sum > {0} ? sum / (row + 1) : rand();
  }}
  return sum;
}})",
                   file, function);
  }
  return text + (file == 0 ? "\nint main(void) { return 0; }\n" : "\n");
}

int free_loopback_port() {
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t bytes = sizeof address;
  const bool is_bound = bind(descriptor, reinterpret_cast<sockaddr*>(&address), bytes) == 0 &&
                        getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &bytes) == 0;
  close(descriptor);
  if (!is_bound) {
    throw Error("there is no free port on 127.0.0.1");
  }
  return ntohs(address.sin_port);
}

// The load begins once the server answers in this folder, which shows that the port is its own.
double redis_requests_per_second(const Sandbox& box, const Strings& prefix, int requests) {
  const std::string script = format(R"(
    timeout 120 "$@" redis-server --bind 127.0.0.1 --port {0} --unixsocket control --save '' >log &
    trap 'redis-cli -s control shutdown nosave; wait' EXIT
    until redis-cli -s control ping >/dev/null 2>&1; do kill -0 $!; sleep 0.02; done
    timeout 100 redis-benchmark -h 127.0.0.1 -p {0} -t incr -n {1} --csv | cut -sd '"' -f 4 | tail -1)",
                                    free_loopback_port(), requests);
  return run_or_throw(box, Strings{"bash", "-ec", script, "bash"} + prefix).json().number();
}

}  // namespace

void bench_sed(Targets& targets) {
  constexpr int64_t kLines = 3'000'000;
  const Sandbox box;
  run_or_throw(box, {"sh", "-c", format("seq {} >lines", kLines)});
  const Check is_whole = [](const Json& report) {
    // It writes each line twice, and the newline apart.
    return calls_of(report, "getdelim") == kLines + 1 &&
           calls_of(report, "fwrite_unlocked") == 4 * kLines;
  };
  hold_against_bare(targets, box,
                    {"sed p on 3 million lines",
                     {"sh", "-c", "exec \"$@\" >/dev/null", "sh"},
                     {"sed", "p", "lines"},
                     is_whole,
                     9,
                     5});
}

void bench_cat(Targets& targets) {
  constexpr int64_t kProcesses = 400;
  const std::string loop = format("for ((i = 0; i < {}; i++)); do cat /dev/null; done", kProcesses);
  const Check is_whole = [](const Json& report) {
    return std::ranges::any_of(report["io"]["files"].items(), [](const Json& row) {
      return row["file"].string() == "/dev/null" && row["direction"].string() == "read" &&
             row["calls"] == Json(kProcesses);
    });
  };
  hold_against_bare(targets, Sandbox(),
                    {"400 times cat /dev/null", {}, {"bash", "-c", loop}, is_whole, 9, 2});
}

void bench_true(Targets& targets) {
  const std::string release = released("bin/shim_ctl");
  std::vector<double> times;
  std::vector<double> ratios;
  for (int round = 0; round < rounds(41); ++round) {
    const double before = seconds_of(Sandbox(), launcher(release) + Strings{"/bin/true"});
    times.push_back(seconds_of(Sandbox(), launcher() + Strings{"/bin/true"}));
    ratios.push_back(times.back() / before);
  }
  targets.at_most("run -- /bin/true, times the release's", median(ratios), 0.5);
  Targets::none("  ms", median(times) * 1000);
}

void bench_make(Targets& targets) {
  constexpr int kFiles = 24;
  const Sandbox box;
  for (int file = 0; file < kFiles; ++file) {
    box.write(format("part{}.c", file), c_source(file));
  }
  box.write("Makefile",
            "CFLAGS = -O2 -g\n"
            "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n");
  const Check is_whole = [](const Json& report) {
    const auto sources = std::ranges::count_if(report["io"]["files"].items(), [](const Json& row) {
      return row["file"].string().ends_with(".c") && row["direction"].string() == "read";
    });
    return processes_with(report, "/cc1 ") == kFiles && sources == kFiles;
  };
  hold_against_bare(targets, box, {"make -j2", {}, {"make", "-B", "-j2"}, is_whole, 7, 1.05});
}

void bench_lammps(Targets& targets) {
  constexpr int64_t kSteps = 500;
  constexpr int kRanks = 2;
  const Sandbox box;
  box.write("melt", format(R"(units lj
lattice fcc 0.8442
region box block 0 20 0 20 0 20
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify every 20 delay 0 check no
fix 1 all nve
run {}
)",
                           kSteps));
  const Check is_whole = [](const Json& report) {
    // In each step a rank sends positions and then forces, to either side.
    const int64_t sent = calls_of(report, "MPI_Send");
    return sent >= 4 * kSteps * kRanks && sent == calls_of(report, "MPI_Irecv");
  };
  const Strings mpirun = Strings{"env", "OMP_NUM_THREADS=1"} + local_openmpi() +
                         Strings{"-np", "2", "--host", "localhost:2"};
  // mpirun's handler for SIGCHLD makes a call, which is counted as lost if it interrupts a hook.
  hold_against_bare(targets, box,
                    {"LAMMPS on 2 ranks",
                     {},
                     mpirun + Strings{"lmp", "-log", "none", "-in", "melt"},
                     is_whole,
                     7,
                     1.02,
                     kRanks});
}

void bench_redis(Targets& targets) {
  constexpr int kRequests = 200'000;
  const Check is_whole = [](const Json& report) {
    return calls_of(report, "read") >= kRequests && calls_of(report, "write") >= kRequests;
  };
  const Sandbox box;
  std::vector<double> bare;
  std::vector<double> shares;
  std::vector<double> bytes;
  for (int round = 0; round < rounds(11); ++round) {
    bare.push_back(redis_requests_per_second(box, {}, kRequests));
    shares.push_back(100 * redis_requests_per_second(box, launcher(), kRequests) / bare.back());
    bytes.push_back(take_run(box, is_whole));
  }
  targets.at_least("Redis, % of its requests a second", median(shares), 95);
  Targets::none("  thousand requests a second, bare", median(bare) / 1000);
  Targets::none("  bytes a call", median(bytes));
}

}  // namespace shim::test
