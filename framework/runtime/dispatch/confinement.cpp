#include "runtime/dispatch/confinement.hpp"

#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/gate.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/runtime.hpp"

namespace shim {
namespace {

// libc takes the rights only from the threads that it knows of.
template <size_t Index>
Redirect watch_change_of_user() {
  using Change = int (*)(uid_t, uid_t, uid_t);
  static shim_any_function real = nullptr;
  const Change watched = [](uid_t first, uid_t second, uid_t third) {
    prepare_for_confinement();
    dismiss_onlooker();
    const int result = reinterpret_cast<Change>(real)(first, second, third);
    recall_onlooker();
    return result;
  };
  return redirect_to(watched, real);
}

shim_any_function real_chroot = nullptr;

bool finds_run() {
  const HostScope scope;
  return !may_have_seccomp_filter() && is_own_process() &&
         Runtime::get().recorder().run().is_there();
}

int watched_chroot(const char* path) {
  prepare_for_confinement();
  const bool has_found_run = finds_run();
  const int result = reinterpret_cast<decltype(&watched_chroot)>(real_chroot)(path);
  // Or a second folder would be made under the new root. A program may come back, as rpm does.
  if (const bool finds_it = finds_run(); finds_it != has_found_run) {
    capture::is_run_over = !finds_it;
  }
  return result;
}

}  // namespace

Redirects confinement_redirects() {
  return {{"chroot", redirect_to(watched_chroot, real_chroot)},
          {"setuid", watch_change_of_user<0>()},
          {"setreuid", watch_change_of_user<1>()},
          {"setresuid", watch_change_of_user<2>()}};
}

void prepare_for_confinement() {
  if (current.gate <= kGateOpen && !may_have_seccomp_filter() && !capture::is_run_over &&
      is_own_process() && Runtime::get().recorder().is_wanted()) {
    const HostScope scope;
    Runtime::get().recorder().ensure_open();
  }
}

}  // namespace shim
