// The layout of a capture file, described in docs/capture-format.md.
#pragma once

#include <array>
#include <cstdint>

namespace shim::capture {

constexpr uint32_t kVersion = 2;
constexpr std::array<char, 8> kFileMagic{'S', 'H', 'I', 'M', 'C', 'A', 'P', '\n'};
constexpr uint32_t kChunkMagic = 0x4B4E4843;  // "CHNK"
constexpr uint32_t kBlockBytes = 4096;  // the unit of a file, whatever the machine's page size
constexpr uint32_t kLargestChunkBytes = 16 << 20;
constexpr int kThreadIdBits = 22;  // the kernel uses no more; a fiber's number is above them
constexpr const char* kExtension = ".capture";

// What the run's folder holds besides captures: the plan, and how the run ended.
constexpr const char* kManifestName = "run.json";

// A block that is set aside when the run begins, where processes that cannot create a capture count
// their calls. The first of them makes it a capture without chunks.
constexpr const char* kSpareName = "spare.page";

// Under a quota, a block whose first word is the sum of the captures' sizes.
constexpr const char* kQuotaName = "quota.page";

// HOST.journal: what happened on that host, as entries that processes append. Each is a kind and
// its fields, each followed by a NUL, and then a newline.
constexpr const char* kJournalExtension = ".journal";
constexpr const char* kCaptureEntry = "capture";  // the file's name
constexpr const char* kLaunchEntry = "launch";    // the launcher's process id
constexpr const char* kExitEntry = "exit";    // the same id, or the first process's; Unix time; how
constexpr const char* kCrashEntry = "crash";  // a process id; the signal, without "SIG"
constexpr const char* kAliveEntry = "alive";  // a process that outlived the run; its start
constexpr const char* kUnseenEntry = "unseen";  // as in shim_unseen

// One moment on the capture's clock and on the system's.
struct Anchor {
  uint64_t ticks;
  int64_t monotonic_ns;
  int64_t unix_ns;
};

struct alignas(4) RunningHook {
  uint16_t instance;    // 1 + the index of the instance whose hook is running, or 0
  uint16_t exits_owed;  // the exit hooks still due, were the call abandoned now
};

// A cache line each, since every hook writes to it.
struct alignas(64) ThreadStatus {
  RunningHook running;
  uint32_t thread_id;
  uint64_t cost_ticks;  // what profiling has taken from the threads that had this status
};

// Why a capture did not grow: an errno, or one of these.
constexpr uint32_t kConfiguredLimit = 0;
constexpr uint32_t kDiskReserve = 1 << 16;

enum HeaderFlag : uint32_t { kHasAllBytes = 1, kHasKernelBytes = 2 };

// In format 1 the command went on here.
struct ProcessFacts {
  uint64_t held_events;   // see <shim/held_events.h>
  int64_t began_unix_ns;  // when Shim began in this program, or it was forked; 0 in a copy
  int64_t early_cpu_ns;   // what the process had used by then; 0 after a fork
  uint64_t seal;          // see capture/seal; 0 while the file may change
  int64_t alive_unix_ns;  // when a launcher last saw the process, or 0
  uint64_t cost_ticks;    // what profiling has taken outside any thread's calls
  uint64_t kernel_read_bytes;
  uint64_t kernel_written_bytes;
  uint64_t full_ticks;  // from when it took no new events, or 0
  uint32_t full_cause;
  uint32_t flags;  // HeaderFlag
  // The programs that it or a forked child started, and that may not write to the run's folder.
  uint64_t locked_out_programs;
};

struct FileHeader {
  std::array<char, 8> magic;
  uint32_t version;
  uint32_t clock;
  uint32_t pid;
  uint32_t parent_pid;
  uint64_t lost_events;
  uint64_t first_refusal_ticks;  // when the file first could not grow, or 0
  uint32_t refusal_cause;
  uint32_t blocks;  // up to the end of the last whole chunk, or 0 if not stated
  Anchor start;
  Anchor exit;  // zero unless the process exited or became another program
  std::array<char, 40> boot_id;
  std::array<char, 72> host_name;
  std::array<char, 1752> command;
  ProcessFacts facts;
  std::array<ThreadStatus, 32> threads;
};
static_assert(sizeof(FileHeader) == kBlockBytes);

enum ChunkKind : uint16_t { kDefinitions = 1, kEvents = 2, kThreadStatuses = 3 };

enum ChunkFlag : uint32_t {
  kAfterLostEnd = 1,  // calls that are open before this chunk may have ended unrecorded
  kStaysWritable = 8  // its words may change after its stream has gone on to the next
};

struct ChunkHeader {
  uint32_t magic;  // written last
  uint32_t bytes;  // with this header; a multiple of kBlockBytes
  uint16_t kind;
  uint16_t instance;
  uint32_t stream;
  uint32_t flags;
  uint32_t thread_id;
  std::array<char, 16> thread_name;
  uint64_t first_position;
  uint64_t base_ticks;  // what the gap of its first call counts from
  Anchor anchor;
};
static_assert(sizeof(ChunkHeader) == 80);

struct StatusChunk {
  ChunkHeader header;
  std::array<ThreadStatus, 62> threads;
};
static_assert(sizeof(StatusChunk) == kBlockBytes);

// Records of the definitions stream. Each has an id as `b`, and strings as its body.
enum DefinitionCode : uint16_t {
  kFunction = 0xFFC0,            // b: id | kind << 16; body: API, NUL, name
  kFunctionWithTraits = 0xFFD0,  // see function_definition.hpp
  kName = 0xFFC1,
  kText = 0xFFC2,
  kInstance = 0xFFC3,
  kWarning = 0xFFC4,
  kLane = 0xFFC5,  // b: id | flags << 24; body: recorder, device, model, unit, name; NULs between
  kHostTrack = 0xFFC6,  // b: a lane id; body: a word with the thread id, recorder, NUL, name
  kApi = 0xFFC7,
  kRank = 0xFFC8,            // b: the rank; body: a word with the number of ranks
  kSettledMessage = 0xFFCA,  // body: a provisional id, and the true one
  kModule = 0xFFCB,          // body: a ModuleStamp, and the path
  kThreadName = 0xFFCC       // b: the thread id
};

// A record for an event of any type that was read from elsewhere. Plugins do not write it.
constexpr uint16_t kCopiedEvent = 0xFFB0;

struct CopiedName {
  uint32_t api_text_id;  // 0 for a function that has a place
  uint32_t id;           // of the name's text, or of that function
};

struct CopiedEvent {
  uint16_t type;
  uint16_t kind;
  uint32_t flags;
  uint32_t depth;
  uint32_t lane_id;
  CopiedName name;
  uint64_t start_ticks;
  int64_t duration_ns;
  int64_t self_ns;
  double value;
};
static_assert(sizeof(CopiedEvent) == 56);

// Follows a copied totals event, and is followed by each shim_bucket.
struct CopiedTotals {
  uint64_t unfinished_calls;
  int64_t min_ns;
  int64_t max_ns;
};

}  // namespace shim::capture
