// Shows the program another date. Its clock runs on from there, and its waits keep their length.
#include <shim/programs.h>
#include <shim/reentry.h>

#include <algorithm>
#include <chrono>
#include <shim/plugin.hpp>

class FakeTime {
 public:
  explicit FakeTime(shim::Host& host) : shift_(host.setting<time_t>("offset_s")) {
    if (const auto start = host.setting<std::string>("start"); !start.empty()) {
      const int64_t run_ns = host.extension<shim_run_start>(SHIM_EXTENSION_RUN_START)->unix_ns;
      shift_ += seconds_of(start).value() - run_ns / 1'000'000'000;
    }
    host.extension<shim_reentry>(SHIM_EXTENSION_REENTRY)->allow(host.raw());  // it takes no lock
    host.wrap({"clocks", "time,gettimeofday,clock_gettime,timespec_get,ftime"}, [this](auto& call) {
      call.proceed();
      if (call.fact("error").value_or(0) == 0 && is_on_calendar(call, nullptr)) {
        if (auto* now = *static_cast<time_t**>(call.arg("now")->address())) {
          *now += shift_;  // each of their structs begins with the seconds
        }
        call.result().set(*call.result().integer() + (call.name() == "time" ? shift_ : 0));
      }
    });
    move_deadlines_back(host, "deadline", 1);  // the parameter is a timespec
    move_deadlines_back(host, "setting", 2);   // it is two: an interval, then the deadline
  }

  static void check(shim::SettingsCheck& settings) {
    if (auto start = settings.setting<std::string>("start"); !start.empty() && !seconds_of(start)) {
      settings.reject("start", "there is no such day");
    }
  }

 private:
  // Not by timegm, which would fix the program's time zone.
  static std::optional<time_t> seconds_of(const std::string& text) {
    int year = 0, hour = 0, minute = 0, second = 0, month = 0, day = 0;
    std::sscanf(text.c_str(), "%d-%d-%d %d:%d:%d", &year, &month, &day, &hour, &minute, &second);
    const auto date = std::chrono::year(year) / month / day;
    const time_t days = std::chrono::sys_days(date).time_since_epoch().count();
    const time_t seconds = ((days * 24 + hour) * 60 + minute) * 60 + second;
    return date.ok() ? std::optional(seconds) : std::nullopt;
  }

  // A condition or a timer does not show its clock, so there the nearer one counts.
  bool is_on_calendar(const shim::AnyCall& call, const timespec* deadline) const {
    if (const auto clock = call.arg("clock_id")) {
      return clock->integer() == CLOCK_REALTIME || clock->integer() == CLOCK_REALTIME_COARSE ||
             clock->integer() == CLOCK_REALTIME_ALARM || clock->integer() == CLOCK_TAI;
    }
    const auto away = [&](time_t now) { return std::abs(std::difftime(deadline->tv_sec, now)); };
    timespec uptime{};
    return deadline == nullptr || (clock_gettime(CLOCK_MONOTONIC, &uptime) == 0 &&
                                   away(time(nullptr) + shift_) < away(uptime.tv_sec));
  }

  void move_deadlines_back(shim::Host& host, const char* name, size_t count) const {
    const auto has_it = [name](const shim_function& each) { return shim_find_param(&each, name); };
    host.wrap({"clocks", ""}, has_it, [this, name, count](shim::Wrapped<shim::AnyCall>& call) {
      const auto* given = *static_cast<const timespec**>(call.arg(name)->address());
      const bool is_absolute = !call.arg("flags") || *call.arg("flags")->integer() & TIMER_ABSTIME;
      const timespec* deadline = given != nullptr && is_absolute ? given + count - 1 : nullptr;
      const bool is_set = deadline != nullptr && (deadline->tv_sec != 0 || deadline->tv_nsec != 0);
      if (is_set && is_on_calendar(call, deadline)) {
        const std::span real = call.allocate<timespec>(count);
        std::copy_n(given, count, real.data());
        real.back().tv_sec = std::clamp(deadline->tv_sec, shift_ + 1, time_t{1} << 62) - shift_;
        call.arg(name)->set_pointer(real.data());
      }
      call.proceed();
    });
  }

  time_t shift_;
};

SHIM_PLUGIN(FakeTime);
