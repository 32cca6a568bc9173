#include "adapters/openacc/gcc_entries.hpp"

#include <utility>

#include "base/text.hpp"
#include "runtime/redirect/library_copies.hpp"

#ifdef __clang__
#define SHIM_MAY_JUMP __attribute__((no_sanitize("thread", "address")))
#define SHIM_JUMP __attribute__((musttail))
#else
#define SHIM_MAY_JUMP \
  __attribute__((optimize("O2", "optimize-sibling-calls"), no_sanitize("thread", "address")))
#define SHIM_JUMP
#endif

namespace shim::written {
namespace {

// The first runs a body. On the host, the others do nothing.
constexpr std::array kEntries{"GOACC_parallel_keyed", "GOACC_data_start", "GOACC_data_end",
                              "GOACC_enter_data",     "GOACC_exit_data",  "GOACC_enter_exit_data",
                              "GOACC_update"};

thread_local const void* place_of_entry = nullptr;

[[gnu::noinline]] bool is_inner_entry(const void* place) {
  place_of_entry = place;
  return is_in_compute_construct();
}

template <size_t Copy, size_t Index>
struct Entry {
  // It jumps, since any number of further arguments may lie on the stack.
  SHIM_MAY_JUMP static void call(int64_t flags, void (*body)(void*), int64_t count, void* data,
                                 int64_t fifth, int64_t sixth) {
    if (!is_inner_entry(__builtin_return_address(0))) {
      SHIM_JUMP return reinterpret_cast<decltype(&call)>(real)(flags, body, count, data, fifth,
                                                               sixth);
    }
    if (Index == 0) {
      run_inner_construct(body, data);
    }
  }

  static inline shim_any_function real = nullptr;
};

template <size_t Copy>
struct Entries {
  static Redirects redirects() {
    return []<size_t... Indexes>(std::index_sequence<Indexes...>) {
      return Redirects{{kEntries[Indexes],
                        redirect_to(Entry<Copy, Indexes>::call, Entry<Copy, Indexes>::real)}...};
    }
    (std::make_index_sequence<kEntries.size()>());
  }
};

}  // namespace

shim_any_function watch_gcc_entries(const LoadedObject& libgomp,
                                    const std::vector<LoadedObject>& objects) {
  static constinit LibraryCopies copies;
  shim_any_function add = nullptr;
  if (!copies.has(libgomp)) {
    redirect(libgomp, {{"acc_prof_register", {nullptr, &add}}}, {});  // which only finds it
  }
  if (add != nullptr && !copies.add<Entries>(libgomp, objects)) {
    throw Error("the process has more than {} copies of libgomp", LibraryCopies::kMost);
  }
  return add;
}

int64_t take_place_of_entry() {
  return reinterpret_cast<int64_t>(std::exchange(place_of_entry, nullptr));
}

}  // namespace shim::written
