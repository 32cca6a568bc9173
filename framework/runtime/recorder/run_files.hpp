// A run's folder, as its processes and launchers make it and note things in it.
//
// Nothing here but the constructor allocates or makes a call that is intercepted.
#pragma once

#include <initializer_list>

#include "base/files.hpp"
#include "base/raw_file.hpp"
#include "capture/format/program_entry.hpp"

namespace shim::capture {

// Going past it would send the program SIGXFSZ.
uint64_t file_size_limit();

// If set, a journal entry makes no folder, and goes here when there is none.
inline void (*take_homeless_entry)(std::initializer_list<std::string_view> fields) = nullptr;

// Set by a detach or a chroot. Nothing more is noted, and no folder is made again.
inline std::atomic<bool> is_run_over = false;

class RunFiles {
 public:
  // Whichever process finds no manifest writes this one. `mode` is that of the files.
  // `last_value` goes before the manifest's closing brace; it is not copied, as it may be long.
  RunFiles(Path directory, std::string manifest, mode_t mode, std::string_view last_value = "");

  const Path& directory() const { return directory_; }
  const char* spare_path() const { return spare_path_.c_str(); }
  const char* journal_path() const { return journal_path_.c_str(); }
  bool is_there() const { return access_error(manifest_path_.c_str(), F_OK) == 0; }

  // Makes the folder and its first files, unless they are there. Returns 0, or the errno.
  int prepare() const;

  // The folder alone, likewise.
  int make_directory() const;

  // Unless there is such a file already.
  void write_new_file(const std::string& path, std::string_view content) const;

  // For a file that has just been made, whatever the umask was.
  void set_rights(const RawFile& file) const;

  // Appends an entry to this host's journal, and makes the folder if need be.
  void note(std::initializer_list<std::string_view> fields) const;

  // The same for a kProgramEntry or a kReapedEntry, but it makes no folder.
  void note_program(const char* kind, const ProgramFigures& figures, std::string_view ending,
                    std::string_view command = "") const;

 private:
  void write_pieces(const std::string& path, std::array<std::string_view, 3> pieces) const;
  void append(std::initializer_list<std::string_view> fields, uint64_t most_bytes) const;

  Path directory_;
  std::string manifest_;
  std::string_view last_value_;
  mode_t mode_;
  std::string manifest_path_;
  std::string spare_path_;
  std::string ignore_path_;
  std::string journal_path_;
};

// Those who may read a file may enter the folder.
inline mode_t folder_mode(mode_t file_mode) { return file_mode | (file_mode & 0444) >> 2; }

}  // namespace shim::capture
