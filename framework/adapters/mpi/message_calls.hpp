// Around the calls that send and receive. `auto` covers the int and the MPI_Count forms.
#pragma once

#include "call_messages.hpp"
#include "requests.hpp"

namespace shim::mpi_companion {

// The size of what is sent. MPI is asked about the type only once it has accepted it.
struct Payload {
  int64_t count = 0;
  MPI_Datatype type{};

  uint64_t bytes() const { return shim_mpi_bytes(count, type); }
};

inline Order send_to(int destination, int tag) { return {destination, tag, MPI_PROC_NULL, 0}; }
inline Order receive_from(int source, int tag) { return {MPI_PROC_NULL, 0, source, tag}; }

[[gnu::flatten, gnu::noinline]] inline Transfer post(MPI_Comm comm, int to, int send_tag, int from,
                                                     int receive_tag) {
  const Lock lock(state_mutex());
  Transfer transfer(find_communicator(comm), {to, send_tag, from, receive_tag});
  transfer.post();
  return transfer;
}

// Field by field: copying a struct that was just put together stalls the CPU.
[[gnu::always_inline]] inline Transfer post(MPI_Comm comm, const Order& order) {
  return post(comm, order.destination, order.send_tag, order.source, order.receive_tag);
}

[[gnu::flatten, gnu::noinline]] inline void end_now(Transfer& transfer, Payload payload,
                                                    const MPI_Status& status, int result) {
  clear_messages();
  const bool has_happened = has_taken_message(result);
  transfer.set_bytes(has_happened ? payload.bytes() : 0);
  const Lock lock(state_mutex());
  if (has_happened) {
    transfer.report_send();
    transfer.report_receive(status, result);
  } else {
    transfer.take_back();
  }
}

[[gnu::flatten, gnu::noinline]] inline void end_later(Transfer& transfer, Payload payload,
                                                      const MPI_Request* request, int result) {
  clear_messages();
  transfer.set_bytes(result == MPI_SUCCESS ? payload.bytes() : 0);
  const Lock lock(state_mutex());
  if (result == MPI_SUCCESS) {
    transfer.report_start();
    add_request(request, std::move(transfer));
  } else {
    transfer.take_back();
  }
}

// `call` takes the status to fill in.
int transfer_now(MPI_Comm comm, const Order& order, Payload payload, MPI_Status* status,
                 auto call) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  Transfer transfer = post(comm, order);
  const int result = call(status);
  end_now(transfer, payload, *status, result);
  return result;
}

int transfer_later(MPI_Comm comm, const Order& order, Payload payload, MPI_Request* request,
                   auto call) {
  Transfer transfer = post(comm, order);
  const int result = call();
  end_later(transfer, payload, request, result);
  return result;
}

inline int add_persistent(int result, MPI_Comm comm, const Order& order, Payload payload,
                          MPI_Request* request) {
  clear_messages();
  if (result == MPI_SUCCESS) {
    const uint64_t bytes = payload.bytes();
    const Lock lock(state_mutex());
    Transfer transfer(find_communicator(comm), order);
    transfer.set_bytes(bytes);
    add_request(request, std::move(transfer), true);
  }
  return result;
}

int send(auto real, const void* data, auto count, MPI_Datatype type, int to, int tag,
         MPI_Comm comm) {
  return transfer_now(comm, send_to(to, tag), {count, type}, MPI_STATUS_IGNORE,
                      [&](MPI_Status*) { return real(data, count, type, to, tag, comm); });
}

int start_send(auto real, const void* data, auto count, MPI_Datatype type, int to, int tag,
               MPI_Comm comm, MPI_Request* request) {
  return transfer_later(comm, send_to(to, tag), {count, type}, request,
                        [&] { return real(data, count, type, to, tag, comm, request); });
}

int prepare_send(auto real, const void* data, auto count, MPI_Datatype type, int to, int tag,
                 MPI_Comm comm, MPI_Request* request) {
  return add_persistent(real(data, count, type, to, tag, comm, request), comm, send_to(to, tag),
                        {count, type}, request);
}

int receive(auto real, void* data, auto count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
            MPI_Status* status) {
  return transfer_now(comm, receive_from(from, tag), {}, status, [&](MPI_Status* filled) {
    return real(data, count, type, from, tag, comm, filled);
  });
}

int start_receive(auto real, void* data, auto count, MPI_Datatype type, int from, int tag,
                  MPI_Comm comm, MPI_Request* request) {
  return transfer_later(comm, receive_from(from, tag), {}, request,
                        [&] { return real(data, count, type, from, tag, comm, request); });
}

int prepare_receive(auto real, void* data, auto count, MPI_Datatype type, int from, int tag,
                    MPI_Comm comm, MPI_Request* request) {
  return add_persistent(real(data, count, type, from, tag, comm, request), comm,
                        receive_from(from, tag), {}, request);
}

