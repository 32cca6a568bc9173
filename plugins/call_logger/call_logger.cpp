// CallLogger: prints calls with their arguments and results.
#include <shim/windows.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <shim/plugin.hpp>
#include <shim/support/function_globs.hpp>
#include <shim/support/libc.hpp>
#include <shim/support/text.hpp>

#include "line.hpp"

namespace call_logger {

class CallLogger {
 public:
  explicit CallLogger(shim::Host& host)
      : host_(host),
        windows_(*host.extension<shim_windows>(SHIM_EXTENSION_WINDOWS)),
        threads_(host),
        path_(host.setting<std::string>("file")),
        label_(host.instance_name() == "CallLogger" ? "" : std::string(host.instance_name()) + " "),
        prints_entries_(host.setting<bool>("entries")),
        max_string_(host.setting<size_t>("max_string")) {
    if (!path_.empty() && !path_.starts_with('/')) {
      path_ = std::string(host.run_directory()) + "/" + path_;
    }
    host.leave_arguments();
    host.around(
        {host.setting<std::string>("apis"), host.setting<std::string>("functions")},
        [this](const shim::AnyCall& call) { enter(call); },
        [this](const shim::AnyCall& call) { exit(call); });
  }

 private:
  static constexpr size_t kLongestLine = 4000;  // a pipe takes this much in one piece
  static constexpr size_t kRoomForResult = 400;
  static constexpr size_t kUnlogged = SIZE_MAX;

  // Arguments are written down at entry, before the call frees them or a plugin changes them.
  struct ThreadText {
    ThreadText() {}  // NOLINT: leaves the pages of `open_calls` untouched

    pid_t thread_id = shim::libc::gettid();
    size_t used = 0;
    std::array<char, 16 * kLongestLine> open_calls;
  };

  struct Place {
    size_t start;
    size_t length;
  };

  static std::span<char> room(ThreadText& thread, size_t start, size_t most) {
    const std::span<char> rest = std::span(thread.open_calls).subspan(start);
    return rest.first(std::min(rest.size(), most));
  }

  void enter(const shim::AnyCall& call) {
    if (!windows_.is_open(host_.raw())) {
      call.slot<Place>() = {kUnlogged, 0};
      return;
    }
    ThreadText& thread = threads_.of(call);
    thread.used = call.depth() == 0 ? 0 : thread.used;  // in case an exit hook was cut short
    Line line(room(thread, thread.used, kLongestLine - kRoomForResult));
    line.add("[{}{}] {:{}}", label_, thread.thread_id, "", 2 * std::min(call.depth(), 20U));
    // The name of a C++ function has the types of its parameters, for which their values stand.
    const bool has_signature = (call.function().flags & SHIM_FUNCTION_NO_SIGNATURE) == 0;
    const bool is_of_cpp = shim::is_cpp_function(call.function());
    const std::string_view name = call.name();
    shim::escape_controls(is_of_cpp && has_signature ? shim::without_parameters(name) : name,
                          [&line](std::string_view piece) { line.add_text(piece); });
    line.add_text(has_signature ? "(" : is_of_cpp ? "" : "(...)");
    const char* separator = "";
    for (const shim_field& param : shim::params_of(call.function())) {
      line.add("{}{}=", std::exchange(separator, ", "), param.name);
      line.add_value(call.arg(param), max_string_);
    }
    line.add_text(has_signature ? ")" : "");
    const Place place{thread.used, line.text().size()};
    call.slot<Place>() = place;
    thread.used += place.length;
    if (prints_entries_) {
      print(thread, place, [](Line& ending) { ending.add(" ..."); });
    }
  }

  void exit(const shim::AnyCall& call) {
    ThreadText& thread = threads_.of(call);
    const Place place = call.slot<Place>();
    if (place.start == kUnlogged) {
      return;
    }
    print(thread, place, [&](Line& ending) { add_outcome(ending, call); });
    thread.used = place.start;
  }

  template <class AddEnding>
  void print(ThreadText& thread, Place place, AddEnding add_ending) {
    Line ending(room(thread, place.start + place.length, kRoomForResult));
    add_ending(ending);
    if (!host_.raw()->write_line(host_.raw(), path_.empty() ? nullptr : path_.c_str(),
                                 thread.open_calls.data() + place.start,
                                 place.length + ending.text().size()) &&
        !path_.empty() && !has_complained_.exchange(true)) {
      host_.log("lines are lost: cannot write " + path_ + ": " + shim::libc::error_text(errno));
    }
  }

  void add_outcome(Line& line, const shim::AnyCall& call) const {
    if (call.unfinished()) {
      line.add(" did not return");
      return;
    }
    const shim::Value result = call.result();
    if (result.type().type_class != SHIM_TYPE_VOID) {
      line.add(" = ");
      line.add_value(result, max_string_);
    }
    for (const shim_fact& fact : shim::facts_of(call.function())) {
      const int64_t error = fact.role == SHIM_FACT_ERROR ? fact.read(&call.raw()) : 0;
      if (error != 0 && (result.integer() != error || result.type().constant_count == 0)) {
        line.add(" (");
        line.add_integer(fact.type, error);
        line.add(")");
      }
    }
    line.add("{}", call.answered() ? " [answered by a plugin]" : "");
  }

  shim::Host& host_;
  const shim_windows& windows_;
  shim::PerThread<ThreadText> threads_;
  std::string path_;
  std::atomic<bool> has_complained_ = false;
  std::string label_;
  bool prints_entries_;
  size_t max_string_;
};

}  // namespace call_logger

SHIM_PLUGIN(call_logger::CallLogger);
