// Does a row of jobs on several threads, with the result that one thread would give.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace shim::imported {

constexpr size_t kSlotsOfThread = 2;

// Each gets the number of the job's slot, which no other job has meanwhile.
struct JobSteps {
  std::function<bool(size_t)> take;    // one at a time; false if there are no more jobs
  std::function<void(size_t)> work;    // side by side
  std::function<void(size_t)> finish;  // one at a time, in the order in which they were taken
};

// Throws what the earliest job that fails has thrown.
void run_in_order(size_t threads, const JobSteps& steps);

// The same for steps that take a `Job&`. Jobs are used again.
template <class Job, class Take, class Work, class Finish>
void in_order(size_t threads, Take take, Work work, Finish finish) {
  std::vector<Job> jobs(kSlotsOfThread * threads);
  run_in_order(threads,
               {[&](size_t slot) { return take(jobs[slot]); },
                [&](size_t slot) { work(jobs[slot]); }, [&](size_t slot) { finish(jobs[slot]); }});
}

}  // namespace shim::imported
