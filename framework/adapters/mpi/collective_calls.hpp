// Around the collectives. Each struct says, from a call's arguments, what this rank's share is.
// Only the arguments that the standard calls significant on this rank may be looked at.
#pragma once

#include <algorithm>
#include <tuple>

#include "call_messages.hpp"
#include "requests.hpp"

namespace shim::mpi_companion {

struct Share {
  uint64_t bytes = 0;
  shim_pattern pattern = SHIM_PATTERN_OTHER;
  int root = MPI_PROC_NULL;
};

// From one count or type for all ranks, or from an array of them.
template <class Given>
auto item(Given given, int rank) {
  if constexpr (std::is_integral_v<Given> || std::is_same_v<Given, MPI_Datatype>) {
    return given;
  } else {
    return given[rank];
  }
}

uint64_t total_bytes(auto counts, auto types, int ranks) {
  if constexpr (!std::is_pointer_v<decltype(counts)>) {
    return shim_mpi_bytes(counts * int64_t{ranks}, types);
  }
  uint64_t bytes = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    bytes += shim_mpi_bytes(item(counts, rank), item(types, rank));
  }
  return bytes;
}

bool has_data_for_all(auto counts, MPI_Datatype type, int ranks) {
  int64_t least = item(counts, 0);
  for (int rank = 1; std::is_pointer_v<decltype(counts)> && rank < ranks; ++rank) {
    least = std::min<int64_t>(least, item(counts, rank));
  }
  return shim_mpi_bytes(least, type) > 0;
}

// Without data a library need not make anybody wait.
inline shim_pattern pattern_if(bool has_data, shim_pattern pattern) {
  return has_data ? pattern : SHIM_PATTERN_OTHER;
}

inline int peer_count(const Members& members) { return static_cast<int>(members.peers.size()); }

// On an intercommunicator the root's group has no blocks of its own.
inline bool has_block(int root) { return root != MPI_ROOT && root != MPI_PROC_NULL; }

struct Barrier {
  static Share of(const Members& /*members*/, MPI_Comm /*comm*/) {
    return {0, SHIM_PATTERN_ALL_TO_ALL};
  }
};

struct Broadcast {
  static Share of(const Members& /*members*/, void* /*data*/, int64_t count, MPI_Datatype type,
                  int root, MPI_Comm /*comm*/) {
    const uint64_t bytes = root != MPI_PROC_NULL ? shim_mpi_bytes(count, type) : 0;
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_FROM_ROOT), root};
  }
};

// A rank's own block, which is among the root's blocks if it is "in place".
uint64_t block_bytes(const Members& members, const void* own, int64_t count, MPI_Datatype type,
                     auto counts, MPI_Datatype all_type) {
  return own == MPI_IN_PLACE ? shim_mpi_bytes(item(counts, members.rank), all_type)
                             : shim_mpi_bytes(count, type);
}

struct Gather {
  static Share of(const Members& members, const void* out, int64_t count, MPI_Datatype type,
                  void* /*in*/, int64_t each, MPI_Datatype in_type, int root, MPI_Comm /*comm*/) {
    const uint64_t bytes =
        has_block(root) ? block_bytes(members, out, count, type, each, in_type) : 0;
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_TO_ROOT), root};
  }
  static Share of(const Members& members, const void* out, int64_t count, MPI_Datatype type,
                  void* /*in*/, auto counts, auto /*places*/, MPI_Datatype in_type, int root,
                  MPI_Comm /*comm*/) {
    return {has_block(root) ? block_bytes(members, out, count, type, counts, in_type) : 0,
            SHIM_PATTERN_TO_ROOT, root};
  }
};