int exchange(auto real, const void* out, auto count, MPI_Datatype type, int to, int send_tag,
             void* in, auto room, MPI_Datatype in_type, int from, int receive_tag, MPI_Comm comm,
             MPI_Status* status) {
  return transfer_now(comm, {to, send_tag, from, receive_tag}, {count, type}, status,
                      [&](MPI_Status* filled) {
                        return real(out, count, type, to, send_tag, in, room, in_type, from,
                                    receive_tag, comm, filled);
                      });
}

int exchange(auto real, void* data, auto count, MPI_Datatype type, int to, int send_tag, int from,
             int receive_tag, MPI_Comm comm, MPI_Status* status) {
  return transfer_now(
      comm, {to, send_tag, from, receive_tag}, {count, type}, status, [&](MPI_Status* filled) {
        return real(data, count, type, to, send_tag, from, receive_tag, comm, filled);
      });
}

int start_exchange(auto real, const void* out, auto count, MPI_Datatype type, int to, int send_tag,
                   void* in, auto room, MPI_Datatype in_type, int from, int receive_tag,
                   MPI_Comm comm, MPI_Request* request) {
  return transfer_later(comm, {to, send_tag, from, receive_tag}, {count, type}, request, [&] {
    return real(out, count, type, to, send_tag, in, room, in_type, from, receive_tag, comm,
                request);
  });
}

int start_exchange(auto real, void* data, auto count, MPI_Datatype type, int to, int send_tag,
                   int from, int receive_tag, MPI_Comm comm, MPI_Request* request) {
  return transfer_later(comm, {to, send_tag, from, receive_tag}, {count, type}, request, [&] {
    return real(data, count, type, to, send_tag, from, receive_tag, comm, request);
  });
}

template <shim_message_role Role>
int prepare_partitions(auto real, auto* data, int partitions, MPI_Count count, MPI_Datatype type,
                       int peer, int tag, MPI_Comm comm, MPI_Info info, MPI_Request* request) {
  const int result = real(data, partitions, count, type, peer, tag, comm, info, request);
  clear_messages();
  if (result == MPI_SUCCESS && peer != MPI_PROC_NULL) {
    const uint64_t bytes = shim_mpi_bytes(count * partitions, type);
    const Lock lock(state_mutex());
    if (const SharedCommunicator communicator = find_communicator(comm)) {
      shim_message model = communicator->pair_partitions(Role, peer, tag);
      model.bytes = bytes;
      add_request(request, Transfer::repeating(model, partitions), true);
    }
  }
  return result;
}

inline void report_probed(MPI_Comm comm, const MPI_Status& status) {
  const Lock lock(state_mutex());
  const Communicator* communicator = peek_communicator(comm);
  if (communicator != nullptr && status.MPI_SOURCE != MPI_PROC_NULL) {
    if (const auto message = communicator->probe({status.MPI_SOURCE, status.MPI_TAG})) {
      add_message(*message);
    }
  }
}

int probe(auto real, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  const int result = real(from, tag, comm, status);
  clear_messages();
  if (result == MPI_SUCCESS) {
    report_probed(comm, *status);
  }
  return result;
}

int probe(auto real, int from, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  const int result = real(from, tag, comm, flag, status);
  clear_messages();
  if (result == MPI_SUCCESS && *flag != 0) {
    report_probed(comm, *status);
  }
  return result;
}

inline void keep_matched(Transfer transfer, MPI_Message message, const MPI_Status& status) {
  const Lock lock(state_mutex());
  transfer.match(status);
  add_matched(message, std::move(transfer));
}

int match(auto real, int from, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  const int result = real(from, tag, comm, message, status);
  clear_messages();
  if (result == MPI_SUCCESS) {
    keep_matched(post(comm, receive_from(from, tag)), *message, *status);
  }
  return result;
}

int match(auto real, int from, int tag, MPI_Comm comm, int* flag, MPI_Message* message,
          MPI_Status* status) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  const int result = real(from, tag, comm, flag, message, status);
  clear_messages();
  if (result == MPI_SUCCESS && *flag != 0) {
    keep_matched(post(comm, receive_from(from, tag)), *message, *status);
  }
  return result;
}

inline Transfer claim_matched(const MPI_Message* message) {
  const Lock lock(state_mutex());
  return message != nullptr ? take_matched(*message) : Transfer();
}

int receive_matched(auto real, void* data, auto count, MPI_Datatype type, MPI_Message* message,
                    MPI_Status* status) {
  MPI_Status own{};
  status = status == MPI_STATUS_IGNORE ? &own : status;
  Transfer transfer = claim_matched(message);
  const int result = real(data, count, type, message, status);
  clear_messages();
  if (has_taken_message(result)) {
    const Lock lock(state_mutex());
    transfer.report_receive(*status, result);
  }
  return result;
}

int start_matched(auto real, void* data, auto count, MPI_Datatype type, MPI_Message* message,
                  MPI_Request* request) {
  Transfer transfer = claim_matched(message);
  const int result = real(data, count, type, message, request);
  clear_messages();
  if (result == MPI_SUCCESS) {
    const Lock lock(state_mutex());
    transfer.report_start();
    add_request(request, std::move(transfer));
  }
  return result;
}

}  // namespace shim::mpi_companion
