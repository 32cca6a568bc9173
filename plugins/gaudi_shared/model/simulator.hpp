// Plays what the host submits on the devices of one process. Times are on the host's clock.
#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "model/recipe.hpp"

namespace gaudi {

// When the work before some point in a stream ends: the stream's own end, or an event's.
using Moment = std::shared_ptr<int64_t>;

inline Moment make_moment() { return std::make_shared<int64_t>(INT64_MIN / 2); }

// Hears how one launch or copy goes.
class Audience {
 public:
  virtual ~Audience() = default;

  // A copy is its step 0.
  virtual void played(uint32_t step, const Work& work, const Played& played) = 0;
  virtual void ended(int64_t start_ns, int64_t end_ns) = 0;
};

// Submissions come in the order of their times. All is played at once, except that what follows an
// all-reduce on a device waits until every rank has been submitted.
class Simulator {
 public:
  // Does nothing if the device is known.
  void add_device(uint32_t device, const Chip& chip);

  // `audience` may be null.
  void launch(uint32_t device, const Moment& stream, int64_t now_ns,
              std::shared_ptr<const Recipe> recipe, std::unique_ptr<Audience> audience);
  void copy(uint32_t device, const Moment& stream, int64_t now_ns, Copy kind, uint64_t bytes,
            std::unique_ptr<Audience> audience);

  // Makes `later` no earlier than `earlier` is by now: this is both recording and awaiting an
  // event.
  void order(uint32_t device, const Moment& earlier, const Moment& later, int64_t now_ns);

  // Whether work of the stream or event, or with a null one any work, waits for other ranks.
  bool is_waiting(uint32_t device, const Moment& moment) const;

  // Plays the device's waiting work as if the missing ranks had come.
  void stop_waiting(uint32_t device);

  // The end of all that has been played.
  int64_t busy_until(uint32_t device) const { return queues_.at(device).busy_until_ns; }
  bool is_idle(int64_t now_ns) const;

  // Nothing that is played from now on starts before this.
  int64_t horizon(int64_t now_ns) const;

 private:
  struct Job {
    Moment stream;
    int64_t submitted_ns = 0;
    std::shared_ptr<const Recipe> recipe;
    std::optional<Work> copy;
    Moment earlier;
    std::unique_ptr<Audience> audience;
  };

  struct Meeting {
    uint32_t group;
    int64_t ready_ns;
    bool is_complete;
  };

  struct Queue {
    explicit Queue(const Chip& chip) : device(chip) {}

    Device device;
    std::deque<Job> jobs;
    int64_t busy_until_ns = INT64_MIN / 2;
    int64_t sram_free_ns = INT64_MIN / 2;
    // Of the first job.
    int64_t start_ns = 0;
    std::vector<int64_t> ends_ns;
    std::optional<Meeting> meeting;
  };

  void submit(uint32_t device, Job job);
  void advance();
  bool play(Queue& queue, Job& job);
  static void play_copy(Queue& queue, Job& job, int64_t ready_ns);
  static void note(Queue& queue, const Job& job, const Work& work, const Played& played);
  bool play_steps(Queue& queue, const Job& job, int64_t ready_ns);
  bool meet(Queue& queue, const Work& work, int64_t& ready_ns);

  std::map<uint32_t, Queue> queues_;
};

}  // namespace gaudi
