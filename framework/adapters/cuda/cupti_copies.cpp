#include "cupti_copies.hpp"

#include <unistd.h>

#include <array>
#include <mutex>
#include <shim/support/loaded_library.hpp>
#include <stdexcept>

#include "runtime/redirect/redirect.hpp"

namespace shim::cuda {
namespace {

constexpr std::string_view kCuptiPrefix = "libcupti";

// Where the loader would look for us, apart from its cache. A library that is opened by its soname
// keeps that name for good.
std::string find_cupti() {
  Dl_info own{};
  void* handle = nullptr;
  Dl_serinfo size{};
  if (dladdr1(reinterpret_cast<void*>(&find_cupti), &own, &handle, RTLD_DL_LINKMAP) != 0 &&
      dlinfo(handle, RTLD_DI_SERINFOSIZE, &size) == 0) {
    std::vector<Dl_serinfo> room(size.dls_size / sizeof size + 1, size);
    dlinfo(handle, RTLD_DI_SERINFO, room.data());
    for (const Dl_serpath& folder : std::span(room.front().dls_serpath, size.dls_cnt)) {
      if (std::string path = std::string(folder.dls_name) + "/" SHIM_CUPTI_SONAME;
          access(path.c_str(), R_OK) == 0) {
        return path;
      }
    }
  }
  return SHIM_CUPTI_SONAME;
}

// None of the watched functions has more than four arguments, or any that is not a word.
template <size_t Copy, int Index, void (*Notify)()>
Redirect watch_function() {
  using Function = int (*)(void*, void*, void*, void*);
  static shim_any_function real = nullptr;
  const Function watched = [](void* first, void* second, void* third, void* fourth) {
    Notify();
    return reinterpret_cast<Function>(real)(first, second, third, fourth);
  };
  return redirect_to(watched, real);
}

template <size_t Copy>
Redirects client_redirects() {
  return {{"cuptiSubscribe", watch_function<Copy, 0, on_subscribing>()},
          {"cuptiSubscribe_v2", watch_function<Copy, 1, on_subscribing>()},
          {"cuptiActivityRegisterCallbacks", watch_function<Copy, 2, on_taking_records>()}};
}

}  // namespace

void watch_cupti_copies() {
  constexpr std::array kRedirects{client_redirects<0>, client_redirects<1>, client_redirects<2>};
  static std::mutex mutex;
  static std::array<uintptr_t, kRedirects.size()> bases{};
  const std::vector<LoadedObject> objects = LoadedObject::all();
  const std::scoped_lock lock(mutex);
  for (const LoadedObject& object : objects) {
    auto* free = std::ranges::find(bases, 0);
    if (file_name_of(object.path()).starts_with(kCuptiPrefix) && free != bases.end() &&
        std::ranges::count(bases, object.base()) == 0) {
      *free = object.base();
      redirect(object, kRedirects.at(static_cast<size_t>(free - bases.begin()))(), objects);
    }
  }
}

void* open_cupti() {
  const std::string own = loaded_library({kCuptiPrefix});
  const std::string path = own.empty() ? find_cupti() : own;
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NODELETE);
  if (library == nullptr) {
    throw std::runtime_error(std::string(dlerror()) + "; add CUPTI's folder to LD_LIBRARY_PATH");
  }
  watch_cupti_copies();
  // A library that the program loads later may need a newer CUPTI, and must not be given ours.
  for (const LoadedObject& object : LoadedObject::all()) {
    if (own.empty() && object.path() == path) {
      object.give_up_soname();
    }
  }
  return library;
}

}  // namespace shim::cuda
