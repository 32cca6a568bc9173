// Everything that exists between synInitialize and synDestroy.
#pragma once

#include <mutex>

#include "core/device.hpp"
#include "core/recipe.hpp"

namespace synapse {

// Never the same twice in a process.
uint64_t unique_number();

// A handle is a number and not an address, so a stale or made-up one is found out.
template <class Handle, class Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle add(Object object) {
    const auto handle = reinterpret_cast<Handle>(unique_number());
    objects_.emplace(handle, std::make_shared<Object>(std::move(object)));
    return handle;
  }

  const std::shared_ptr<Object>& share(Handle handle) const {
    const auto found = objects_.find(handle);
    require(found != objects_.end(), "{} is not a live {}", static_cast<void*>(handle), kind_);
    return found->second;
  }

  Object& operator[](Handle handle) const { return *share(handle); }

  void remove(Handle handle) {
    share(handle);
    objects_.erase(handle);
  }

  template <class Predicate>
  void remove_if(const Predicate& is_doomed) {
    std::erase_if(objects_, [&](const auto& entry) { return is_doomed(*entry.second); });
  }

 private:
  const char* kind_;
  std::map<Handle, std::shared_ptr<Object>> objects_;
};

struct State {
  KernelTable kernels;
  std::map<synDeviceId, std::shared_ptr<Device>> devices;
  Handles<synStreamHandle, Stream> streams{"stream"};
  Handles<synEventHandle, Event> events{"event"};
  Handles<synGraphHandle, Graph> graphs{"graph"};
  Handles<synSectionHandle, Section> sections{"section"};
  Handles<synTensor, Tensor> tensors{"tensor"};
  Handles<synRecipeHandle, Recipe> recipes{"recipe"};

  const std::shared_ptr<Device>& device(synDeviceId id) const;
};

// The state, under the library's one lock. Nothing waits for a device while it holds this.
class Locked {
 public:
  Locked();
  State* operator->() const { return state_; }
  State& operator*() const { return *state_; }

 private:
  std::unique_lock<std::mutex> lock_;
  State* state_;
};

bool is_initialized();
void install_state(std::unique_ptr<State> state);
std::unique_ptr<State> take_state();

// The child of a fork has no device threads, so it starts again from synInitialize.
void forget_state_after_fork();

}  // namespace synapse
