// An importer: strace -f -ttt -T -y -o app.strace ./app; shim_ctl report app.strace
// System calls become calls, with their errors, bytes and, after -y, files. Signals become
// instants.
#include <charconv>
#include <deque>
#include <map>
#include <set>
#include <shim/format.hpp>

namespace {

using Text = std::string_view;

[[noreturn]] void refuse(const std::string& cause) {
  throw std::runtime_error(cause + "; record with strace -f -ttt -T -y -o FILE");
}

// Takes the number that `text` begins with, or gives -1.
int64_t take_number(Text& text) {
  int64_t number = -1;
  text.remove_prefix(static_cast<size_t>(
      std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data()));
  return number;
}

int64_t number_in(Text text) { return take_number(text); }

Text trimmed(Text text) {
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

Text after(Text text, Text mark) {
  const size_t place = text.find(mark);
  return place == Text::npos ? Text() : text.substr(place + mark.size());
}

Text before(Text text, Text mark) { return text.substr(0, text.find(mark)); }

// From seconds with a fraction, or -1.
int64_t nanoseconds_of(Text text) {
  const int64_t seconds = take_number(text);
  if (seconds < 0 || seconds > UINT32_MAX || text.size() < 2 || text.size() > 10 ||
      text[0] != '.' || text.find_first_not_of("0123456789", 1) != Text::npos) {
    return -1;
  }
  return seconds * 1'000'000'000 +
         number_in(std::string(text.substr(1)).append(10 - text.size(), '0'));
}

// The path in "3</etc/passwd>", or nothing.
Text file_of(Text text) {
  if (take_number(text) < 0 || !text.starts_with('<')) {
    return {};
  }
  size_t end = text.find('>');  // that of a socket may hold "->"
  while (end < text.size() - 1 && Text(",) (").find(text[end + 1]) == Text::npos) {
    end = text.find('>', end + 1);
  }
  return text.substr(1, end - 1);
}

// Where " = " parts a call's arguments from its result. Strings and paths may hold one too.
size_t find_result(Text text) {
  for (size_t place = 0; place < text.size(); ++place) {
    if (text[place] == '"') {
      for (++place; place < text.size() && text[place] != '"'; ++place) {
        place += text[place] == '\\' ? 1 : 0;
      }
    } else if (text.substr(place).starts_with("</")) {
      place = std::min(text.find('>', place), text.size());
    } else if (text[place] == ')' && trimmed(text.substr(place + 1)).starts_with("= ")) {
      return place;
    }
  }
  return Text::npos;
}

const std::set<Text> moves_bytes{"read",     "pread64",  "readv",  "preadv",  "preadv2",
                                 "write",    "pwrite64", "writev", "pwritev", "pwritev2",
                                 "recvfrom", "recvmsg",  "sendto", "sendmsg", "sendfile"};
const std::set<Text> waits{"futex",  "wait4",    "waitid",     "poll",        "ppoll",
                           "select", "pselect6", "epoll_wait", "epoll_pwait", "clock_nanosleep"};

struct Call {
  std::string name;
  int64_t start_ns;
  int64_t duration_ns = -1;  // until its thread ends, if it stays so
  shim_event_type type = SHIM_EVENT_CALL;
  int64_t bytes = -1;
  std::string file{};
  std::string error{};
  std::string arguments{};
};

struct Thread {
  uint32_t id;
  int64_t start_ns;
  int64_t end_ns = -1;
  Thread* creator = nullptr;
  bool shares_process = false;  // with its creator
  std::string program{};
  int32_t exit_status = -1;
  std::string exit_signal{};
  std::vector<Call> calls{};
  std::string pending{};  // the first half of its last call
  const shim_process* process = nullptr;
};

// Calls wait until the end, since a thread's first lines may come before its creator's clone.
class Log {
 public:
  Log(shim::Import& in, bool keeps_arguments) : in_(in), keeps_arguments_(keeps_arguments) {}

  void read() {
    while (const std::optional<Text> line = in_.read_line()) {
      if (!in_.is_line_ended() && !line->ends_with('>') && !line->ends_with("+++")) {
        in_.warn("its last line is cut short, and is left out");
      } else if (!trimmed(*line).empty()) {
        read_line(trimmed(*line));
      }
    }
    for (Thread& thread : threads_) {
      add_calls(thread);
    }
  }

 private:
  void read_line(Text line) {
    if (line.starts_with("[pid") || line.ends_with(" attached")) {
      refuse("this is strace's standard error, which does not tell its threads apart");
    }
    int64_t id = 1;  // without -f there is one thread, and no id
    if (Text word = before(line, " "); take_number(word) > 0 && word.empty()) {
      id = number_in(line);
      line = trimmed(after(line, " "));
    }
    const int64_t time_ns = nanoseconds_of(before(line, " "));
    if (time_ns < 0 || id > UINT32_MAX) {
      refuse("expected a thread's id and a time such as 1700000000.123456");
    }
    line = trimmed(after(line, " "));
    Thread*& thread = latest_[id];
    if (thread == nullptr || thread->end_ns >= 0) {
      thread = &threads_.emplace_back(Thread{static_cast<uint32_t>(id), time_ns});
    }
    if (line.starts_with("--- ")) {
      const Text name = before(before(line.substr(4), " {"), " ---");
      thread->calls.push_back({std::string(name), time_ns, 0, SHIM_EVENT_INSTANT});
    } else if (line.starts_with("+++ ")) {
      read_ending(*thread, line.substr(4), time_ns);
    } else if (!line.starts_with("<... ")) {
      thread->calls.push_back({std::string(before(line, "(")), time_ns});
      read_call(*thread, line);
    } else if (!thread->pending.empty()) {
      read_call(*thread, std::exchange(thread->pending, "").append(after(line, "resumed>")));
    } else {
      in_.warn("calls that began before the log are left out");
    }
  }

  void read_ending(Thread& thread, Text text, int64_t time_ns) {
    // A thread that calls execve takes the place of the main one.
    if (const auto old = latest_.find(number_in(after(text, "by execve in pid ")));
        old != latest_.end() && !old->second->pending.empty() && old->second != &thread) {
      thread.pending = std::exchange(old->second->pending, "");
      thread.calls.push_back(old->second->calls.back());
      old->second->calls.pop_back();
      old->second->end_ns = time_ns;
      return;
    }
    thread.end_ns = time_ns;
    thread.exit_status = static_cast<int32_t>(number_in(after(text, "exited with ")));
    thread.exit_signal = before(after(text, "killed by "), " ");
  }

  void read_call(Thread& thread, Text text) {
    const size_t closing = find_result(text);
    if (closing == Text::npos && text.ends_with("...>") && text.find('(') != Text::npos) {
      thread.pending = text.substr(0, text.rfind(" <"));
      return;
    }
    Call& call = thread.calls.back();
    if (closing == Text::npos || closing <= call.name.size() || call.name.find(' ') != Text::npos) {
      refuse("expected a system call with its result");
    }
    const Text arguments = text.substr(0, closing).substr(call.name.size() + 1);
    const Text result = after(text.substr(closing), "= ");
    call.arguments = keeps_arguments_ ? arguments : "";
    call.file = file_of(call.name.starts_with("open") ? result : arguments);
    if (const size_t mark = result.rfind(" <"); mark != Text::npos) {
      call.duration_ns = nanoseconds_of(before(result.substr(mark + 2), ">"));
    }
    if (call.duration_ns < 0 && !result.starts_with('?')) {
      refuse("the call has no duration");
    }
    call.type = call.name.starts_with("exit") ? SHIM_EVENT_INSTANT : SHIM_EVENT_CALL;
    if (result.starts_with("-1 E") || result.starts_with("? E")) {
      call.error = before(after(result, " "), " ");
    } else if (moves_bytes.contains(call.name)) {
      call.bytes = number_in(result);
    } else if (call.name == "execve" && result.starts_with("0 ")) {
      thread.program = before(after(arguments, "\""), "\"");
    } else if (call.name.starts_with("clone") || call.name.ends_with("fork")) {
      adopt(thread, number_in(result), arguments.find("CLONE_THREAD") != Text::npos);
    }
  }

  void adopt(Thread& creator, int64_t id, bool shares_process) {
    if (id <= 0 || id > UINT32_MAX) {
      return;
    }
    const int64_t time_ns = creator.calls.back().start_ns;
    Thread*& child = latest_[id];
    if (child == nullptr || child->start_ns <= time_ns) {
      child = &threads_.emplace_back(Thread{static_cast<uint32_t>(id), time_ns + 1});
    }
    if (child->start_ns > creator.start_ns) {  // so that no damaged log makes a circle
      child->creator = &creator;
      child->shares_process = shares_process;
    }
  }

  const shim_process* process_of(Thread& thread) {
    if (thread.process != nullptr) {
      return thread.process;
    }
    const shim_process* parent = thread.creator != nullptr ? process_of(*thread.creator) : nullptr;
    if (thread.shares_process) {
      return thread.process = parent;
    }
    const bool inherits = thread.program.empty() && parent != nullptr;
    thread.process = in_.process(thread.id, inherits ? parent->command : thread.program);
    shim_process facts = *thread.process;
    facts.parent = parent;
    facts.end_ns = thread.end_ns;
    facts.exit_status = thread.exit_status;
    facts.exit_signal = thread.exit_signal.c_str();
    in_.update(facts);
    return thread.process;
  }

  void add_calls(Thread& thread) {
    if (thread.calls.empty()) {
      return;
    }
    const shim_track* track =
        in_.thread(process_of(thread), thread.id, "thread " + std::to_string(thread.id));
    for (const Call& call : std::exchange(thread.calls, {})) {
      std::vector<shim_attribute> attributes;
      for (const auto& [key, text] : {std::pair("file", &call.file),
                                      {"error", &call.error},
                                      {"arguments", &call.arguments}}) {
        if (!text->empty()) {
          attributes.push_back({key, text->c_str(), 0});
        }
      }
      if (call.bytes >= 0) {
        attributes.push_back({"bytes", nullptr, call.bytes});
      }
      const bool is_unfinished = call.duration_ns < 0;
      in_.add({.track = track,
               .name = in_.name("syscall", call.name),
               .start_ns = call.start_ns,
               .duration_ns = is_unfinished ? thread.end_ns - call.start_ns : call.duration_ns,
               .type = call.type,
               .kind = moves_bytes.contains(call.name) || !call.file.empty() ? SHIM_KIND_IO
                       : waits.contains(call.name)                           ? SHIM_KIND_SYNC
                                                                             : SHIM_KIND_UNKNOWN,
               .is_unfinished = is_unfinished,
               .attributes = attributes});
    }
  }

  shim::Import& in_;
  bool keeps_arguments_;
  std::deque<Thread> threads_;
  std::map<int64_t, Thread*> latest_;  // by id, which the kernel may give again
};

struct Strace {
  explicit Strace(shim::Host& host) {
    shim::offer_importer(host, "strace", [&host](shim::Import& in) {
      Log(in, host.setting<bool>("arguments")).read();
    });
  }
};

}  // namespace

SHIM_FORMAT_PLUGIN(Strace);
