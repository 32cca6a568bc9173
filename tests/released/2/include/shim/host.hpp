// The host as a C++ plugin sees it.
#pragma once

#include <cxxabi.h>
#include <pthread.h>
#include <shim/control.h>
#include <shim/plugin.h>

#include <atomic>
#include <memory>
#include <shim/call.hpp>
#include <shim/setting.hpp>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace shim {

// Runs plugin code. An exception disables the plugin and goes no further.
template <class Body>
inline void contain(const shim_host* const& host, Body&& body) {
  try {
    body();
  } catch (const abi::__forced_unwind&) {
    throw;  // pthread_cancel aborts the program if its unwinding is stopped.
  } catch (const std::exception& error) {
    host->fail(host, error.what());
  } catch (...) {
    host->fail(host, "it threw an exception of an unknown type");
  }
}

// Comma-separated globs; see shim_subscription. Empty matches everything.
struct Filter {
  std::string apis;
  std::string functions;
};

// Stands for a hook that a subscription does not need.
struct NoHook {};

// Handed to a plugin's constructor, and valid for as long as the plugin.
class Host : public InstanceSettings {
 public:
  using InstanceSettings::InstanceSettings;

  std::string_view instance_name() const { return raw()->instance_name; }
  std::string_view run_directory() const { return raw()->run_directory; }
  bool in_program() const { return raw()->stage == SHIM_STAGE_CALLS; }

  void log(const char* message) const { raw()->log(raw(), message); }
  void log(const std::string& message) const { log(message.c_str()); }

  // Promises that the hooks added from now on change no argument, which makes chains a little
  // faster.
  void leave_arguments() { common_flags_ = SHIM_LEAVES_ARGUMENTS; }

  // Hooks for one function and its variants, which take a Call<Function>&. Having no arguments to
  // show, a typed exit hook is not run for an unfinished call.
  template <class Function, class Enter, class Exit>
  void around(Enter enter, Exit exit) {
    subscribe_to<Function>(hooks<Call<Function>>(std::move(enter), std::move(exit)), 0);
  }

  template <class Function, class Enter>
  void on_enter(Enter enter) {
    around<Function>(std::move(enter), NoHook{});
  }

  template <class Function, class Exit>
  void on_exit(Exit exit) {
    around<Function>(NoHook{}, std::move(exit));
  }

  // Hooks for every function that the filter matches, which take an AnyCall&.
  template <class Enter, class Exit>
  void around(const Filter& filter, Enter enter, Exit exit) {
    add(filter, hooks(std::move(enter), std::move(exit)), nullptr, 0);
  }

  template <class Enter>
  void on_enter(const Filter& filter, Enter enter) {
    around(filter, std::move(enter), NoHook{});
  }

  template <class Exit>
  void on_exit(const Filter& filter, Exit exit) {
    around(filter, NoHook{}, std::move(exit));
  }

  // A hook in place of the rest of the chain, which takes a Wrapped<Call<Function>>& and may let it
  // proceed any number of times; see SHIM_WRAP.
  template <class Function, class Hook>
  void wrap(Hook hook) {
    subscribe_to<Function>(wrapper<Call<Function>>(std::move(hook)), SHIM_WRAP);
  }

  // The same for every function that the filter matches, with a Wrapped<AnyCall>&.
  template <class Hook>
  void wrap(const Filter& filter, Hook hook) {
    add(filter, wrapper<AnyCall>(std::move(hook)), nullptr, SHIM_WRAP);
  }

  // Only for those of them of which `is_wanted(const shim_function&)` is true.
  template <class Test, class Hook>
  void wrap(const Filter& filter, Test is_wanted, Hook hook) {
    for_each_function(
        filter,
        [is_wanted, made = wrapper<AnyCall>(std::move(hook))](const shim_function& function,
                                                              uint32_t) {
          return is_wanted(function) ? made : shim_hooks{};
        },
        SHIM_WRAP);
  }