struct Scatter {
  static Share of(const Members& members, const void* /*out*/, int64_t each, MPI_Datatype out_type,
                  void* in, int64_t count, MPI_Datatype type, int root, MPI_Comm /*comm*/) {
    const uint64_t bytes =
        has_block(root) ? block_bytes(members, in, count, type, each, out_type) : 0;
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_FROM_ROOT), root};
  }
  static Share of(const Members& members, const void* /*out*/, auto counts, auto /*places*/,
                  MPI_Datatype out_type, void* in, int64_t count, MPI_Datatype type, int root,
                  MPI_Comm /*comm*/) {
    return {has_block(root) ? block_bytes(members, in, count, type, counts, out_type) : 0,
            SHIM_PATTERN_FROM_ROOT, root};
  }
};

struct AllGather {
  static Share of(const Members& members, const void* out, int64_t count, MPI_Datatype type,
                  void* /*in*/, auto counts, MPI_Datatype in_type, MPI_Comm /*comm*/) {
    return {block_bytes(members, out, count, type, counts, in_type),
            pattern_if(has_data_for_all(counts, in_type, peer_count(members)),
                       SHIM_PATTERN_ALL_TO_ALL)};
  }
  static Share of(const Members& members, const void* out, int64_t count, MPI_Datatype type,
                  void* in, auto counts, auto /*places*/, MPI_Datatype in_type, MPI_Comm comm) {
    return of(members, out, count, type, in, counts, in_type, comm);
  }
};

struct AllToAll {
  static Share of(const Members& members, const void* out, int64_t each, MPI_Datatype type,
                  void* /*in*/, int64_t room, MPI_Datatype in_type, MPI_Comm /*comm*/) {
    const uint64_t bytes = out == MPI_IN_PLACE ? total_bytes(room, in_type, peer_count(members))
                                               : total_bytes(each, type, peer_count(members));
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_ALL_TO_ALL)};
  }
  // A rank can tell only whether it needs all the others itself.
  static Share of(const Members& members, const void* out, auto counts, auto /*places*/, auto types,
                  void* /*in*/, auto rooms, auto /*in_places*/, auto in_types, MPI_Comm /*comm*/) {
    bool needs_all = true;
    for (int rank = 0; needs_all && rank < peer_count(members); ++rank) {
      needs_all = rank == members.rank || shim_mpi_bytes(rooms[rank], item(in_types, rank)) > 0;
    }
    return {out == MPI_IN_PLACE ? total_bytes(rooms, in_types, peer_count(members))
                                : total_bytes(counts, types, peer_count(members)),
            pattern_if(needs_all, SHIM_PATTERN_ALL_TO_ALL)};
  }
};

struct Reduce {
  static Share of(const Members& members, const void* /*out*/, void* in, int64_t count,
                  MPI_Datatype type, MPI_Op /*op*/, int root, MPI_Comm comm) {
    const uint64_t bytes = Broadcast::of(members, in, count, type, root, comm).bytes;
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_TO_ROOT), root};
  }
};

struct AllReduce {
  static Share of(const Members& /*members*/, const void* /*out*/, void* /*in*/, int64_t count,
                  MPI_Datatype type, MPI_Op /*op*/, MPI_Comm /*comm*/) {
    const uint64_t bytes = shim_mpi_bytes(count, type);
    return {bytes, pattern_if(bytes > 0, SHIM_PATTERN_ALL_TO_ALL)};
  }
};

struct ReduceScatter {
  static Share of(const Members& members, const void* /*out*/, void* /*in*/, auto counts,
                  MPI_Datatype type, MPI_Op /*op*/, MPI_Comm /*comm*/) {
    return {
        total_bytes(counts, type, members.local_size),
        pattern_if(has_data_for_all(counts, type, members.local_size), SHIM_PATTERN_ALL_TO_ALL)};
  }
};

struct Scan {
  static Share of(const Members& /*members*/, const void* /*out*/, void* /*in*/, int64_t count,
                  MPI_Datatype type, MPI_Op /*op*/, MPI_Comm /*comm*/) {
    return {shim_mpi_bytes(count, type)};
  }
};

