#include "runtime/recorder/snapshot.hpp"

#include <sys/stat.h>

#include <mutex>
#include <shim/support/libc.hpp>
#include <shim/support/text.hpp>

#include "base/environment.hpp"
#include "capture/format/ended_processes.hpp"

namespace shim::capture {
namespace {

constexpr int kFolderFlags = O_RDONLY | O_DIRECTORY;

bool is_capture_name(std::string_view name) { return name.ends_with(kExtension); }

// 0 for what a snapshot leaves out: folders, and large files, which are plugins' own.
uint64_t bytes_to_copy(const RawFile& run, const char* name) {
  constexpr int64_t kLargestOtherFile = 4 << 20;
  struct stat status {};
  const bool is_copied =
      syscall(SYS_newfstatat, run.number(), name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISREG(status.st_mode) &&
      (status.st_size <= kLargestOtherFile || is_capture_name(name) ||
       std::string_view(name).ends_with(kJournalExtension));
  return is_copied ? static_cast<uint64_t>(status.st_size) : 0;
}

// `fill` takes the descriptor. Both return 0, or the errno.
template <class Fill>
int make_file(const SnapshotRequest& request, const char* name, Fill fill) {
  const RawFile file(name, O_WRONLY | O_CREAT | O_EXCL, request.folder.number());
  if (!file.is_open()) {
    return errno == EEXIST ? 0 : errno;  // a folder that changes may list a name twice
  }
  syscall(SYS_fchmod, file.number(), request.mode);
  return fill(file.number());
}

int copy_file(const SnapshotRequest& request, const char* name, uint64_t bytes) {
  const RawFile source(name, O_RDONLY, request.run.number());
  MappedVector<char> buffer;
  if (!source.is_open() || !buffer.reach(bytes)) {
    return errno == ENOENT ? 0 : errno;
  }
  const std::string_view content = source.read({buffer.data(), bytes});
  return make_file(request, name, [content](int descriptor) {
    return write_all_at(descriptor, content.data(), content.size(), 0);
  });
}

int write_image(const SnapshotRequest& request, const char* name, CaptureImage& image) {
  return make_file(request, name, [&image](int descriptor) { return image.write_to(descriptor); });
}

// Apart, since an image takes much of a signal's stack.
[[gnu::noinline]] int copy_capture(const SnapshotRequest& request, const char* name) {
  CaptureImage image(name, request.run.number());
  return image.is_unbegun() ? 0 : write_image(request, name, image);
}

template <class Visit>
void list_anew(const RawFile& folder, Visit visit) {
  syscall(SYS_lseek, folder.number(), 0, SEEK_SET);
  folder.list(visit);
}

}  // namespace

uint64_t snapshot_bytes(const RawFile& run) {
  uint64_t bytes = 0;
  list_anew(run, [&](const char* name) { bytes += bytes_to_copy(run, name); });
  return bytes;
}

int save_snapshot(const SnapshotRequest& request) {
  const CapturesLock lock(request.run, LOCK_SH);
  int failure = make_file(request, kCauseName, [&request](int descriptor) {
    const std::string_view cause = request.cause;
    const int first = write_all_at(descriptor, cause.data(), cause.size(), 0);
    return first != 0 ? first : write_all_at(descriptor, "\n", 1, cause.size());
  });
  // The journals come before the captures, so that they name none that is missing.
  for (const bool are_captures : {false, true}) {
    list_anew(request.run, [&](const char* name) {
      const uint64_t bytes = failure == 0 && is_capture_name(name) == are_captures
                                 ? bytes_to_copy(request.run, name)
                                 : 0;
      if (bytes != 0 && !are_captures) {
        failure = copy_file(request, name, bytes);
      } else if (bytes != 0) {
        failure = name == request.taken_name ? write_image(request, name, *request.taken)
                                             : copy_capture(request, name);
      }
    });
  }
  if (failure != 0) {
    list_anew(request.folder, [&request](const char* name) {
      syscall(SYS_unlinkat, request.folder.number(), name, 0);
    });
  }
  return failure;
}

// Processes agree by making a folder, which also stamps the one around it. 0 for none.
int64_t RequestedSnapshots::claim_number(const RawFile& snapshots) {
  for (int64_t number = 1; number <= most_; ++number) {
    const FixedText<24> name(number);
    if (access_error(name.c_str(), F_OK, snapshots.number()) == 0) {
      continue;
    }
    struct stat status {};
    syscall(SYS_fstat, snapshots.number(), &status);
    const int64_t earliest_ns =
        status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec + gap_ns_;
    if (number > 1 && gap_ns_ != 0 && now_unix_ns() < earliest_ns) {
      earliest_unix_ns_ = earliest_ns;
      return 0;
    }
    if (syscall(SYS_mkdirat, snapshots.number(), name.c_str(), 0700) == 0) {
      syscall(SYS_fchmodat, snapshots.number(), name.c_str(), folder_mode(mode_));
      return number;
    }
    if (errno != EEXIST) {
      fail(errno);
      return 0;
    }
  }
  earliest_unix_ns_ = INT64_MAX;
  recorder_.warn("further snapshots were asked for, past GeneralSettings.snapshots.max");
  return 0;
}

bool RequestedSnapshots::fail(int error_number) {
  earliest_unix_ns_ = INT64_MAX;
  const char* reason = libc::error_text(error_number);
  recorder_.warn(FixedText<200>("a snapshot could not be saved, and its process tried no other: ",
                                reason != nullptr ? reason : "an unknown error"));
  return false;
}

bool RequestedSnapshots::save(std::string_view cause) {
  if (now_unix_ns() < earliest_unix_ns_) {
    return false;
  }
  const Undisturbed undisturbed;
  // Under it nothing is dropped, so the cause is still in the ring when that is taken.
  std::unique_lock lock(recorder_.mutex());
  if (now_unix_ns() < earliest_unix_ns_) {
    return false;
  }
  recorder_.ensure_open();
  const RawFile run(recorder_.run().directory().c_str(), kFolderFlags);
  if (!run.is_open()) {
    return fail(errno);
  }
  if (syscall(SYS_mkdirat, run.number(), kSnapshotsName, 0700) == 0) {
    syscall(SYS_fchmodat, run.number(), kSnapshotsName, folder_mode(mode_));
  }
  const RawFile snapshots(kSnapshotsName, kFolderFlags, run.number());
  if (!snapshots.is_open()) {
    return fail(errno);
  }
  const int64_t number = claim_number(snapshots);
  if (number == 0) {
    return false;
  }
  CaptureImage own(recorder_.path());
  lock.unlock();

  const FixedText<24> name(number);
  const RawFile folder(name.c_str(), kFolderFlags, snapshots.number());
  int failure = folder.is_open() ? 0 : errno;
  if (failure == 0) {
    failure =
        !recorder_.claim_space(snapshot_bytes(run))
            ? ENOSPC
            : save_snapshot({run, folder, mode_, cause, &own, file_name_of(recorder_.path())});
  }
  if (failure != 0) {
    syscall(SYS_unlinkat, snapshots.number(), name.c_str(), AT_REMOVEDIR);
    return fail(failure);
  }
  return true;
}

}  // namespace shim::capture