  // The library's own function, which no plugin sees. It is null while that library is not loaded,
  // as in the constructor, or if the run has no adapter for it.
  template <class Function>
  typename Function::Pointer real() const {
    static std::atomic<void (*const*)()> known;
    auto* address = known.load(std::memory_order_acquire);
    if (address == nullptr) {
      require_abi_1_1("real");
      address = raw()->real(raw(), Function::shim_api, Function::shim_name);
      known.store(address, std::memory_order_release);
    }
    return address != nullptr ? reinterpret_cast<typename Function::Pointer>(*address) : nullptr;
  }

  // For hooks that differ by function. `choose(const shim_function&, uint32_t id)` runs once for
  // each, and returns what `hooks` makes, or empty shim_hooks to pass the function over.
  template <class Choose>
  void for_each_function(const Filter& filter, Choose choose, uint32_t subscription_flags = 0) {
    struct Chooser {
      const shim_host* host;
      Choose choose;
    };
    const auto prepare = [](const shim_function* function, uint32_t id, shim_hooks* hooks) {
      auto& chooser = *static_cast<Chooser*>(std::exchange(*hooks, {}).data);
      contain(chooser.host, [&] { *hooks = chooser.choose(*function, id); });
      return hooks->enter != nullptr || hooks->exit != nullptr;
    };
    add(filter, {nullptr, nullptr, keep(Chooser{raw(), std::move(choose)})}, prepare,
        subscription_flags);
  }

  template <class CallType = AnyCall, class Enter, class Exit>
  shim_hooks hooks(Enter enter, Exit exit) {
    static_assert(std::is_same_v<Enter, NoHook> || std::is_invocable_v<Enter&, CallType&>,
                  "the enter hook does not take this function's Call");
    static_assert(std::is_same_v<Exit, NoHook> || std::is_invocable_v<Exit&, CallType&>,
                  "the exit hook does not take this function's Call");
    using Closure = HookClosure<CallType, Enter, Exit>;
    shim_hooks made{nullptr, nullptr, keep(Closure{raw(), std::move(enter), std::move(exit)})};
    if constexpr (!std::is_same_v<Enter, NoHook>) {
      made.enter = Closure::run_enter;
    }
    if constexpr (!std::is_same_v<Exit, NoHook>) {
      made.exit = Closure::run_exit;
    }
    return made;
  }

  template <class Table>
  const Table* extension(const char* name) const {
    return static_cast<const Table*>(raw()->find_extension(raw(), name));
  }

  void offer_extension(const char* name, const void* table) const {
    if (!raw()->offer_extension(raw(), name, table)) {
      throw std::invalid_argument(std::string("the extension '") + name + "' is offered twice");
    }
  }

  // Turns this instance's hooks on and off with the program's start and stop.
  void follow_start_and_stop(bool recording) const {
    if (const auto* control = extension<shim_control>(SHIM_EXTENSION_CONTROL)) {
      control->follow(raw(), recording);
    }
  }

  // Holds a value for as long as the plugin lives.
  template <class T>
  void* keep(T closure) {
    return closures_.emplace_back(std::make_shared<T>(std::move(closure))).get();
  }

 private:
  template <class CallType, class Enter, class Exit>
  struct HookClosure {
    const shim_host* host;
    Enter enter;
    Exit exit;

    static void run_enter(void* data, shim_call* raw, shim_slot* slot) {
      auto& self = *static_cast<HookClosure*>(data);
      CallType call(*raw, *slot);
      contain(self.host, [&] { self.enter(call); });
    }

    static void run_exit(void* data, shim_call* raw, shim_slot* slot) {
      auto& self = *static_cast<HookClosure*>(data);
      CallType call(*raw, *slot, true);
      if (std::is_same_v<CallType, AnyCall> || !call.unfinished()) {
        contain(self.host, [&] { self.exit(call); });
      }
    }
  };

  template <class CallType, class Hook>
  struct WrapClosure {
    const shim_host* host;
    Hook hook;

