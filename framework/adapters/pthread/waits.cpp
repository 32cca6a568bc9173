// The pthread calls that wait. A lock that is free goes by unseen, so that a program's millions of
// those cost next to nothing and each real wait can have its stack.
#include <pthread.h>
#include <shim/source.h>

#include <cerrno>
#include <shim/support/described.hpp>
#include <utility>

namespace shim::written {
namespace {

// These all take up to four words, in registers, and return an int, so one type serves them all.
using AnyWait = int (*)(int64_t, int64_t, int64_t, int64_t);

// Returns EBUSY if the call would wait, and otherwise does it.
using Attempt = int (*)(int64_t object);

template <class Lock, int (*Try)(Lock*)>
int attempt(int64_t object) {
  return Try(reinterpret_cast<Lock*>(object));
}

constexpr Attempt kMutex = attempt<pthread_mutex_t, pthread_mutex_trylock>;
constexpr Attempt kReader = attempt<pthread_rwlock_t, pthread_rwlock_tryrdlock>;
constexpr Attempt kWriter = attempt<pthread_rwlock_t, pthread_rwlock_trywrlock>;
constexpr Attempt kSpin = attempt<pthread_spinlock_t, pthread_spin_trylock>;
constexpr Attempt kAlwaysWaits = [](int64_t) { return EBUSY; };

constexpr Word pointer(const char* name) { return {name, SHIM_FACT_NUMBER, &kPointer}; }
constexpr Word kClock{"clockid", SHIM_FACT_NUMBER, &kInt};
constexpr Word kDeadline = pointer("abstime");

struct Wait {
  const char* name;
  Attempt attempt;
  Signature signature;
};

constexpr std::array kWaits{
    Wait{"pthread_mutex_lock", kMutex, {pointer("mutex")}},
    Wait{"pthread_mutex_timedlock", kMutex, {pointer("mutex"), kDeadline}},
    Wait{"pthread_mutex_clocklock", kMutex, {pointer("mutex"), kClock, kDeadline}},
    Wait{"pthread_rwlock_rdlock", kReader, {pointer("rwlock")}},
    Wait{"pthread_rwlock_timedrdlock", kReader, {pointer("rwlock"), kDeadline}},
    Wait{"pthread_rwlock_clockrdlock", kReader, {pointer("rwlock"), kClock, kDeadline}},
    Wait{"pthread_rwlock_wrlock", kWriter, {pointer("rwlock")}},
    Wait{"pthread_rwlock_timedwrlock", kWriter, {pointer("rwlock"), kDeadline}},
    Wait{"pthread_rwlock_clockwrlock", kWriter, {pointer("rwlock"), kClock, kDeadline}},
    Wait{"pthread_spin_lock", kSpin, {pointer("lock")}},
    Wait{"pthread_cond_wait", kAlwaysWaits, {pointer("cond"), pointer("mutex")}},
    Wait{"pthread_cond_timedwait", kAlwaysWaits, {pointer("cond"), pointer("mutex"), kDeadline}},
    Wait{"pthread_cond_clockwait",
         kAlwaysWaits,
         {pointer("cond"), pointer("mutex"), kClock, kDeadline}},
    Wait{"pthread_barrier_wait", kAlwaysWaits, {pointer("barrier")}},
    Wait{"pthread_join", kAlwaysWaits, {pointer("thread"), pointer("retval")}}};

constexpr std::array kErrors{shim_constant{"EDEADLK", EDEADLK}, shim_constant{"EINVAL", EINVAL},
                             shim_constant{"EOWNERDEAD", EOWNERDEAD}, shim_constant{"EPERM", EPERM},
                             shim_constant{"ETIMEDOUT", ETIMEDOUT}};
constexpr shim_type kStatus{
    sizeof(shim_type), SHIM_TYPE_SIGNED, "int", sizeof(int), 0, kErrors.size(), 0,
    kErrors.data(),    nullptr};

int64_t read_error(const shim_call* call) {
  const int status = *static_cast<const int*>(call->result);
  return status == PTHREAD_BARRIER_SERIAL_THREAD ? 0 : status;
}

constexpr std::array kFacts{
    shim_fact{"place", [](const shim_call*) -> int64_t { return SHIM_PLACE_HERE; }, nullptr,
              SHIM_FACT_PLACE, 0},
    shim_fact{"object", read_word<0>, nullptr, SHIM_FACT_NUMBER, 0},
    shim_fact{"error", read_error, &kStatus, SHIM_FACT_ERROR, 0}};

template <size_t Index>
constexpr shim_function kFunction = [] {
  const uint64_t awaited = kWaits[Index].attempt == kAlwaysWaits ? SHIM_TRAIT_WAITS_FOR_THREAD
                                                                 : SHIM_TRAIT_WAITS_FOR_LOCK;
  shim_function function = describe("pthread", kWaits[Index].name, SHIM_KIND_SYNC,
                                    kWaits[Index].signature, awaited | SHIM_TRAIT_ALWAYS_WAITS);
  function.result = &kStatus;
  function.facts = kFacts.data();
  function.fact_count = kFacts.size();
  return function;
}();

extern std::array<shim_binding, kWaits.size()> bindings;

template <size_t Index>
void call_real(void* args, void* result) {
  const Words& words = *static_cast<const Words*>(args);
  *static_cast<int*>(result) =
      reinterpret_cast<AnyWait>(bindings[Index].real)(words[0], words[1], words[2], words[3]);
}

template <size_t Index>
int wrapper(int64_t object, int64_t second, int64_t third, int64_t fourth) {
  const shim_chain* chain = shim_chain_of(&bindings[Index]);
  if (chain == nullptr) {
    return reinterpret_cast<AnyWait>(bindings[Index].real)(object, second, third, fourth);
  }
  int status = kWaits[Index].attempt(object);
  if (status == EBUSY) {
    Words words{object, second, third, fourth};
    chain->invoke(chain, &words, &status);
  }
  return status;
}

template <size_t... Indexes>
std::array<shim_binding, kWaits.size()> make_bindings(
    std::index_sequence<Indexes...> /*all*/) noexcept {
  return {shim_binding{nullptr, nullptr, &kFunction<Indexes>, call_real<Indexes>,
                       reinterpret_cast<shim_any_function>(&wrapper<Indexes>)}...};
}

std::array<shim_binding, kWaits.size()> bindings =
    make_bindings(std::make_index_sequence<kWaits.size()>());

}  // namespace

SHIM_EXTERN SHIM_EXPORT const shim_adapter shim_adapter_entry{sizeof(shim_adapter), SHIM_ABI_MAJOR,
                                                              SHIM_ABI_MINOR,       bindings.data(),
                                                              bindings.size(),      nullptr};

}  // namespace shim::written
