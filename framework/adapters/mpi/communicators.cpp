#include "communicators.hpp"

#include <algorithm>
#include <numeric>

#include "ids.hpp"

namespace shim::mpi_companion {
namespace {

struct Job {
  uint64_t id = 0;
  int rank = -1;
  std::unordered_map<MPI_Comm, SharedCommunicator> communicators;
  std::unordered_map<uint64_t, uint64_t> assembled;  // how many, by the id of their members
};

// Never destroyed, as programs call MPI_Finalize from exit handlers.
Job& job() {
  static Job& only = *new Job;
  return only;
}

// Keeps the jobs of one run apart, where the launcher names them.
uint64_t id_of_job() {
  const char* name = getenv("PMIX_NAMESPACE");
  return std::hash<std::string_view>()(name != nullptr ? name : "");
}

std::vector<int> world_ranks(MPI_Comm handle, int (*get_group)(MPI_Comm, MPI_Group*)) {
  MPI_Group group{};
  MPI_Group world{};
  int size = 0;
  get_group(handle, &group);
  SHIM_REAL(MPI_Comm_group)(MPI_COMM_WORLD, &world);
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
  job().communicators[handle] =
      members == nullptr ? nullptr
                         : std::make_shared<Communicator>(
                               make_id(IdKind::kCommunicator, members->id, origin), members);
}

}  // namespace

std::mutex& state_mutex() {
  static std::mutex mutex;
  return mutex;
}

Communicator::Communicator(uint64_t id, std::shared_ptr<const Members> members)
    : id_(id),
      members_(std::move(members)),
      receives_([this](uint64_t place, Envelope got, uint64_t number) {
        host().settle_message(provisional_id(place), id_of_receive(got, number));
      }) {}

int Communicator::world_rank_of(int peer) const {
  const auto index = static_cast<size_t>(peer);
  return index < members_->peers.size() ? members_->peers[index] : -1;
}

uint64_t Communicator::id_of_send(int destination, int tag, uint64_t number) const {
  return make_id(IdKind::kMessage, id_, members_->world_rank, world_rank_of(destination), tag,
                 number);
}

uint64_t Communicator::id_of_receive(Envelope got, uint64_t number) const {
  return make_id(IdKind::kMessage, id_, world_rank_of(got.source), members_->world_rank, got.tag,
                 number);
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
  const std::optional<uint64_t> number = receives_.complete(ticket, got);
  const uint64_t id = number ? id_of_receive(got, *number) : provisional_id(ticket.place);
  return {id, id_, 0, world_rank_of(got.source), got.tag, 0, SHIM_MESSAGE_RECEIVED, 0};
}

shim_message Communicator::join_collective() {
  const uint64_t id = make_id(IdKind::kCollective, id_, collectives_++);
  const auto size = static_cast<uint32_t>(members_->local_size) +
                    static_cast<uint32_t>(members_->is_inter ? members_->peers.size() : 0);
  return {id, id_, 0, -1, 0, size, SHIM_MESSAGE_COLLECTIVE, SHIM_PATTERN_OTHER};
}

SharedCommunicator find_communicator(MPI_Comm handle) {
  const auto found = job().communicators.find(handle);
  return found != job().communicators.end() ? found->second : nullptr;
}

void add_predefined_communicators() {
  int size = 0;
  job().id = id_of_job();
  SHIM_REAL(MPI_Comm_rank)(MPI_COMM_WORLD, &job().rank);
  SHIM_REAL(MPI_Comm_size)(MPI_COMM_WORLD, &size);
  host().set_rank(job().rank, static_cast<uint32_t>(size));
  add_assembled(MPI_COMM_WORLD);
  add_assembled(MPI_COMM_SELF);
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
    job().communicators.erase(handle);
  }
}

}  // namespace shim::mpi_companion