    static void run(void* data, shim_call* raw, shim_slot* slot) {
      auto& self = *static_cast<WrapClosure*>(data);
      Wrapped<CallType> call(*raw, *slot);
      try {
        self.hook(call);
      } catch (...) {
        if (call.unfinished()) {
          throw;  // it came out of proceed, and is the program's
        }
        contain(self.host, [] { throw; });
      }
    }
  };

  template <class CallType, class Hook>
  shim_hooks wrapper(Hook hook) {
    static_assert(std::is_invocable_v<Hook&, Wrapped<CallType>&>,
                  "the hook does not take this function's Wrapped call");
    require_abi_1_1("wrap");
    using Closure = WrapClosure<CallType, Hook>;
    return {Closure::run, nullptr, keep(Closure{raw(), std::move(hook)})};
  }

  void require_abi_1_1(const char* service) const {
    if (raw()->abi_minor == 0) {
      throw std::runtime_error(std::string("this Shim is too old for host.") + service);
    }
  }

  template <class Function>
  void subscribe_to(shim_hooks made, uint32_t flags) {
    const auto choose = [made](const shim_function& function, uint32_t) {
      if (function.args_size < sizeof(typename Function::Args) ||
          (function.signature != 0 && function.signature != Function::shim_signature)) {
        throw std::invalid_argument(std::string("it was built for another signature of ") +
                                    function.name + "; rebuild it with this adapter's header");
      }
      return made;
    };
    for_each_function({Function::shim_api, Function::shim_name}, choose, flags);
  }

  void add(const Filter& filter, shim_hooks hooks, decltype(shim_subscription::prepare) prepare,
           uint32_t flags) {
    const shim_subscription subscription{
        sizeof subscription,  filter.apis.c_str(), filter.functions.c_str(), hooks, prepare,
        flags | common_flags_};
    raw()->subscribe(raw(), &subscription);
  }

  std::vector<std::shared_ptr<void>> closures_;
  uint32_t common_flags_ = 0;
};

// A T for each thread, made before the thread's first hook. Keep it as a member of the plugin.
// T is constructed from the Host& if it can be.
template <class T>
class PerThread {
 public:
  explicit PerThread(Host& host) {
    static_assert(alignof(T) <= 16, "thread state is aligned to 16 bytes");
    const shim_thread_state state{sizeof state, sizeof(T), &host, start, end};
    offset_ = host.raw()->add_thread_state(host.raw(), &state);
  }

  T& of(const AnyCall& call) const {
    return *std::launder(reinterpret_cast<T*>(call.raw().thread_memory + offset_));
  }

  // Within shim_call.thread_memory.
  uint32_t offset() const { return offset_; }

 private:
  static void start(void* data, void* state) {
    Host& host = *static_cast<Host*>(data);
    contain(host.raw(), [&] {
      if constexpr (std::is_constructible_v<T, Host&>) {
        new (state) T(host);
      } else {
        new (state) T();
      }
    });
  }

  static void end(void* /*data*/, void* state) { static_cast<T*>(state)->~T(); }

  uint32_t offset_;
};

// While this lives, the thread's calls are not intercepted. Hooks do not need it.
class Unintercepted {
 public:
  explicit Unintercepted(const Host& host) : host_(host.raw()), token_(host_->guard_enter(host_)) {}
  ~Unintercepted() { host_->guard_leave(host_, token_); }
  Unintercepted(const Unintercepted&) = delete;
  Unintercepted& operator=(const Unintercepted&) = delete;

 private:
  const shim_host* host_;
  uintptr_t token_;
};

// Hold this around I/O or sleeping in a hook, which would add a cancellation point to the program.
class Uncancellable {
 public:
  Uncancellable() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_); }
  ~Uncancellable() { pthread_setcancelstate(previous_, nullptr); }
  Uncancellable(const Uncancellable&) = delete;
  Uncancellable& operator=(const Uncancellable&) = delete;

 private:
  int previous_ = 0;
};

}  // namespace shim