struct NeighborGather {
  static Share of(const Members& /*members*/, const void* /*out*/, int64_t count, MPI_Datatype type,
                  auto... /*rest*/) {
    return {shim_mpi_bytes(count, type)};
  }
};

struct NeighborExchange {
  static Share of(const Members& members, const void* /*out*/, int64_t each, MPI_Datatype type,
                  void* /*in*/, int64_t /*room*/, MPI_Datatype /*in_type*/, MPI_Comm comm) {
    return {total_bytes(each, type, count_destinations(comm, members.rank))};
  }
  static Share of(const Members& members, const void* /*out*/, auto counts, auto /*places*/,
                  auto types, void* /*in*/, auto /*rooms*/, auto /*in_places*/, auto /*in_types*/,
                  MPI_Comm comm) {
    return {total_bytes(counts, types, count_destinations(comm, members.rank))};
  }
};

// This rank's part in the next collective. Nothing on an unknown communicator.
std::optional<shim_message> take_part(MPI_Comm comm, auto share_of) {
  std::unique_lock lock(state_mutex());
  const SharedCommunicator communicator = find_communicator(comm);
  if (communicator == nullptr) {
    return std::nullopt;
  }
  shim_message message = communicator->join_collective();
  lock.unlock();
  const Members& members = *communicator->members();
  const Share share = share_of(members);
  message.bytes = share.bytes;
  message.pattern = static_cast<uint16_t>(pattern_if(!members.is_inter, share.pattern));
  message.peer =
      share.root == MPI_ROOT ? members.world_rank : communicator->world_rank_of(share.root);
  return message;
}

// The first `Count` arguments are those of the blocking form, and end in the communicator.
template <class Kind, size_t Count>
std::optional<shim_message> take_part_by(const auto& all) {
  return take_part(std::get<Count - 1>(all), [&all](const Members& members) {
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return Kind::of(members, std::get<Index>(all)...);
    }
    (std::make_index_sequence<Count>());
  });
}

// Adds it to the call's messages, and returns its id or 0. `request` is null for a blocking call.
inline uint64_t report_part(const std::optional<shim_message>& part, const MPI_Request* request) {
  if (!part) {
    return 0;
  }
  add_message(*part);
  if (request != nullptr) {
    const Lock lock(state_mutex());
    add_request(request, Transfer(*part));
  }
  return part->id;
}

inline uint64_t join_making(MPI_Comm parent, const MPI_Request* request = nullptr) {
  return report_part(take_part(parent, [](const Members&) { return Share(); }), request);
}

// The last argument is the communicator, or a request that follows it.
template <class Kind, class... Args>
int collective(auto real, Args... args) {
  const int result = real(args...);
  clear_messages();
  if (result != MPI_SUCCESS) {
    return result;
  }
  const std::tuple all(args...);
  constexpr size_t kLast = sizeof...(Args) - 1;
  if constexpr (std::is_same_v<std::tuple_element_t<kLast, std::tuple<Args...>>, MPI_Request*>) {
    report_part(take_part_by<Kind, kLast>(all), std::get<kLast>(all));
  } else {
    report_part(take_part_by<Kind, kLast + 1>(all), nullptr);
  }
  return result;
}

// An info and a request follow the communicator. Making it is a collective that moves nothing.
template <class Kind, class... Args>
int prepare_collective(auto real, Args... args) {
  const int result = real(args...);
  clear_messages();
  const std::tuple all(args...);
  if (const std::optional<shim_message> part =
          result == MPI_SUCCESS ? take_part_by<Kind, sizeof...(Args) - 2>(all) : std::nullopt) {
    add_message({part->id, part->communicator, 0, -1, 0, part->members, SHIM_MESSAGE_COLLECTIVE,
                 SHIM_PATTERN_OTHER});
    const Lock lock(state_mutex());
    add_request(std::get<sizeof...(Args) - 1>(all), Transfer::repeating(*part), true);
  }
  return result;
}

}  // namespace shim::mpi_companion
