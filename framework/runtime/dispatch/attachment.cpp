#include "runtime/dispatch/attachment.hpp"

#include <shim/attach.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "arch/elf.hpp"
#include "arch/errand.hpp"
#include "base/mappings.hpp"
#include "base/proc.hpp"
#include "capture/format/attachment.hpp"
#include "loader/job.hpp"
#include "runtime/dispatch/borrowed_signal.hpp"
#include "runtime/dispatch/endings.hpp"
#include "runtime/dispatch/kernel_bytes.hpp"
#include "runtime/dispatch/onlooker.hpp"
#include "runtime/dispatch/opaque_calls.hpp"
#include "runtime/dispatch/open_calls.hpp"
#include "runtime/dispatch/other_threads.hpp"
#include "runtime/dispatch/runtime.hpp"
#include "runtime/dispatch/tripwires.hpp"
#include "runtime/recorder/usage.hpp"
#include "runtime/redirect/undo.hpp"

namespace shim {
namespace {

// One attach's.
struct Stay {
  Stay() = default;
  Stay(const Stay&) = delete;
  Stay& operator=(const Stay&) = delete;
  ~Stay() {
    if (session.whole != nullptr) {
      session.runtime->threads().release();
      session.whole.reset();
    }
    for (const Mapping& mapping : pages) {
      munmap(mapping.start, mapping.bytes);
    }
  }

