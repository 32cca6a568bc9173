#include "openmp/profile.hpp"

#include "tools/sums.hpp"

namespace trace_analyzer::openmp {

void ThreadTimes::add(const ThreadTimes& more) {
  add_capped(work_ns, more.work_ns);
  add_capped(barrier_wait_ns, more.barrier_wait_ns);
  add_capped(task_wait_ns, more.task_wait_ns);
  add_capped(lock_wait_ns, more.lock_wait_ns);
  add_capped(startup_ns, more.startup_ns);
}

int64_t ThreadTimes::total_ns() const {
  return work_ns + barrier_wait_ns + task_wait_ns + lock_wait_ns + startup_ns;
}

RegionRow& Profile::region_at(const Place* place) {
  RegionRow& row = regions[place];
  row.place = place;
  return row;
}

ConstructRow& Profile::construct_at(const Place* place, Construct construct) {
  ConstructRow& row = constructs[{place, construct}];
  row.place = place;
  row.construct = construct;
  return row;
}

}  // namespace trace_analyzer::openmp
