// One process's capture file, as the process grows it.
//
// It grows with no descriptor, which the program could close, replace or expect. Nothing here
// allocates or makes a call that is intercepted, so all of it works in a signal handler. The
// caller keeps threads apart.
#pragma once

#include <climits>

#include "base/files.hpp"
#include "capture/format/clock.hpp"

namespace shim::capture {

// Makes the file kSpareName. Does nothing if it is there, or if there is no room.
void set_aside_spare(const char* path);

struct FileSettings {
  Path directory;
  std::string manifest;  // written by whichever process finds none
  shim_clock clock = SHIM_CLOCK_COUNTER;
  uint64_t max_bytes = 0;  // 0 for no limit
  Path mark{};             // if not empty, a folder to make on beginning to record
};

class CaptureFile {
 public:
  explicit CaptureFile(FileSettings settings);

  shim_clock clock() const { return settings_.clock; }
  bool is_open() const { return header_ != &unwritten_header_; }

  // Meaningful once it is open.
  const char* path() const { return path_.data(); }

  // Creates the file. Returns 0, or the errno.
  int open();

  // Appends a chunk and maps it. Null if the file cannot grow, which the header then says.
  ChunkHeader* add_chunk(ChunkHeader header);

  // Null if the file cannot grow.
  ThreadStatus* add_thread_status();

  // Safe without the lock.
  void count_lost(uint64_t events);

  void mark_exit();

  // In a forked child: forgets the parent's file.
  void restart();

 private:
  int create_directory();
  int create_file();
  void count_in_spare();
  void* grow(uint32_t bytes);
  void note_refusal(int error_number);

  FileSettings settings_;
  std::string manifest_path_;
  std::string spare_path_;
  std::array<char, PATH_MAX> path_{};
  FileHeader unwritten_header_{};  // holds the counts until there is a file
  FileHeader* header_ = &unwritten_header_;
  // In a forked child the parent's, until there is a file: it may have lost the right to make one.
  FileHeader* counting_header_ = &unwritten_header_;
  char* spare_page_ = nullptr;
  uint64_t size_ = 0;
  ThreadStatus* next_status_ = nullptr;
  ThreadStatus* statuses_end_ = nullptr;
};

}  // namespace shim::capture