  AttachedSession session{};
  std::string plan_entry;
  std::string folder_name;
  const volatile capture::Lease* lease = nullptr;
  bool follows_children = false;
  bool is_over = false;
  std::atomic<bool> is_kept = false;
  std::atomic<pid_t> lapsed_pid = 0;  // of the process that has stopped recording by itself
  std::vector<Mapping> pages;         // where the run's files were
};

struct LoadedFile {
  std::array<int64_t, 3> stamp;  // its inode, and when it was written
  Path spelling;
};

struct Attachment {
  QuietMutex mutex;  // keeps forks out. Take the loader's lock first
  std::vector<std::unique_ptr<Stay>> stays;
  std::map<Path, LoadedFile> files;
};

// A list that only grows, so that a signal handler can read it.
struct AdmittedAdapter {
  std::string path;
  void (*leave)(bool is_locked);
  const AdmittedAdapter* previous;
};

Attachment* attachment = nullptr;
std::atomic<const AdmittedAdapter*> last_admitted = nullptr;
std::atomic<Stay*> stay = nullptr;  // the latest
std::atomic<uint64_t> lease_due_ns = 0;
const std::function<void()>* locked_work = nullptr;

// dlsym holds the loader's lock while it resolves an indirect function; see shim_under_lock.
void with_loader_locked(const std::function<void()>& work) {
  std::exception_ptr failure;
  const std::function<void()> contained = [&] {
    try {
      work();
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  };
  locked_work = &contained;
  static_cast<void>(dlsym(RTLD_DEFAULT, "shim_under_lock"));
  locked_work = nullptr;
  if (failure) {
    std::rethrow_exception(failure);
  }
}

bool is_held(const volatile capture::Lease& lease) {
  const pid_t holder = lease.holder;
  return holder != 0 &&
         (may_have_seccomp_filter() || std::strchr("ZX", state_of_process(holder)) == nullptr);
}

// Null if the run takes no more processes.
const capture::Lease* map_lease(const Path& folder) {
  const RawFile file((folder / capture::kLeaseName).c_str(), O_RDONLY);
  void* page = mmap(nullptr, sizeof(capture::Lease), PROT_READ, MAP_SHARED, file.number(), 0);
  const auto* lease = page != MAP_FAILED ? static_cast<const capture::Lease*>(page) : nullptr;
  if (lease != nullptr && (lease->is_closing != 0 || !is_held(*lease))) {
    munmap(page, sizeof *lease);
    return nullptr;
  }
  return lease;
}

// Whatever is written there from now on is written to nothing.
void let_go_of_files(Stay& last) {
  capture::is_run_over = true;
  last.session.runtime->windows().leave();  // first, as its page must stay
  const QuietLock lock(last.session.runtime->recorder().mutex());
  for (Mapping& mapping : own_mappings()) {
    const Path path = mapping.path;
    const std::string extension = path.extension();
    if (path.parent_path().filename() == last.folder_name &&
        (extension.starts_with(capture::kExtension) || extension.starts_with(".page"))) {
      last.pages.push_back(std::move(mapping));
    }
  }
  last.session.runtime->recorder().let_go();
  for (const Mapping& mapping : last.pages) {
    static_cast<void>(mmap(mapping.start, mapping.bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0));
  }
  last.is_over = true;
}

void dismiss_adapters(bool is_locked) {
  for (const AdmittedAdapter* each = last_admitted; each != nullptr; each = each->previous) {
    each->leave(is_locked);
  }
}

void leave(Stay& last) {
  Runtime& runtime = *last.session.runtime;
  // If it has stopped by itself, the plugins have missed calls, and their last words would mislead.
  if (!last.is_over && !has_left) {
    runtime.finish();
    note_detach();
  }
  has_left = true;
  dismiss_adapters(false);
  runtime.close();
  if (last.lapsed_pid.exchange(0) == getpid()) {
    claim_process();
  }
  if (!last.is_over) {
    let_go_of_files(last);
    runtime.finish();
  }
  dismiss_onlooker();
  withdraw_invitations();
  park_stubs();
  undo_redirects();
  dismiss_adapters(true);  // only now, since a stub may have stood in front of their wrappers
  release_tripwires();
  return_signal();
}

void restart_attachment_after_fork() {
  attachment->mutex.reset_after_fork();
  // Their locks may be held by threads that the child lacks.
  for (const std::unique_ptr<Stay>& each : attachment->stays) {
    each->is_kept = true;
  }
  if (Stay* last = stay; last != nullptr && has_left && !last->is_over) {
    const HostScope scope;
    dismiss_adapters(false);
    let_go_of_files(*last);
  }
}

void prepare_attachment() {
  if (attachment != nullptr) {
    return;
  }
  attachment = new Attachment();
  is_attached = true;
  has_left = true;
  prepare_to_undo();
  Runtime::watch_forks();  // first, so that its locks are taken after this one
  pthread_atfork([] { attachment->mutex.lock(); }, [] { attachment->mutex.unlock(); },
                 restart_attachment_after_fork);
}

// Afterwards no thread has any state of the last runtime, or is on its way into one of its chains.
void retire(Stay& last) {
  std::vector<const Stay*> spent;
  for (const std::unique_ptr<Stay>& each : attachment->stays) {
    if (each.get() != &last && !each->is_kept && !each->session.runtime->threads().are_needed()) {
      spent.push_back(each.get());
    }
  }
  const pid_t claimed = std::exchange(owner.pid, 0);
  if (!await_running_threads() || !last.session.runtime->threads().take_back()) {
    owner.pid = claimed;
    throw Error("one of its threads is still in a hook of the last attach, or gets no CPU time");
  }
  end_thread_watch();
  std::erase_if(attachment->stays,
                [&spent](const auto& each) { return std::ranges::count(spent, each.get()) != 0; });
}

// The loader knows a library by its name, so one that has been rebuilt needs another.
void spell_afresh(Path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    return;
  }
  const std::array<int64_t, 3> stamp{static_cast<int64_t>(status.st_ino), status.st_mtim.tv_sec,
                                     status.st_mtim.tv_nsec};
  LoadedFile& file = attachment->files.try_emplace(path, LoadedFile{stamp, path}).first->second;
  if (file.stamp[0] != stamp[0]) {
    file = {stamp, file.spelling.parent_path() / "." / path.filename()};
  } else if (file.stamp != stamp) {
    throw Error("{} was overwritten while the process had it loaded; remove it and build it again",
                path.string());
  }
  path = file.spelling;
}

void spell_afresh(Plan& plan) {
  for (PlannedPlugin& plugin : plan.plugins) {
    spell_afresh(plugin.path);
  }
  for (PlannedAdapter& adapter : plan.adapters) {
    spell_afresh(adapter.path);
  }
}

// The program's own ranges and counters ask for this, and have found nothing so far.
void connect_annotations() {
  const auto address = reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, "shim_attach"));
  for (const LoadedObject& object : LoadedObject::all()) {
    for (const Elf64_Rela& relocation : object.data_relocations()) {
      auto* slot = reinterpret_cast<uint64_t*>(object.base() + relocation.r_offset);
      if (arch::fills_got_slot(ELF64_R_TYPE(relocation.r_info)) && *slot == 0 &&
          std::strcmp(object.name_of_symbol(ELF64_R_SYM(relocation.r_info)), "shim_attach") == 0) {
        object.apply({{slot, address}});
      }
    }
  }
}

