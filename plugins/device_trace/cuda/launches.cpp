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

void Launches::tell_held() {
  const uint64_t count = awaited_ - std::min(awaited_, excused_);
  held_.count(host_.raw(), static_cast<int64_t>(count - std::exchange(held_count_, count)));
}

void Launches::set_awaited(Launch& launch, bool is_awaited) {
  if (std::exchange(launch.is_awaited, is_awaited) != is_awaited) {
    awaited_ = is_awaited ? awaited_ + 1 : awaited_ - 1;
    tell_held();
  }
}

void Launches::add(Launch launch, uint32_t kind, bool is_recording) {
  const std::lock_guard lock(mutex_);
  if (const auto window = is_recording ? selection_.take(count_, kind) : std::nullopt) {
    launch.is_traced = true;
    launch.window = *window;
    launch.number = ++latest_number_;
  }
  if (launches_.size() == kMostLaunches) {
    Launch& oldest = launches_.front();
    set_awaited(oldest, oldest.is_awaited && oldest.is_kernel);
    forgotten_kernels_ += oldest.is_awaited ? 1U : 0U;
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
  if (is_lone_kernel && forgotten_kernels_ != 0) {
    --forgotten_kernels_;
    --awaited_;
    tell_held();
    return {.is_traced = true};
  }
  const auto window = is_recording ? selection_.take(count_, SHIM_KIND_UNKNOWN) : std::nullopt;
  return {.is_traced = window.has_value(), .window = window.value_or(0)};
}

void Launches::excuse(uint64_t records) {
  const std::lock_guard lock(mutex_);
  excused_ = std::min(excused_ + records, awaited_);  // a graph has many records to one launch
  tell_held();
}

void Launches::await_only_kernels() {
  const std::lock_guard lock(mutex_);
  for (Launch& launch : launches_) {
    set_awaited(launch, launch.is_awaited && launch.is_kernel);
  }
}

uint64_t Launches::give_up() {
  const std::lock_guard lock(mutex_);
  const uint64_t missing = held_count_;
  excused_ += missing;
  tell_held();
  return missing;
}

}  // namespace device_trace::cuda
