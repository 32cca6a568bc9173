// An adapter's side of being a runtime's tool: the host, and the calls that are open on a thread.
#pragma once

#include <pthread.h>
#include <shim/source.h>

#include <shim/support/described.hpp>
#include <vector>

namespace shim::written {

// Set by open_api.
inline const shim_source_host* host = nullptr;

// Returns a shim_api_use.
inline uint32_t open_api(const char* api) {
  const shim_source_host* found = shim_connect("libshim.so");
  // After shim_ctl attach, the environment asks for nothing.
  if (void* attach = found == nullptr ? dlsym(RTLD_DEFAULT, "shim_attach") : nullptr) {
    found = reinterpret_cast<shim_attach_function>(attach)(SHIM_ABI_MAJOR);
  }
  const uint32_t use = found != nullptr ? found->open_adapter(api) : uint32_t{SHIM_API_OFF};
  if (use != SHIM_API_OFF) {
    host = found;
  }
  return use;
}

// Around the adapter's own allocations and calls.
class Unseen {
 public:
  Unseen() = default;
  ~Unseen() { host->guard_leave(token_); }
  Unseen(const Unseen&) = delete;
  Unseen& operator=(const Unseen&) = delete;

 private:
  uintptr_t token_ = host->guard_enter();
};

// A call that ends at once.
inline void report(shim_binding& binding, Words words) {
  host->exit(host->enter(&binding, &words, nullptr, nullptr), &words, nullptr);
}

// A call from one callback to another.
struct OpenCall {
  void enter() { token = host->enter(binding, &words, nullptr, nullptr); }
  void exit() {
    host->exit(token, &words, nullptr);
    token = 0;
  }

  shim_binding* binding;
  Words words;
  uint64_t token = 0;
};

// The calling thread's. It is no thread_local, since runtimes call back after those are destroyed.
template <class Call>
std::vector<Call>& open_calls() {
  using Calls = std::vector<Call>;
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* calls) {
      const Unseen unseen;
      delete static_cast<Calls*>(calls);
    });
    return made;
  }();
  auto* calls = static_cast<Calls*>(pthread_getspecific(key));
  if (calls == nullptr) {
    const Unseen unseen;
    calls = new Calls();
    pthread_setspecific(key, calls);
  }
  return *calls;
}

template <class Call>
void begin_call(std::vector<Call>& calls, const Call& call) {
  if (calls.size() == calls.capacity()) {
    const Unseen unseen;
    calls.reserve(2 * calls.size() + 16);
  }
  calls.emplace_back(call).enter();
}

}  // namespace shim::written
