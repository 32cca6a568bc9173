// One process's capture file, as the process grows it.
//
// It grows with no descriptor, which the program could close, replace or expect. Nothing here
// allocates or makes a call that is intercepted, so all of it works in a signal handler. The
// caller keeps threads apart.
#pragma once

#include <climits>

#include "capture/format/clock.hpp"
#include "runtime/recorder/ready_pages.hpp"
#include "runtime/recorder/space.hpp"

namespace shim::capture {

struct FileSettings {
  RunFiles run;
  shim_clock clock = SHIM_CLOCK_COUNTER;
  Space space{};
  bool keeps_secrets = false;
  Path mark{};                   // if not empty, a folder to make on beginning to record
  uint64_t keep_last_bytes = 0;  // of a flight recorder
};

class CaptureFile {
 public:
  explicit CaptureFile(FileSettings settings);

  shim_clock clock() const { return settings_.clock; }
  const RunFiles& run() const { return settings_.run; }
  bool is_open() const { return header_ != &unwritten_header_; }

  // Meaningful once it is open.
  const char* path() const { return path_.c_str(); }

  // Creates the file. Returns 0, or the errno.
  int open();

  // Appends a chunk and maps it. Null if the file cannot grow, which the header then says.
  ChunkHeader* add_chunk(ChunkHeader header);

  // See ReadyPages. A flight recorder, which uses its pages again, orders none ahead.
  void order_pages_from(PageOrders& orders) { ready_pages_.order_from(orders); }
  void give_back_pages();

  // Whether new events may have that many bytes. After the first no, the file is full for good.
  bool takes_events(uint32_t bytes);
  void become_full() { become_full(counting_header_->refusal_cause); }
  bool has_room_for_events(uint32_t bytes) const {
    return !settings_.space.refuse_events(path(), size_, bytes);
  }
  uint64_t size() const { return size_; }
  const FileSettings& settings() const { return settings_; }
  bool is_over_limit() const { return size_ >= settings_.space.max_bytes; }

  // Null if the file cannot grow.
  ThreadStatus* add_thread_status();

  // These are safe without the lock.
  bool is_full() const {
    const FileHeader* header = __atomic_load_n(&header_, __ATOMIC_ACQUIRE);
    return __atomic_load_n(&header->facts.full_ticks, __ATOMIC_RELAXED) != 0;
  }
  void count_lost(uint64_t events);
  void count_held(int64_t change);
  void count_locked_out_program();
  ProcessFacts& facts() { return header_->facts; }
  // Before each change, as a process may outlive the run's end, and so its file's checksum.
  static void unseal(ProcessFacts& facts) { __atomic_store_n(&facts.seal, 0, __ATOMIC_RELAXED); }

  // An exec that fails takes its mark back.
  void mark_exit(bool has_exited);

  // Tells the journal how this program ends and what it has used, unless the run has no folder.
  void note_program(std::string_view ending);

  // From now on the file stays as it is, whatever other threads go on writing. This allocates.
  void let_go();

  // In a forked child: forgets the parent's file.
  void restart();

 private:
  void describe_process();
  void join_quota_count();
  int create_file();
  void count_in_spare();
  void* grow(uint32_t bytes);
  void note_refusal(uint32_t cause);
  void become_full(uint32_t cause);
  FileHeader& header_to_count_in();

  FileSettings settings_;
  FixedText<PATH_MAX> path_;
  FileHeader unwritten_header_{};  // holds the counts until there is a file
  FileHeader* header_ = &unwritten_header_;
  // In a forked child the parent's, until there is a file: it may have lost the right to make one.
  FileHeader* counting_header_ = &unwritten_header_;
  char* spare_page_ = nullptr;
  uint64_t size_ = 0;  // up to the end of the last chunk
  ReadyPages ready_pages_;
  ThreadStatus* next_status_ = nullptr;
  ThreadStatus* statuses_end_ = nullptr;
};

}  // namespace shim::capture
