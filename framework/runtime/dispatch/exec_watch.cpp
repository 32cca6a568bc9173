// A child of vfork runs this, so it allocates nothing.
#include "runtime/dispatch/exec_watch.hpp"

#include <alloca.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "base/obstacles.hpp"
#include "base/unseen.hpp"
#include "runtime/dispatch/attachment.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/heritage.hpp"
#include "runtime/dispatch/left_frames.hpp"
#include "runtime/dispatch/required.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

using Words = char* const*;

const Heritage* heritage = nullptr;

constexpr Obstacle kLibraryOutOfReach{
    "it cannot read libshim.so, as after chroot or a change of user",
    "install Shim where that program can read it", true};

struct Target {
  const char* name;
  bool is_searched = false;
  int folder = AT_FDCWD;  // what a relative name counts from; with an empty name, the file itself
};

PathText path_of(const Target& target) {
  if (target.is_searched) {
    const char* folders = Heritage::find(environ, "PATH");
    return find_program(target.name, folders != nullptr ? folders : "/bin:/usr/bin");
  }
  return target.folder == AT_FDCWD || *target.name == '/'
             ? PathText(target.name)
             : PathText("/proc/self/fd/", target.folder, *target.name != '\0' ? "/" : "",
                        target.name);
}

enum class Outlook { kFollowed, kWithoutPreload, kNoSuchProgram };

// Apart, so that its buffers are off the stack by the time of the exec.
[[gnu::noinline]] Outlook examine(const Target& target) {
  const HostScope scope;
  // The kernel tells a bad pointer, which the program may have passed on purpose.
  if (access_error(target.name, F_OK, target.folder) == EFAULT) {
    return Outlook::kNoSuchProgram;
  }
  PathText program = path_of(target);
  if (access_error(program.c_str(), X_OK) != 0) {
    return Outlook::kNoSuchProgram;
  }
  if (!heritage->is_preloaded()) {
    return Outlook::kFollowed;
  }
  const FixedText<NAME_MAX + 1> name(file_name_of(program));
  const Obstacle* obstacle = find_obstacle(program);
  if (obstacle == nullptr && access_error(heritage->library(), R_OK) != 0) {
    obstacle = &kLibraryOutOfReach;
  }
  if (!Runtime::get().is_for_program(name.c_str(), file_name_of(program).data())) {
    return obstacle != nullptr && obstacle->shuns_preload ? Outlook::kWithoutPreload
                                                          : Outlook::kFollowed;
  }
  capture::Recorder& recorder = Runtime::get().recorder();
  const int refusal = access_error(recorder.run().spare_path(), W_OK);
  if (refusal == EACCES || (refusal != 0 && obstacle == &kLibraryOutOfReach)) {
    recorder.count_locked_out_program();
  } else if (obstacle != nullptr) {
    recorder.run().note(
        {capture::kUnseenEntry, kUnseenProcess, program, obstacle->why, obstacle->remedy});
  }
  if (obstacle != nullptr) {
    stop_if_required(&recorder.run(), program, obstacle->why);
  }
  return obstacle != nullptr && obstacle->shuns_preload ? Outlook::kWithoutPreload
                                                        : Outlook::kFollowed;
}

void note_crowded_out(const Target& target) {
  const HostScope scope;
  constexpr const char* kWhy = "its arguments leave no room for Shim's variables";
  const capture::RunFiles& run = Runtime::get().recorder().run();
  run.note({capture::kUnseenEntry, kUnseenProcess, target.name, kWhy,
            "give it fewer arguments at a time"});
  stop_if_required(&run, target.name, kWhy);
}

// `start` takes the variables. `has_no_room` says whether its result is the kernel's E2BIG.
template <class Start, class HasNoRoom>
auto start_program(const Target& target, bool replaces_process, Words variables, Start start,
                   HasNoRoom has_no_room) {
  const char* disable = Heritage::find(variables, "HABANA_SHIM_DISABLE");
  if (current.gate > kGateOpen || has_left) {
    return start(variables);
  }
  const bool is_opted_out = disable != nullptr && std::strcmp(disable, "1") == 0;
  const Outlook outlook = is_opted_out ? Outlook::kFollowed : examine(target);
  // A spawned child may look for the program from another folder.
  if (outlook == Outlook::kNoSuchProgram && replaces_process) {
    return start(variables);
  }
  const size_t count = heritage->room_for(variables);
  const std::span room(static_cast<char**>(alloca(count * sizeof(char*))), count);
  const Words mended = is_opted_out
                           ? variables
                           : heritage->mend(variables, outlook != Outlook::kWithoutPreload, room);
  if (replaces_process) {
    note_exec();
    forget_frames();
  }
  auto result = start(mended);
  if (mended != variables && has_no_room(result)) {
    note_crowded_out(target);
    result = start(variables);
  }
  if (replaces_process) {
    note_failed_exec();
  }
  return result;
}

template <class Exec>
int replace_process(const Target& target, Words variables, Exec exec) {
  return start_program(target, true, variables, exec, [](int) { return errno == E2BIG; });
}

struct {
  shim_any_function execve, execvpe, execveat, fexecve, system, popen;
} real_starts;

int watched_execve(const char* path, Words arguments, Words variables) {
  return replace_process({path}, variables, [=](Words mended) {
    return reinterpret_cast<decltype(&watched_execve)>(real_starts.execve)(path, arguments, mended);
  });
}

int watched_execvpe(const char* name, Words arguments, Words variables) {
  return replace_process({name, true}, variables, [=](Words mended) {
    return reinterpret_cast<decltype(&watched_execvpe)>(real_starts.execvpe)(name, arguments,
                                                                             mended);
  });
}

