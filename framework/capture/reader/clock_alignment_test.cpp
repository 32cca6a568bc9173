// Aligning clocks that are off and drift, from made-up messages with known times.
#include "capture/reader/clock_alignment.hpp"

#include <random>

#include "capture/reader/undeclared_traits.hpp"
#include "support/profile.hpp"

namespace shim::test {
namespace {

struct HostClock {
  double offset_ns = 0;
  double drift = 0;

  int64_t reads(double true_ns) const {
    return static_cast<int64_t>(true_ns * (1 + drift) + offset_ns);
  }
};

class Cluster {
 public:
  explicit Cluster(std::vector<HostClock> clocks) : clocks_(std::move(clocks)) {}

  void send(size_t from, size_t to, double time_ns, double latency_ns, uint64_t id = 0) {
    id = id != 0 ? id : ++last_id_;
    call("MPI_Send", from, time_ns, time_ns + 100, {id, 0, 0, 0, 0, 0, SHIM_MESSAGE_SENT, 0});
    call("MPI_Recv", to, time_ns - 500, time_ns + latency_ns,
         {id, 0, 0, 0, 0, 0, SHIM_MESSAGE_RECEIVED, 0});
  }

  // The hosts come a millisecond apart. A blocking one is left just after the last has come.
  void barrier(const char* name, double time_ns) {
    const shim_message part{++last_id_,
                            0,
                            0,
                            -1,
                            0,
                            static_cast<uint32_t>(clocks_.size()),
                            SHIM_MESSAGE_COLLECTIVE,
                            SHIM_PATTERN_ALL_TO_ALL};
    for (size_t host = 0; host < clocks_.size(); ++host) {
      const double entry_ns =
          time_ns - 1e6 * static_cast<double>((host + last_id_) % clocks_.size());
      call(name, host, entry_ns, (name == std::string("MPI_Barrier") ? time_ns : entry_ns) + 2000,
           part);
    }
  }

  std::vector<ClockCorrection> solve() const { return alignment_.solve(clocks_.size(), 0); }

  double miss_ns(size_t host, double true_ns) const {
    const ClockCorrection correction = solve().at(host);
    const auto read_ns = static_cast<double>(clocks_[host].reads(true_ns));
    return std::abs(read_ns * (1 + correction.drift) + correction.offset_ns -
                    static_cast<double>(clocks_[0].reads(true_ns)));
  }

 private:
  void call(const char* function, size_t host, double start_ns, double end_ns,
            shim_message message) {
    const shim_name name{sizeof name, 0, "mpi", function, undeclared_traits("mpi", function, 0),
                         "",          0};
    shim_event event{};
    event.name = &name;
    event.start_ns = clocks_[host].reads(start_ns);
    event.duration_ns = clocks_[host].reads(end_ns) - event.start_ns;
    event.messages = &message;
    event.message_count = 1;
    alignment_.add(event, host);
  }

  std::vector<HostClock> clocks_;
  ClockAlignment alignment_;
  uint64_t last_id_ = 0;
};

constexpr double kTenMinutes = 600e9;

}  // namespace

TEST_CASE("clocks that are off and drift are aligned within the stated error") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto within = [&random](double limit) {
      return std::uniform_real_distribution<>(-limit, limit)(random);
    };
    Cluster cluster(
        {{}, {within(11e9), within(1e-4)}, {within(11e9), within(1e-4)}, {within(11e9), 0}});
    for (int round = 0; round <= 100; ++round) {
      for (size_t host = 1; host < 4; ++host) {  // a chain, so that errors add up
        cluster.send(host - 1, host, kTenMinutes * round / 100, 3000 + within(1000));
        cluster.send(host, host - 1, kTenMinutes * round / 100 + 1e4, 3000 + within(1000));
      }
    }
    for (size_t host = 1; host < 4; ++host) {
      const double error_ns = cluster.solve()[host].error_ns.value_or(1e9);
      CHECK(error_ns < 2500.0 * static_cast<double>(host));
      CHECK(std::max(cluster.miss_ns(host, 0), cluster.miss_ns(host, kTenMinutes)) <= error_ns);
    }
  }
}

TEST_CASE("late receivers do not move clocks that agree, nor put a receive before its send") {
  for (const double offset_ns : {0.0, 11e9}) {
    Cluster cluster({{}, {offset_ns, 0}, {}});
    cluster.send(0, 1, 1e9, 1e6);
    cluster.send(1, 0, 1e9, 1000);
    cluster.send(0, 2, 1e9, 1000);
    cluster.send(2, 0, 1e9, 1e6);
    cluster.send(1, 2, 1e9, 1e7);
    cluster.send(2, 1, 1e9, 1000);
    const std::vector<ClockCorrection> corrections = cluster.solve();
    CHECK(corrections[1].offset_ns + offset_ns + 1000 >= corrections[2].offset_ns - 1);
    CHECK(cluster.miss_ns(1, 1e9) <= (offset_ns == 0 ? 0 : corrections[1].error_ns.value_or(0)));
  }
}

TEST_CASE("barriers alone align clocks, and non-blocking ones do not mislead") {
  Cluster cluster({{}, {11e9, 0}, {-3e9, 0}});
  for (int round = 1; round <= 6; ++round) {
    cluster.barrier("MPI_Barrier", 1e8 * round);
  }
  cluster.barrier("MPI_Ibarrier", 1e9);
  CHECK(cluster.miss_ns(1, 0) < 10);
  CHECK(cluster.miss_ns(2, 1e9) < 10);
  CHECK(cluster.solve()[2].error_ns.value_or(0) == doctest::Approx(2000));
}

TEST_CASE(
    "without messages both ways a clock's error is unknown, but no receive precedes its send") {
  Cluster cluster({{}, {-5e9, 0}, {7e9, 0}});
  cluster.send(0, 1, 6e9, 1000);
  for (const double time_ns : {1e9, 2e9}) {  // two jobs have used this id
    cluster.send(0, 2, time_ns, 1000, 99);
    cluster.send(2, 0, time_ns, 1000, 98);
  }
  CHECK(cluster.miss_ns(1, 6e9) == doctest::Approx(1000));
  CHECK_FALSE(cluster.solve()[1].error_ns);
  CHECK_FALSE(cluster.solve()[2].error_ns);
  CHECK(cluster.solve()[2].offset_ns == 0);
}

}  // namespace shim::test
