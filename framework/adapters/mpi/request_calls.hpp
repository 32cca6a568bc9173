// Around the calls that start, complete and drop requests.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "call_messages.hpp"
#include "files.hpp"
#include "requests.hpp"

namespace shim::mpi_companion {

// Uninitialised, and on the stack if it is short: a test that completes nothing must be cheap.
template <class Item>
class Scratch {
 public:
  explicit Scratch(int count)  // NOLINT(cppcoreguidelines-pro-type-member-init)
      : far_(count > kNear ? new Item[static_cast<size_t>(count)] : nullptr) {}

  Item* data() { return far_ != nullptr ? far_.get() : near_.data(); }

 private:
  static constexpr int kNear = 64;

  std::array<Item, kNear> near_;
  std::unique_ptr<Item[]> far_;  // NOLINT(modernize-avoid-c-arrays)
};

// The requests of a wait or a test, whose handles the library overwrites as it completes them. A
// program may move handles about, so only a copy can tell afterwards which request was where.
class Completion {
 public:
  Completion(int count, const MPI_Request* requests)
      : count_(requests != nullptr ? count : 0), requests_(requests), handles_(count_) {
    shim_mpi_latest_file = nullptr;
    MPI_Request* handles = handles_.data();
    for (int index = 0; index < count_; ++index) {
      handles[index] = requests[index];
      __asm__("");  // or the loop becomes a call of memcpy, which is slower for a few
    }
  }

  // After an error, the only sign that a request is complete is that it is gone.
  bool has_gone(int index) { return has(index) && handles_.data()[index] != requests_[index]; }

  void report(int index, const MPI_Status& status, int error) {
    if (has(index)) {
      complete_request(handles_.data()[index], requests_ + index, status, error);
    }
  }

 private:
  bool has(int index) const { return index >= 0 && index < count_; }