int watched_execveat(int folder, const char* path, Words arguments, Words variables, int flags) {
  return replace_process({path, false, folder}, variables, [=](Words mended) {
    return reinterpret_cast<decltype(&watched_execveat)>(real_starts.execveat)(
        folder, path, arguments, mended, flags);
  });
}

int watched_fexecve(int file, Words arguments, Words variables) {
  return replace_process({"", false, file}, variables, [=](Words mended) {
    return reinterpret_cast<decltype(&watched_fexecve)>(real_starts.fexecve)(file, arguments,
                                                                             mended);
  });
}

using Exec = int (*)(const char*, Words, Words);

// execv and execvp.
template <Exec Start>
Redirect watch_exec_with_environ() {
  static shim_any_function real = nullptr;
  return redirect_to(
      +[](const char* name, Words arguments) { return Start(name, arguments, environ); }, real);
}

template <Exec Start, bool TakesVariables>
int exec_list(const char* name, const char* first, ...) {  // NOLINT(cert-dcl50-cpp)
  va_list rest;
  va_start(rest, first);
  size_t count = 1;
  for (const char* word = first; word != nullptr; word = va_arg(rest, const char*)) {
    ++count;
  }
  const Words variables = TakesVariables ? va_arg(rest, Words) : environ;
  va_end(rest);

  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  va_start(rest, first);
  for (size_t index = 1; index < count; ++index) {
    arguments[index] = va_arg(rest, char*);
  }
  va_end(rest);
  return Start(name, arguments, variables);
}

template <Exec Start, bool TakesVariables>
Redirect watch_exec_list() {
  static shim_any_function real = nullptr;
  return redirect_to(exec_list<Start, TakesVariables>, real);
}

// The first argument receives a process id or a descriptor.
template <bool IsSearched, int Index>
Redirect watch_spawn() {
  using Spawn = int (*)(int*, const char*, const posix_spawn_file_actions_t*,
                        const posix_spawnattr_t*, Words, Words);
  static shim_any_function real = nullptr;
  const Spawn watched = [](int* child, const char* name, const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, Words arguments, Words variables) {
    return start_program(
        {name, IsSearched}, false, variables,
        [=](Words mended) {
          return reinterpret_cast<Spawn>(real)(child, name, actions, attributes, arguments, mended);
        },
        [](int error_number) { return error_number == E2BIG; });
  };
  return redirect_to(watched, real);
}

// A command that sets what the environment lacks, and runs `command` in a shell that has it.
std::string with_variables(const char* command, Words mended) {
  std::string line;
  for (; *mended != nullptr; ++mended) {
    const char* equals = std::strchr(*mended, '=');
    if (equals != nullptr && Heritage::find(environ, {*mended, equals}) != equals + 1) {
      line += "export " + shell_word(*mended) + "; ";
    }
  }
  return line + "exec /bin/sh -c -- " + shell_word(command) + " sh";
}

// These read `environ` themselves, which cannot be changed while other threads run.
template <class Result, class... Rest>
Result start_shell(shim_any_function real, const char* command, Rest... rest) {
  const auto start = reinterpret_cast<Result (*)(const char*, Rest...)>(real);
  constexpr size_t kLongestArgument = 128 << 10;
  const Words given = environ;
  bool is_too_long = false;
  return start_program(
      {"/bin/sh"}, false, given,
      [&](Words mended) {
        if (mended == given || command == nullptr) {
          return start(command, rest...);
        }
        const auto drop = [](const std::string* text) {
          const HostScope scope;
          delete text;
        };
        std::unique_ptr<std::string, decltype(drop)> line;
        {
          const HostScope scope;
          line.reset(new std::string(with_variables(command, mended)));
        }
        is_too_long = line->size() >= kLongestArgument;
        return is_too_long ? Result{} : start(line->c_str(), rest...);
      },
      [&](Result) { return is_too_long; });
}

int watched_system(const char* command) { return start_shell<int>(real_starts.system, command); }

FILE* watched_popen(const char* command, const char* mode) {
  return start_shell<FILE*>(real_starts.popen, command, mode);
}

}  // namespace

Redirects exec_redirects() {
  // Each attach has another, and a thread may still be using the last.
  static const Heritage* earlier = nullptr;
  delete std::exchange(earlier, std::exchange(heritage, new Heritage()));
  return {{"execve", redirect_to(watched_execve, real_starts.execve)},
          {"execvpe", redirect_to(watched_execvpe, real_starts.execvpe)},
          {"execveat", redirect_to(watched_execveat, real_starts.execveat)},
          {"fexecve", redirect_to(watched_fexecve, real_starts.fexecve)},
          {"execv", watch_exec_with_environ<watched_execve>()},
          {"execvp", watch_exec_with_environ<watched_execvpe>()},
          {"execl", watch_exec_list<watched_execve, false>()},
          {"execle", watch_exec_list<watched_execve, true>()},
          {"execlp", watch_exec_list<watched_execvpe, false>()},
          {"posix_spawn", in_both_versions<watch_spawn<false, 0>, watch_spawn<false, 2>>()},
          {"posix_spawnp", in_both_versions<watch_spawn<true, 0>, watch_spawn<true, 2>>()},
          {"pidfd_spawn", watch_spawn<false, 1>()},
          {"pidfd_spawnp", watch_spawn<true, 1>()},
          {"system", redirect_to(watched_system, real_starts.system)},
          {"popen", redirect_to(watched_popen, real_starts.popen)}};
}

}  // namespace shim
