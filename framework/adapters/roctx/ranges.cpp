// ROCTX: ranges, marks and thread names. The library's functions still run, so that the program
// gets their results and AMD's tools see them too.
#include <shim/attach.h>
#include <unistd.h>

#include <shim/support/libc.hpp>
#include <shim/support/tool_ranges.hpp>
#include <utility>

#include "base/text.hpp"
#include "runtime/redirect/library_copies.hpp"
#include "runtime/redirect/undo.hpp"

namespace shim::written {
namespace {

constexpr const char* kApi = "roctx";
constexpr shim_function kPushed = pushed_ranges_of(kApi);
constexpr shim_function kMarkedOrStarted = free_ranges_of(kApi);

shim_binding* binding_of(const shim_function& model, const char* message) {
  return host->named(&model, message != nullptr && *message != '\0' ? message : kUnnamedRange);
}

// By the ids that the libraries have given them.
class StartedRanges {
 public:
  void start(uint32_t key, const char* message) {
    const uint32_t id = ranges_.begin(binding_of(kMarkedOrStarted, message));
    for (size_t step = 0; id != 0 && step < slots_.size(); ++step) {
      if (uint64_t unused = 0;
          slot(key, step).compare_exchange_strong(unused, uint64_t{key} << 32 | id)) {
        return;
      }
    }
  }

  void stop(uint32_t key) {
    for (size_t step = 0; step < slots_.size(); ++step) {
      if (uint64_t held = slot(key, step);
          held != 0 && held >> 32 == key && slot(key, step).compare_exchange_strong(held, 0)) {
        ranges_.end(static_cast<uint32_t>(held));
        return;
      }
    }
  }

  void forget_all() {
    for (std::atomic<uint64_t>& each : slots_) {
      ranges_.destroy(each != 0 ? static_cast<uint32_t>(each.exchange(0)) : 0);
    }
  }

 private:
  std::atomic<uint64_t>& slot(uint32_t key, size_t step) {
    return slots_[(key + step) % slots_.size()];
  }

  FreeRanges ranges_;
  std::array<std::atomic<uint64_t>, 32768> slots_{};  // more than there can be ranges
};

constinit StartedRanges started;

// One library may pass its calls on to another.
thread_local bool is_in_library = false;

template <class Result, class... Arguments>
Result call_library(shim_any_function function, Arguments... arguments) {
  struct Scope {
    bool was_in_library = std::exchange(is_in_library, true);
    ~Scope() { is_in_library = was_in_library; }
  } const scope;
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

template <size_t Copy>
struct Wrappers {
  static uint32_t key_of(uint64_t id) {
    return static_cast<uint32_t>(id * LibraryCopies::kMost + Copy);
  }

  static void mark(const char* message) {
    if (!is_in_library) {
      report(*binding_of(kMarkedOrStarted, message), {0});
    }
    call_library<void>(real_mark, message);
  }

  static int push(const char* message) {
    const int depth = call_library<int>(real_push, message);
    if (!is_in_library) {
      push_range(kApi, binding_of(kPushed, message));
    }
    return depth;
  }

  static int pop() {
    if (!is_in_library) {
      pop_range(kApi);
    }
    return call_library<int>(real_pop);
  }

  static uint64_t start(const char* message) {
    const auto id = call_library<uint64_t>(real_start, message);
    if (!is_in_library) {
      started.start(key_of(id), message);
    }
    return id;
  }

  static void stop(uint64_t id) {
    if (!is_in_library) {
      started.stop(key_of(id));
    }
    call_library<void>(real_stop, id);
  }

  static int name_thread(const char* name) {
    if (name != nullptr) {
      host->name_thread(static_cast<uint32_t>(libc::gettid()), name);
    }
    return call_library<int>(real_name_thread, name);
  }

  static Redirects redirects() {
    return {{"roctxMarkA", redirect_to(mark, real_mark)},
            {"roctxRangePushA", redirect_to(push, real_push)},
            {"roctxRangePop", redirect_to(pop, real_pop)},
            {"roctxRangeStartA", redirect_to(start, real_start)},
            {"roctxRangeStop", redirect_to(stop, real_stop)},
            {"roctxNameOsThread", redirect_to(name_thread, real_name_thread)}};
  }

  static inline shim_any_function real_mark, real_push, real_pop, real_start, real_stop,
      real_name_thread;
};

void notice_libraries() {
  static constinit LibraryCopies copies;
  if (host == nullptr && open_api(kApi) == SHIM_API_OFF) {
    return;
  }
  if (host->find_extension(SHIM_EXTENSION_ATTACH) != nullptr) {
    prepare_to_undo();
  }
  const std::vector<LoadedObject> objects = LoadedObject::all();
  for (const LoadedObject& object : objects) {
    const std::string_view soname = object.soname();
    try {
      if ((soname.starts_with("libroctx64") || soname.starts_with("librocprofiler-sdk-roctx")) &&
          !copies.add<Wrappers>(object, objects)) {
        throw Error("the process has more than {} such libraries", LibraryCopies::kMost);
      }
    } catch (const Error& error) {
      host->warn(format("the ranges of {} are not recorded: {}", soname, error.what()).c_str());
    }
  }
}

// It has no function, and stands for the library where the host asks which one this is.
constinit shim_binding no_binding{};

}  // namespace

SHIM_EXTERN SHIM_EXPORT void shim_adapter_leave(bool is_locked) {
  if (is_locked) {
    undo_redirects();
    started.forget_all();
  }
}

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{
    sizeof(shim_adapter), SHIM_ABI_MAJOR, SHIM_ABI_MINOR, &no_binding, 0, notice_libraries};

}  // namespace shim::written
