// Aligns the clocks of different hosts by what MPI guarantees: no message is received before it is
// sent, and nobody leaves a barrier before everybody has come.
#pragma once

#include <shim/events.h>

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

namespace shim {

// Adds `offset_ns + drift * t` to each time t.
struct ClockCorrection {
  double offset_ns = 0;
  double drift = 0;
  // Against the reference clock. Empty unless messages went both ways.
  std::optional<double> error_ns;
};

class ClockAlignment {
 public:
  // Takes every event of the run, with the number of its clock.
  void add(const shim_event& event, size_t clock);

  std::vector<ClockCorrection> solve(size_t clock_count, size_t reference) const;

  // When a cause was, and by how much the correction of its effect's clock must exceed its own.
  struct Bound {
    double time_ns;
    double least_ns;
  };

 private:
  struct Moment {
    size_t clock;
    int64_t time_ns;
  };

  struct Message {
    Moment sent{};
    Moment received{};
    int sends = 0;
    int receives = 0;
  };

  struct Visit {
    int64_t last_entry_ns = INT64_MIN;
    int64_t first_exit_ns = INT64_MAX;
  };

  struct Collective {
    std::map<size_t, Visit> visits;  // by clock
    int64_t missing = 0;             // below zero if two jobs of the run have used its id
  };

  // By the clocks of the earlier and of the later event.
  using Bounds = std::map<std::pair<size_t, size_t>, std::vector<Bound>>;

  Bounds gather() const;
  static std::vector<ClockCorrection> tie_to_reference(Bounds& bounds, size_t clock_count,
                                                       size_t reference);
  static bool repair(const Bounds& bounds, std::vector<ClockCorrection>& corrections,
                     size_t most_rounds);

  std::unordered_map<uint64_t, Message> messages_;
  std::unordered_map<uint64_t, Collective> collectives_;
};

}  // namespace shim