  int count_;
  const MPI_Request* requests_;
  Scratch<MPI_Request> handles_;
};

// `flag` is null for a wait. So is `index` for a call with one request.
[[gnu::always_inline]] inline int complete_single(int count, MPI_Request* requests,
                                                  const int* index, const int* flag,
                                                  MPI_Status* status, auto call) {
  MPI_Status own;
  status = status == MPI_STATUS_IGNORE ? &own : status;
  Completion completion(count, requests);
  const int result = call(status);
  clear_messages();
  if (result == MPI_SUCCESS && flag != nullptr && *flag == 0) {
    return result;
  }
  const int which = index != nullptr ? *index : 0;
  if (has_taken_message(result) || completion.has_gone(which)) {
    completion.report(which, *status, result);
  }
  return result;
}

[[gnu::always_inline]] inline int complete_one(auto real, MPI_Request* request,
                                               MPI_Status* status) {
  return complete_single(1, request, nullptr, nullptr, status,
                         [&](MPI_Status* filled) { return real(request, filled); });
}

[[gnu::always_inline]] inline int complete_one(auto real, MPI_Request* request, int* flag,
                                               MPI_Status* status) {
  return complete_single(1, request, nullptr, flag, status,
                         [&](MPI_Status* filled) { return real(request, flag, filled); });
}

[[gnu::always_inline]] inline int complete_any(auto real, int count, MPI_Request* requests,
                                               int* index, MPI_Status* status) {
  return complete_single(count, requests, index, nullptr, status,
                         [&](MPI_Status* filled) { return real(count, requests, index, filled); });
}

[[gnu::always_inline]] inline int complete_any(auto real, int count, MPI_Request* requests,
                                               int* index, int* flag, MPI_Status* status) {
  return complete_single(count, requests, index, flag, status, [&](MPI_Status* filled) {
    return real(count, requests, index, flag, filled);
  });
}

// `completed` says how many statuses the call has filled in. Without `indexes` they are in order.
int complete_several(int count, MPI_Request* requests, const int* indexes, MPI_Status* statuses,
                     auto call, auto completed) {
  Scratch<MPI_Status> own(statuses == MPI_STATUSES_IGNORE ? count : 0);
  statuses = statuses == MPI_STATUSES_IGNORE ? own.data() : statuses;
  Completion completion(count, requests);
  const int result = call(statuses);
  clear_messages();
  const bool has_errors = result != MPI_SUCCESS;
  if (has_errors && shim_mpi_error_class(result) != MPI_ERR_IN_STATUS) {
    return result;
  }
  for (int done = 0, end = completed(has_errors); done < end; ++done) {
    const int error = has_errors ? statuses[done].MPI_ERROR : MPI_SUCCESS;
    if (error != MPI_ERR_PENDING) {
      completion.report(indexes != nullptr ? indexes[done] : done, statuses[done], error);
    }
  }
  return result;
}

int complete_all(auto real, int count, MPI_Request* requests, MPI_Status* statuses) {
  return complete_several(
      count, requests, nullptr, statuses,
      [&](MPI_Status* filled) { return real(count, requests, filled); },
      [&](bool) { return count; });
}

int complete_all(auto real, int count, MPI_Request* requests, int* flag, MPI_Status* statuses) {
  return complete_several(
      count, requests, nullptr, statuses,
      [&](MPI_Status* filled) { return real(count, requests, flag, filled); },
      [&](bool has_errors) { return *flag != 0 || has_errors ? count : 0; });
}

int complete_some(auto real, int count, MPI_Request* requests, int* completed, int* indexes,
                  MPI_Status* statuses) {
  return complete_several(
      count, requests, indexes, statuses,
      [&](MPI_Status* filled) { return real(count, requests, completed, indexes, filled); },
      [&](bool) { return *completed == MPI_UNDEFINED ? 0 : *completed; });
}

// Open MPI may give a persistent request another handle when it starts.
int start_several(int count, MPI_Request* requests, auto call) {
  const std::span places(requests,
                         static_cast<size_t>(requests != nullptr ? std::max(count, 0) : 0));
  std::vector<std::optional<Transfer>> started(places.size());
  {
    const Lock lock(state_mutex());
    for (size_t index = 0; index < places.size(); ++index) {
      Request* request = find_request(places[index], &places[index]);
      if (request != nullptr && request->is_persistent) {
        started[index].emplace(std::move(request->transfer)).post();
        forget_found_request();
      }
    }
  }
  const int result = call();
  clear_messages();
  const Lock lock(state_mutex());
  for (size_t index = 0; index < places.size(); ++index) {
    if (std::optional<Transfer>& transfer = started[index]) {
      result == MPI_SUCCESS ? transfer->report_start() : transfer->take_back();
      add_request(&places[index], std::move(*transfer), true);
    }
  }
  return result;
}

int start(auto real, MPI_Request* request) {
  return start_several(1, request, [&] { return real(request); });
}

int start(auto real, int count, MPI_Request* requests) {
  return start_several(count, requests, [&] { return real(count, requests); });
}

// Before the call, after which another thread's wait may complete the request.
int mark_several_ready(int partitions, MPI_Request handle, auto call) {
  std::optional<Transfer> whole;
  {
    const Lock lock(state_mutex());
    Request* request = find_request(handle, nullptr);
    if (request != nullptr && request->transfer.mark_ready(partitions)) {
      whole = request->transfer;
    }
  }
  const int result = call();
  clear_messages();
  if (whole && result == MPI_SUCCESS) {
    whole->report_send();
  }
  return result;
}

int mark_ready(auto real, int partition, MPI_Request request) {
  return mark_several_ready(1, request, [&] { return real(partition, request); });
}

int mark_ready(auto real, int first, int last, MPI_Request request) {
  return mark_several_ready(last - first + 1, request, [&] { return real(first, last, request); });
}

int mark_ready(auto real, int count, const int* partitions, MPI_Request request) {
  return mark_several_ready(count, request, [&] { return real(count, partitions, request); });
}

int cancel(auto real, MPI_Request* place) {
  if (place != nullptr) {
    const Lock lock(state_mutex());
    if (Request* request = find_request(*place, place)) {
      request->transfer.note_cancel();
    }
  }
  const int result = real(place);
  clear_messages();
  return result;
}

int free_request(auto real, MPI_Request* place) {
  Transfer transfer;
  if (place != nullptr) {
    end_file_request(*place);
    const Lock lock(state_mutex());
    if (Request* request = find_request(*place, place)) {
      transfer = std::move(request->transfer);
      forget_found_request();
    }
  }
  int is_complete = 0;
  MPI_Status status{};
  if (place != nullptr && transfer.is_in_doubt()) {
    SHIM_REAL(MPI_Request_get_status)(*place, &is_complete, &status);
  }
  const int result = real(place);
  clear_messages();
  const Lock lock(state_mutex());
  transfer.abandon(is_complete != 0 ? &status : nullptr);
  return result;
}

}  // namespace shim::mpi_companion