std::string entry_of_plan(std::string_view text) {
  std::string entry;
  entry.reserve(std::strlen(kPlanVariable) + 1 + text.size());
  entry.append(kPlanVariable).append("=").append(text);
  return entry;
}

Stay& begin_stay(Plan plan, const capture::Lease* lease, BeginSession begin) {
  auto next = std::make_unique<Stay>();
  Json& given = plan.general.member(capture::kAttachedKey);
  // After an exec, the process's CPU time still has all that came before the attach.
  if (given["pid"].integer() == getpid()) {
    capture::cpu_origin_ns = given["cpu_ns"].integer();
  }
  next->follows_children = given["children"].boolean();
  next->plan_entry = entry_of_plan(plan.environment_value());
  next->folder_name = plan.run_directory.filename();
  next->lease = lease;
  Stay* last = stay.exchange(next.get());
  capture::is_run_over = false;
  try {
    next->session = begin(std::move(plan));
  } catch (const std::exception&) {
    stay = last;
    capture::is_run_over = true;
    undo_redirects();
    throw;
  }
  Runtime& runtime = *next->session.runtime;
  // Its ABI promises that it is never destroyed.
  for (const Instance& instance : runtime.instances()) {
    next->is_kept = next->is_kept || instance.most_functions() == SHIM_MAX_FUNCTION_ID;
  }
  if (last != nullptr) {
    Runtime::take_over_sources(*last->session.runtime, next->session.add_reported);
  }
  return *attachment->stays.emplace_back(std::move(next));
}

void note_unsampled(size_t threads) {
  if (threads != 0) {
    note_unseen(
        Runtime::get().recorder().run(),
        {kUnseenProcess, format("{} of the threads of {}", threads, program_invocation_short_name),
         "they block SIGURG, or no plugin uses it, so plugins that follow every thread "
         "cannot reach them",
         "start it with 'shim_ctl run'"});
  }
}

void join_process(const arch::Errand& errand, BeginSession begin) {
  Plan plan = Plan::from_json(parse_raw_json(errand.request.data(), "the plan"));
  Json& given = plan.general.member(capture::kAttachedKey);
  const std::optional<JobMember> member =
      given["is_rank"].boolean() ? JobMember::find() : std::nullopt;
  if (Stay* last = stay) {
    if (!has_left && is_held(*last->lease)) {
      throw Error("shim_ctl attach (process {}) has it already", int{last->lease->holder});
    }
    leave(*last);
    retire(*last);
  }
  spell_afresh(plan);
  const capture::Lease* lease = map_lease(plan.run_directory);
  if (lease == nullptr) {
    throw Error("it cannot read {}", (plan.run_directory / capture::kLeaseName).string());
  }
  const std::vector<pid_t> deaf =
      threads_deaf_to(kBorrowedSignal, errand.create_thread == 0 ? &errand.signal_mask : nullptr);
  capture::cpu_origin_ns = 0;
  given.member("pid") = int64_t{getpid()};
  given.member("cpu_ns") = capture::own_cpu_ns();
  given.member("is_rank") = false;
  const AttachedSession& session = begin_stay(std::move(plan), lease, begin).session;
  if (const std::string failure = session.runtime->early_failure(); !failure.empty()) {
    leave(*stay);
    throw Error("{}", failure);
  }
  capture::Recorder& recorder = session.runtime->recorder();
  recorder.facts().flags |= capture::kIsAttached;
  if (member) {
    recorder.set_rank(static_cast<int32_t>(std::strtol(member->rank.c_str(), nullptr, 10)),
                      member->size);
  }
  // All functions begin to be seen at once, or a block's release might be missed and not its birth.
  owner.pid = 0;
  session.bind_libraries();
  connect_annotations();
  open_thread_watch();
  if (recorder.is_wanted()) {
    recorder.ensure_open();
  }
  begin_kernel_bytes();
  claim_process();
  has_left = false;
  note_unsampled(invite_threads(deaf, errand.create_thread == 0));
}

