#include "launches.hpp"

#include <algorithm>
#include <utility>

namespace device_trace::cuda {
namespace {

// A graph has any number of records, so only age tells that a launch is done with.
constexpr size_t kMostLaunches = size_t{1} << 18;

}  // namespace

std::deque<Launch>::iterator Launches::place_of(uint32_t correlation) {
  // By their difference, since the ids wrap around.
  const auto is_earlier = [correlation](const Launch& launch) {
    return static_cast<int32_t>(launch.correlation - correlation) < 0;
  };
  // A call's own launch is one of the last.
  constexpr ptrdiff_t kRecent = 8;
  auto first = launches_.begin();
  if (std::ssize(launches_) > kRecent && is_earlier(launches_.end()[-kRecent])) {
    first = launches_.end() - kRecent;
  }
  return std::partition_point(first, launches_.end(), is_earlier);
}

void Launches::set_awaited(Launch& launch, bool is_awaited) {
  if (std::exchange(launch.is_awaited, is_awaited) != is_awaited) {
    held_.count(host_.raw(), is_awaited ? 1 : -1);
  }
}

void Launches::give_up_on(Launch& launch) {
  kernels_without_record_ += launch.is_awaited && launch.is_kernel ? 1U : 0U;
  set_awaited(launch, false);
}

void Launches::add(Launch launch, uint32_t kind, bool is_recording) {
  const std::lock_guard lock(mutex_);
  if (const auto window = is_recording ? selection_.take(count_, kind) : std::nullopt) {
    launch.is_traced = true;
    launch.window = *window;
    launch.number = ++latest_number_;
  }
  if (launches_.size() == kMostLaunches) {
    give_up_on(launches_.front());
    launches_.pop_front();
  }
  launches_.insert(place_of(launch.correlation), launch);
}

void Launches::await_record(uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  if (const auto place = place_of(correlation);
      place != launches_.end() && place->correlation == correlation) {
    set_awaited(*place, place->is_traced && !place->has_record);
  }
}

Launch Launches::claim(uint32_t correlation, bool is_lone_kernel, bool is_recording) {
  const std::lock_guard lock(mutex_);
  const auto place = place_of(correlation);
  if (place != launches_.end() && place->correlation == correlation) {
    place->has_record = true;
    set_awaited(*place, false);
    return *place;
  }
  if (place != launches_.begin()) {
    return {.is_traced = place[-1].is_traced, .window = place[-1].window};
  }
  // It is older than any that is kept, and so was late and not missing.
  if (is_lone_kernel && kernels_without_record_ != 0) {
    --kernels_without_record_;
    return {.is_traced = true};
  }
  const auto window = is_recording ? selection_.take(count_, SHIM_KIND_UNKNOWN) : std::nullopt;
  return {.is_traced = window.has_value(), .window = window.value_or(0)};
}

uint64_t Launches::give_up() {
  const std::lock_guard lock(mutex_);
  for (Launch& launch : launches_) {
    give_up_on(launch);
  }
  return std::exchange(kernels_without_record_, 0);
}

}  // namespace device_trace::cuda
