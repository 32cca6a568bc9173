// What "shim_ctl top" becomes. Its one argument is that command's options as JSON.
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "capture/live/run_watch.hpp"
#include "console/output.hpp"
#include "top/viewer/screen.hpp"

namespace shim::top {
namespace {

class Viewer {
 public:
  explicit Viewer(const Json& request)
      : request_(request),
        watch_(request["folder"].string(), request["interval_ns"].integer(),
               static_cast<uint64_t>(request["bytes_per_s"].integer())) {
    choice_.order = static_cast<Order>(std::ranges::find(kOrderNames, request["sort"].string()) -
                                       kOrderNames.begin());
    choice_.pid = request["pid"].integer();
    choice_.rank = request["rank"].integer();
    if (const int64_t rows = request["rows"].integer(); rows > 0) {
      choice_.most_rows = static_cast<size_t>(rows);
    }
  }

  void show_on_screen() {
    std::optional<Screen> screen(std::in_place, choice_);
    while (wait([&screen](int milliseconds) { return screen->attend(milliseconds); })) {
      live::Frame frame = watch_.take_frame();
      if (frame.state == live::RunState::kOver) {
        screen.reset();
        ctl::print_line(last_words(frame));
        return;
      }
      screen->show(std::move(frame));
    }
  }

  void print_frames() {
    const bool is_json = request_["json"].boolean();
    if (!is_json && request_["rows"].integer() < 0) {
      choice_.most_rows = 20;
    }
    const int64_t count = request_["frames"].integer() < 0 ? 1 : request_["frames"].integer();
    for (int64_t printed = 0; count == 0 || printed < count; ++printed) {
      wait([](int milliseconds) { return poll(nullptr, 0, milliseconds) <= 0; });
      const live::Frame frame = watch_.take_frame();
      const Summary summary(frame, choice_);
      ctl::print(is_json ? to_json(as_json(summary)) + "\n"
                         : (printed != 0 ? "\n" : "") + plain_text(summary));
      if (frame.state == live::RunState::kOver) {
        return;
      }
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::string plain_text(const Summary& summary) {
    constexpr size_t kColumns = 160;
    std::string text;
    for (const Line& line : lay_out(summary, {kColumns})) {
      text += line.text + "\n";
    }
    return summary.frame.state == live::RunState::kOver
               ? text + printable(last_words(summary.frame)) + "\n"
               : text;
  }

  // Until the next frame is due, and at least half an interval, so that a slow reading never takes
  // a whole core. False as soon as `pause` is.
  bool wait(const std::function<bool(int)>& pause) {
    using std::chrono::milliseconds;
    const std::chrono::nanoseconds interval(request_["interval_ns"].integer());
    due_ = std::max(due_ + interval, Clock::now() + interval / 2);
    for (Clock::duration left{}; (left = due_ - Clock::now()).count() > 0; watch_.keep_up()) {
      if (!pause(static_cast<int>(
              std::min(std::chrono::ceil<milliseconds>(left), milliseconds(50)).count()))) {
        return false;
      }
    }
    return true;
  }

  const Json& request_;
  live::RunWatch watch_;
  Choice choice_;
  Clock::time_point due_ = Clock::now();
};

void view(const Json& request) {
  // Each live process takes a descriptor.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  Viewer viewer(request);
  if (request["json"].boolean() || request["frames"].integer() >= 0 || isatty(STDIN_FILENO) == 0 ||
      isatty(STDOUT_FILENO) == 0) {
    viewer.print_frames();
  } else {
    viewer.show_on_screen();
  }
}

}  // namespace
}  // namespace shim::top

int main(int count, char** arguments) {
  try {
    if (count != 2) {
      throw shim::Error("this program is started by 'shim_ctl top'");
    }
    shim::top::view(shim::parse_raw_json(arguments[1], "the options"));
    return 0;
  } catch (const std::exception& error) {
    shim::ctl::tell(std::string("shim: ") + error.what() + "\n");
    return shim::ctl::kBadInput;
  }
}
