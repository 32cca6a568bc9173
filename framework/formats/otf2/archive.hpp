// An OTF2 archive that is being written, with libotf2's failures as errors.
#pragma once

#include <otf2/otf2.h>

#include <unordered_map>

#include "base/files.hpp"

namespace shim::otf2 {

constexpr const char* kArchiveName = "traces";
constexpr const char* kCreator = "Shim export ";

class Archive {
 public:
  // `longest_list` is the most members that a group will have.
  Archive(const Path& folder, size_t longest_list);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;
  // Only `finish` closes it: libotf2 3.0 frees a buffer twice if it closes after a failed write.
  ~Archive() = default;

  // Also fails for what libotf2 has only reported.
  void check(OTF2_ErrorCode status = OTF2_SUCCESS) const;

  void set_property(std::string_view key, const std::string& value);

  OTF2_GlobalDefWriter* definitions() const { return definitions_; }

  // Defines each text once.
  OTF2_StringRef string(const std::string& text);
  OTF2_StringRef interned(const char* text);

  // Once for each location, and one at a time. Closing gives the number of events.
  OTF2_EvtWriter* open_events(OTF2_LocationRef location);
  uint64_t close_events(OTF2_EvtWriter* writer);

  void finish();

 private:
  // Takes what libotf2 would print.
  struct Failures {
    Failures();
    ~Failures();

    OTF2_ErrorCode first = OTF2_SUCCESS;
    OTF2_ErrorCallback earlier_callback;
  };

  template <class Handle>
  Handle* checked(Handle* handle) const {
    check(handle != nullptr ? OTF2_SUCCESS : OTF2_ERROR_INVALID);
    return handle;
  }

  OTF2_Archive* open(const Path& folder, uint64_t definition_bytes) const;
  void close_batch();

  Failures failures_;
  Path folder_;
  // libotf2 searches all of an archive's locations for each new one. So their files are written in
  // batches, as archives of their own, and moved.
  OTF2_Archive* batch_ = nullptr;
  size_t batch_size_ = 0;
  OTF2_Archive* archive_ = nullptr;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::unordered_map<std::string, OTF2_StringRef> strings_;
  std::unordered_map<const char*, OTF2_StringRef> interned_;
};

}  // namespace shim::otf2
