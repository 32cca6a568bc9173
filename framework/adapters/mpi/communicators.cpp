#include "communicators.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <numeric>

#include "call_messages.hpp"
#include "ids.hpp"
#include "own_work.hpp"

namespace shim::mpi_companion {
namespace {

struct Job {
  uint64_t id = 0;
  int rank = -1;
  int size = 0;
  bool has_world = false;  // between MPI_Init and MPI_Finalize
  bool has_had_session = false;
  std::vector<MPI_Session> sessions;
  std::unordered_map<MPI_Comm, SharedCommunicator> communicators;
  std::unordered_map<uint64_t, uint64_t> assembled;  // how many, by the id of their members
};

// Never destroyed, as programs call MPI_Finalize from exit handlers.
Job& job() {
  static Job& only = *new Job;
  return only;
}

// Most calls are on the same communicator as the one before.
MPI_Comm latest_handle{};
Communicator* latest_communicator = nullptr;

[[gnu::noinline]] Communicator* look_up_communicator(MPI_Comm handle) {
  const auto found = job().communicators.find(handle);
  return found != job().communicators.end() ? found->second.get() : nullptr;
}

// Keeps the jobs of one run apart, where the launcher names them.
uint64_t id_of_job() {
  const char* name = getenv("PMIX_NAMESPACE");
  return std::hash<std::string_view>()(name != nullptr ? name : "");
}

// The caller frees it. It is null if MPI is not open, or does not say.
MPI_Group all_ranks() {
  std::unique_lock lock(state_mutex());
  const bool has_world = job().has_world;
  const std::vector<MPI_Session> sessions = job().sessions;
  lock.unlock();
  MPI_Group group = MPI_GROUP_NULL;
  if (has_world) {
    SHIM_REAL(MPI_Comm_group)(MPI_COMM_WORLD, &group);
  } else if (!sessions.empty()) {
    SHIM_REAL(MPI_Group_from_session_pset)(sessions.front(), "mpi://WORLD", &group);
  }
  return group;
}

void find_rank() {
  if (MPI_Group group = job().rank < 0 ? all_ranks() : MPI_GROUP_NULL; group != MPI_GROUP_NULL) {
    job().id = id_of_job();
    SHIM_REAL(MPI_Group_size)(group, &job().size);
    SHIM_REAL(MPI_Group_rank)(group, &job().rank);
    SHIM_REAL(MPI_Group_free)(&group);
    host().set_rank(job().rank, static_cast<uint32_t>(job().size));
  }
}

std::vector<int> world_ranks(MPI_Comm handle, int (*get_group)(MPI_Comm, MPI_Group*)) {
  MPI_Group group{};
  MPI_Group world = all_ranks();
  if (world == MPI_GROUP_NULL) {
    return {-1};
  }
  int size = 0;
  get_group(handle, &group);
  SHIM_REAL(MPI_Group_size)(group, &size);
  std::vector<int> own(static_cast<size_t>(size));
  std::iota(own.begin(), own.end(), 0);
  std::vector<int> translated = own;
  if (handle != MPI_COMM_WORLD) {
    SHIM_REAL(MPI_Group_translate_ranks)(group, size, own.data(), world, translated.data());
  }
  SHIM_REAL(MPI_Group_free)(&group);
  SHIM_REAL(MPI_Group_free)(&world);
  std::ranges::replace(translated, MPI_UNDEFINED, -1);
  return translated;
}

uint64_t id_of_group(const std::vector<int>& ranks) {
  return std::accumulate(ranks.begin(), ranks.end(), job().id,
                         [](uint64_t id, int rank) { return make_id(IdKind::kGroup, id, rank); });
}

// Null if some belong to another job.
std::shared_ptr<const Members> members_of(MPI_Comm handle) {
  Members members;
  int is_inter = 0;
  SHIM_REAL(MPI_Comm_test_inter)(handle, &is_inter);
  SHIM_REAL(MPI_Comm_rank)(handle, &members.rank);
  const std::vector<int> local = world_ranks(handle, SHIM_REAL(MPI_Comm_group));
  members.is_inter = is_inter != 0;
  members.peers = members.is_inter ? world_ranks(handle, SHIM_REAL(MPI_Comm_remote_group)) : local;
  members.local_size = static_cast<int>(local.size());
  members.world_rank = job().rank;
  members.id = id_of_group(local) + id_of_group(members.peers);  // the same from either side
  const bool is_whole = std::ranges::count(local, -1) + std::ranges::count(members.peers, -1) == 0;
  return is_whole ? std::make_shared<const Members>(std::move(members)) : nullptr;
}

void add(MPI_Comm handle, const std::shared_ptr<const Members>& members, uint64_t origin) {
  latest_communicator = nullptr;
  job().communicators[handle] =
      members == nullptr
          ? nullptr
          : new Communicator(make_id(IdKind::kCommunicator, members->id, origin), members);
  // If the job hangs in a collective, only this tells who has not come.
  if (const Communicator* added = peek_communicator(handle)) {
    shim_message member = with_role(added->next_collective(), SHIM_MESSAGE_MEMBER);
    member.id = 0;
    if (member.members > 1 && member.members < static_cast<uint32_t>(job().size)) {
      add_message(member);
    }
  }
}

}  // namespace

// It sleeps if that takes long, since the holder may need this CPU.
[[gnu::noinline]] void BriefMutex::await_release() const {
  constexpr int kMostSpins = 2000;
  for (int spins = 0; is_held_.load(std::memory_order_relaxed);
       spins += spins < kMostSpins ? 1 : 0) {
    if (spins == kMostSpins) {
      const OwnWork own;
      const timespec pause{0, 1000};
      syscall(SYS_nanosleep, &pause, nullptr);  // unlike nanosleep, it is no cancellation point
    }
  }
}

Communicator::Communicator(uint64_t id, std::shared_ptr<const Members> members)
    : id_(id),
      members_(std::move(members)),
      receives_([this](uint64_t place, Envelope got, uint64_t number) {
        host().settle_message(provisional_id(place), id_of_receive(got, number));
      }) {}

[[gnu::noinline]] void Communicator::destroy(Communicator* unused) { delete unused; }

int Communicator::world_rank_of(int peer) const {
  const auto index = static_cast<size_t>(peer);
  return index < members_->peers.size() ? members_->peers[index] : -1;
}

// The communicator's id is well mixed already, so the ranks can share its round of hashing.
uint64_t Communicator::id_of_message(int sender, int receiver, int tag, uint64_t number) const {
  return make_id(IdKind::kMessage, id_ ^ Envelope{sender, receiver}.key(), tag, number);
}

uint64_t Communicator::id_of_send(int destination, int tag, uint64_t number) const {
  return id_of_message(members_->world_rank, world_rank_of(destination), tag, number);
}

uint64_t Communicator::id_of_receive(Envelope got, uint64_t number) const {
  return id_of_message(world_rank_of(got.source), members_->world_rank, got.tag, number);
}

uint64_t Communicator::provisional_id(uint64_t place) const {
  return make_id(IdKind::kProvisional, id_, members_->world_rank, place);
}

shim_message Communicator::post_send(int destination, int tag) {
  const uint64_t id = id_of_send(destination, tag, sends_[Envelope{destination, tag}.key()]++);
  return {id, id_, 0, world_rank_of(destination), tag, 0, SHIM_MESSAGE_SENT, 0};
}

void Communicator::take_back_send(int destination, const shim_message& message) {
  uint64_t& count = sends_[Envelope{destination, message.tag}.key()];
  count -= id_of_send(destination, message.tag, count - 1) == message.id ? 1U : 0U;
}

shim_message Communicator::complete_receive(const ReceiveOrder::Ticket& ticket, Envelope got) {
  const uint64_t number = receives_.complete(ticket, got);
  const uint64_t id = number != ReceiveOrder::kNotYetKnown ? id_of_receive(got, number)
                                                           : provisional_id(ticket.place);
  return {id, id_, 0, world_rank_of(got.source), got.tag, 0, SHIM_MESSAGE_RECEIVED, 0};
}

shim_message Communicator::pair_partitions(shim_message_role role, int peer, int tag) {
  const int own = members_->world_rank;
  const int other = world_rank_of(peer);
  const bool sends = role == SHIM_MESSAGE_SENT;
  const uint64_t id = make_id(IdKind::kPartitions, id_, sends ? own : other, sends ? other : own,
                              tag, partitioned_[{role, Envelope{peer, tag}.key()}]++);
  return {id, id_, 0, other, tag, 0, static_cast<uint16_t>(role), 0};
}

shim_message Communicator::describe(shim_message_side_role role, Envelope envelope) const {
  return {0, id_, 0, world_rank_of(envelope.source), envelope.tag, 0, static_cast<uint16_t>(role),
          0};
}

std::optional<shim_message> Communicator::probe(Envelope found) const {
  const std::optional<uint64_t> number = receives_.peek(found);
  if (!number) {
    return std::nullopt;
  }
  shim_message message = describe(SHIM_MESSAGE_PROBED, found);
  message.id = id_of_receive(found, *number);
  return message;
}

shim_message Communicator::join_collective() {
  const shim_message message = next_collective();
  ++collectives_;
  return message;
}

shim_message Communicator::next_collective() const {
  const uint64_t id = make_id(IdKind::kCollective, id_, collectives_);
  const auto size = static_cast<uint32_t>(members_->local_size) +
                    static_cast<uint32_t>(members_->is_inter ? members_->peers.size() : 0);
  return {id, id_, 0, -1, 0, size, SHIM_MESSAGE_COLLECTIVE, SHIM_PATTERN_OTHER};
}

SharedCommunicator find_communicator(MPI_Comm handle) { return peek_communicator(handle); }

Communicator* peek_communicator(MPI_Comm handle) {
  if (SHIM_UNLIKELY(handle != latest_handle || latest_communicator == nullptr)) {
    latest_handle = handle;
    latest_communicator = look_up_communicator(handle);
  }
  return latest_communicator;
}

void open_world() {
  std::unique_lock lock(state_mutex());
  job().has_world = true;
  lock.unlock();
  find_rank();
  add_assembled(MPI_COMM_WORLD);
  add_assembled(MPI_COMM_SELF);
  int level = MPI_THREAD_MULTIPLE;
  SHIM_REAL(MPI_Query_thread)(&level);
  lock.lock();
  state_mutex().set_needed(level == MPI_THREAD_MULTIPLE || job().has_had_session);
}

// Each session has a level of thread support of its own.
void expect_session() {
  const Lock lock(state_mutex());
  job().has_had_session = true;
  state_mutex().set_needed(true);
}

void close_world() {
  const Lock lock(state_mutex());
  job().has_world = false;
}

void add_session(MPI_Session session) {
  std::unique_lock lock(state_mutex());
  job().sessions.push_back(session);
  lock.unlock();
  find_rank();
}

void forget_session(MPI_Session session) {
  const Lock lock(state_mutex());
  std::erase(job().sessions, session);
}

// It asks MPI nothing, as a duplicate may not be ready yet.
void add_duplicate(MPI_Comm made, MPI_Comm original, uint64_t collective_id) {
  const Lock lock(state_mutex());
  const SharedCommunicator known = find_communicator(original);
  add(made, known != nullptr ? known->members() : nullptr, collective_id);
}

void add_derived(MPI_Comm made, uint64_t collective_id) {
  if (made != MPI_COMM_NULL) {
    const auto members = members_of(made);
    const Lock lock(state_mutex());
    add(made, members, collective_id);
  }
}

// Its members share no call on another communicator, but all of them count those that they share.
void add_assembled(MPI_Comm made) {
  if (made != MPI_COMM_NULL && job().rank >= 0) {
    const auto members = members_of(made);
    const Lock lock(state_mutex());
    add(made, members, members != nullptr ? job().assembled[members->id]++ : 0);
  }
}

void forget_communicator(MPI_Comm handle, const SharedCommunicator& known) {
  const Lock lock(state_mutex());
  if (find_communicator(handle) == known) {  // or another thread has made one with this handle
    latest_communicator = nullptr;
    job().communicators.erase(handle);
  }
}

}  // namespace shim::mpi_companion