void serve(const arch::Errand& errand, BeginSession begin) {
  prepare_attachment();
  const QuietLock lock(attachment->mutex);
  if (errand.request.data() == capture::kLeaveRequest) {
    if (Stay* last = stay) {
      leave(*last);
    }
    return;
  }
  const auto end_change = [](std::atomic<bool>* flag) { *flag = false; };
  const std::unique_ptr<std::atomic<bool>, decltype(end_change)> change(&is_between_sessions);
  is_between_sessions = true;
  join_process(errand, begin);
}

}  // namespace

bool is_loaded_to_attach() {
  Dl_info library{};
  return dladdr(&attachment, &library) != 0 &&
         std::string_view(library.dli_fname).ends_with(capture::kAttachedLibrary);
}

void run_errand(arch::Errand& errand, BeginSession begin) {
  const auto reply = [&errand](std::string_view text) {
    text.copy(errand.reply.data(), errand.reply.size() - 1);
  };
  if (current.gate > kGateOpen) {
    reply(capture::kBusyReply);
    return;
  }
  if (errand.create_thread != 0) {
    set_gate(kGateHeld);  // for good, as none of this thread's calls is the program's
    while (__atomic_load_n(&errand.is_thread_back, __ATOMIC_ACQUIRE) == 0) {
      pause_briefly();
    }
  }
  const HostScope scope;
  try {
    if (begin == nullptr) {
      throw Error("it runs under Shim already; 'shim_ctl report' reads its run so far");
    }
    with_loader_locked([&] { serve(errand, begin); });
    reply(capture::kDoneReply);
  } catch (const std::exception& error) {
    reply(error.what());
  }
}

void attach_at_start(Plan plan, BeginSession begin) {
  if (const capture::Lease* lease = map_lease(plan.run_directory)) {
    prepare_attachment();
    spell_afresh(plan);
    begin_stay(std::move(plan), lease, begin);
    has_left = false;
  }
}

const std::string& plan_entry() {
  if (is_attached) {
    return stay.load()->plan_entry;
  }
  // A copy, since a program may write its title over its environment.
  static const std::string& own = *new std::string(entry_of_plan(secure_getenv(kPlanVariable)));
  return own;
}

std::string_view plan_text() {
  return std::string_view(plan_entry()).substr(std::strlen(kPlanVariable) + 1);
}

bool follows_children() { return !is_attached || stay.load()->follows_children; }

bool admits_forked_child() {
  if (is_attached && !has_left && (!follows_children() || stay.load()->lease->is_closing != 0)) {
    has_left = true;
  }
  return !has_left;
}

void check_lease() {
  constexpr uint64_t kIntervalNs = 100'000'000;
  const uint64_t now_ns = shim_read_monotonic_ns();
  if (has_left || now_ns < lease_due_ns.load(std::memory_order_relaxed)) {
    return;
  }
  lease_due_ns = now_ns + kIntervalNs;
  const Undisturbed undisturbed;
  // While Shim leaves, the lease turns to zeros.
  if (Stay* last = stay; !is_held(*last->lease) && last == stay && !has_left.exchange(true)) {
    last->session.runtime->close_adapters();
    last->session.runtime->recorder().mark_exit();
    dismiss_adapters(false);
    // The other chains cannot be reached without a lock, so calls pass as in a copy of the process.
    last->lapsed_pid = std::exchange(owner.pid, 0);
    owner.window_state = 0;
  }
}

bool admit_adapter(const std::string& path) {
  for (const AdmittedAdapter* each = last_admitted; each != nullptr; each = each->previous) {
    if (each->path == path) {
      return true;
    }
  }
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* found = library != nullptr ? dlsym(library, "shim_adapter_leave") : nullptr;
  if (found == nullptr) {
    dlerror();  // or the program would find it
    return false;
  }
  last_admitted = new AdmittedAdapter{path, reinterpret_cast<void (*)(bool)>(found), last_admitted};
  return true;
}

const void* offer_attachment() {
  static constexpr shim_attachment kTable{
      .size = sizeof(shim_attachment),
      .keep = [](const shim_host*) { stay.load()->is_kept = true; }};
  return &kTable;
}

}  // namespace shim

extern "C" {
[[gnu::visibility("hidden")]] shim_any_function shim_resolve_under_lock() {
  if (const std::function<void()>* work = std::exchange(shim::locked_work, nullptr)) {
    (*work)();
  }
  return [] {};
}

[[gnu::ifunc("shim_resolve_under_lock")]] SHIM_EXPORT void shim_under_lock();
}
