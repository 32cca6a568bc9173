// Aligns the clocks of different hosts by what MPI guarantees: no message is received before it is
// sent, and nobody leaves a barrier before everybody has come.
#pragma once

#include <shim/events.h>

#include <map>
#include <optional>
#include <shim/saving.hpp>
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
  // Takes every event that has messages, in any order, with the number of its clock.
  void add(const shim_event& event, size_t clock);

  // With one that has taken other processes. The result does not depend on how they were dealt out.
  void merge(const ClockAlignment& other);

  // Between processes, and only in a run of one job, since another may use the same ids: forgets
  // the messages of which it has both ends, but for what they say about the clocks.
  void settle();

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
    uint32_t members = 0;
    uint64_t entries = 0;  // more than that if two jobs of the run have used its id
  };

  // The bounds between two clocks that can decide, whatever their drifts: their upper convex hull.
  // It is found in whole numbers, and so is the same in whichever order they come.
  struct Hull {
    using Point = std::pair<int64_t, int64_t>;  // as in a Bound

    void add(Point point);
    void prune();

    std::vector<Point> points;
    size_t room = 0;
  };

  using Hulls = std::map<std::pair<size_t, size_t>, Hull>;

  // By the clocks of the earlier and of the later event.
  using Bounds = std::map<std::pair<size_t, size_t>, std::vector<Bound>>;

  static void order(Hulls& hulls, Moment cause, Moment effect);
  void add_ends(uint64_t id, const Message& ends);
  Bounds gather() const;
  static std::vector<ClockCorrection> tie_to_reference(Bounds& bounds, size_t clock_count,
                                                       size_t reference);
  static bool repair(const Bounds& bounds, std::vector<ClockCorrection>& corrections,
                     size_t most_rounds);

  std::unordered_map<uint64_t, Message> messages_;
  std::unordered_map<uint64_t, Collective> collectives_;
  std::vector<uint64_t> paired_;  // the messages that have got both ends since it last settled
  Hulls hulls_;

  SHIM_SAVED(messages_, collectives_, paired_, hulls_);
};

}  // namespace shim
