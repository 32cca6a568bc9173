#include "call_messages.hpp"

#include <pthread.h>

#include <vector>

#include "library.hpp"

namespace shim::mpi_companion {
namespace {

using Storage = std::vector<shim_message>;

// Without destructors, which would run before the exit handlers that may still call MPI.
thread_local shim_message_list latest;
thread_local Storage* storage;

Storage& thread_storage() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* ended) {
      delete static_cast<Storage*>(ended);
      storage = nullptr;
    });
    return made;
  }();
  if (storage == nullptr) {
    storage = new Storage;
    pthread_setspecific(key, storage);
  }
  return *storage;
}

}  // namespace

void clear_messages() { latest.count = 0; }

void add_message(const shim_message& message) {
  Storage& messages = thread_storage();
  messages.resize(latest.count);
  messages.push_back(message);
  latest = {messages.data(), messages.size()};
}

}  // namespace shim::mpi_companion

const shim_message_list* shim_mpi_messages(const shim_call* call) {
  const shim_message_list& list = shim::mpi_companion::latest;
  return list.count == 0 || (call->flags & SHIM_CALL_ANSWERED) != 0 ? nullptr : &list;
}
