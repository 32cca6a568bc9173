// The streams of one process's capture: the writers that plugins hold, and the definitions.
#pragma once

#include "runtime/recorder/capture_file.hpp"
#include "runtime/recorder/quiet_lock.hpp"
#include "runtime/recorder/ring.hpp"

namespace shim::capture {

// Fibers whose calls interleave on one thread are recorded as threads of their own. This is not 0
// while the thread's writers are being opened for one.
__attribute__((tls_model("initial-exec"))) inline thread_local uint32_t fiber_number = 0;

// Thread-safe. All but `define` and `let_go` work in a signal handler.
class Recorder {
 public:
  explicit Recorder(FileSettings settings);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  // Creates the file unless that has been tried. Returns the errno of a first failure, else 0.
  int ensure_open();
  bool is_open() const { return file_.is_open(); }
  shim_clock clock() const { return file_.clock(); }
  const char* path() const { return file_.path(); }

  shim_writer* open_writer(uint32_t instance, uint32_t flags);
  void close_writer(shim_writer* writer);

  // Written now or when the file is created, and again into the file of each forked child.
  void define(DefinitionCode code, uint32_t id, std::string text);

  // Each returns a new id, or 0 if it could not be stored.
  uint32_t add_text(const char* text);
  uint32_t add_attribute_set(const uint64_t* records, uint32_t count);
  uint32_t add_module(std::string_view description);

  // Into this process's file alone. False if it could not be stored.
  bool add_script_function(uint32_t id, std::string_view description);

  // While no plugin records, a warning alone makes no capture, and is dropped if there is none.
  void set_wanted(bool is_wanted) { is_wanted_ = is_wanted; }
  bool is_wanted() const { return is_wanted_; }

  void warn(std::string_view message);
  void set_rank(int32_t rank, uint64_t rank_count);
  void settle_message(uint64_t provisional_id, uint64_t id);

  // Null if there is no file, or it is full.
  ThreadStatus* add_thread_status();

  // For another file in the run's folder. False if that space is kept for the program.
  bool claim_space(uint64_t bytes);

  // See shim_capture.
  static bool make_room(shim_writer* writer, uint32_t words);

  // See CaptureFile.
  const RunFiles& run() const { return file_.run(); }
  ProcessFacts& facts() { return file_.facts(); }
  void count_lost(uint64_t events) { file_.count_lost(events); }
  void count_held(int64_t change) { file_.count_held(change); }
  void count_locked_out_program() { file_.count_locked_out_program(); }
  void mark_exit(bool has_exited = true);
  void note_program(std::string_view ending);
  void let_go();

  // `note` is called after a stream of events got a new chunk, with the time when that began.
  void on_growth(void (*note)(uint64_t start_ticks)) { note_growth_ = note; }

  void heed_windows(WindowPage& page);

  QuietMutex& mutex() { return mutex_; }

  // `writes_may_follow` is for a fork in the middle of a hook, which will go on writing.
  void restart_after_fork(bool writes_may_follow);

 private:
  struct alignas(64) Stream {
    shim_writer writer;  // first, so that a writer leads back to its stream
    Recorder* recorder;
    ChunkHeader next_header;
    ChunkHeader* chunk;
    uint64_t chunk_end;  // in a full capture, the writer's own end is kept just behind its records
    uint32_t flags;
    uint32_t refusals_until_retry;
    Stream* next_made;
    Stream* next_free;
    Ring::Member member;
  };

  struct Definition {
    DefinitionCode code;
    uint32_t id;
    std::string text;
    Definition* next;
  };

  static bool refill(shim_writer* writer, uint32_t words, uint32_t events);
  bool find_room(Stream& stream, uint32_t words, bool is_for_new_event);
  bool map_next_chunk(Stream& stream, uint32_t words, bool is_for_new_event);
  ChunkHeader* take_chunk(Stream& stream, ChunkHeader header, uint32_t needed,
                          bool is_for_new_event);
  bool is_in_ring(const Stream& stream) const;
  bool takes_passing_text(size_t bytes);
  bool is_closed_to_events(const Stream& stream) const;
  void set_up(Stream& stream, ChunkKind kind, uint32_t instance, uint32_t flags);
  void detach(Stream& stream);
  Stream* make_stream();
  void write_pending_definitions();
  void write_rank();
  bool write_definition(DefinitionCode code, uint32_t id, std::string_view text);

  QuietMutex mutex_;
  CaptureFile file_;
  Ring ring_{file_, file_.settings().keep_last_bytes};
  bool has_tried_to_open_ = false;
  std::atomic<bool> is_wanted_ = true;
  void (*note_growth_)(uint64_t start_ticks) = nullptr;
  Stream definitions_{};
  Definition* first_definition_ = nullptr;
  Definition** definitions_end_ = &first_definition_;
  Definition** unwritten_definition_ = &first_definition_;
  Stream* made_streams_ = nullptr;
  Stream* free_streams_ = nullptr;
  Stream* spare_streams_ = nullptr;
  size_t spare_stream_count_ = 0;
  uint32_t stream_count_ = 0;
  uint32_t text_count_ = 0;
  uint64_t text_bytes_ = 0;
  uint32_t set_count_ = 0;
  uint64_t set_bytes_ = 0;
  uint32_t module_count_ = 0;
  int32_t rank_ = 0;
  uint64_t rank_count_ = 0;
};

}  // namespace shim::capture
