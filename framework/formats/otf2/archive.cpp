#include "formats/otf2/archive.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace shim::otf2 {
namespace {

// A definition must fit into a chunk.
constexpr size_t kLongestText = 60'000;
constexpr const char* kBatchFolder = "batch";

OTF2_ErrorCode note_failure(void* first_failure, const char* /*file*/, uint64_t /*line*/,
                            const char* /*function*/, OTF2_ErrorCode code, const char* /*pattern*/,
                            va_list /*arguments*/) {
  auto& first = *static_cast<OTF2_ErrorCode*>(first_failure);
  first = first == OTF2_SUCCESS && code > OTF2_SUCCESS ? code : first;
  return code;
}

OTF2_FlushType always_flush(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                            void* /*caller*/, bool /*is_final*/) {
  return OTF2_FLUSH;
}

// Refusing a second chunk makes a writer flush its first. Left alone, it holds 128 MiB.
void* allocate_chunk(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/,
                     void** chunk, uint64_t bytes) {
  return *chunk == nullptr ? *chunk = std::malloc(bytes) : nullptr;
}

void free_chunk(void* /*data*/, OTF2_FileType /*type*/, OTF2_LocationRef /*location*/, void** chunk,
                bool /*is_final*/) {
  std::free(std::exchange(*chunk, nullptr));
}

constexpr OTF2_FlushCallbacks kFlushing{always_flush, nullptr};
constexpr OTF2_MemoryCallbacks kMemory{allocate_chunk, free_chunk};

}  // namespace

Archive::Failures::Failures()
    : earlier_callback(OTF2_Error_RegisterCallback(note_failure, &first)) {}

Archive::Failures::~Failures() { OTF2_Error_RegisterCallback(earlier_callback, nullptr); }

OTF2_Archive* Archive::open(const Path& folder, uint64_t definition_bytes) const {
  OTF2_Archive* archive = checked(
      OTF2_Archive_Open(folder.c_str(), kArchiveName, OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                        definition_bytes, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  check(OTF2_Archive_SetFlushCallbacks(archive, &kFlushing, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive, &kMemory, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive));
  return archive;
}

Archive::Archive(const Path& folder, size_t longest_list) : folder_(folder) {
  constexpr uint64_t kBytesOfMember = 10;
  const uint64_t definition_bytes = std::clamp(std::bit_ceil(longest_list * kBytesOfMember),
                                               OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  archive_ = open(folder, definition_bytes);
  check(OTF2_Archive_SetCreator(archive_, format("{}{}", kCreator, SHIM_VERSION).c_str()));
  definitions_ = checked(OTF2_Archive_GetGlobalDefWriter(archive_));
}

void Archive::check(OTF2_ErrorCode status) const {
  if (const OTF2_ErrorCode cause = failures_.first != OTF2_SUCCESS ? failures_.first : status;
      cause != OTF2_SUCCESS) {
    throw Error("libotf2: {}", OTF2_Error_GetDescription(cause));
  }
}

void Archive::set_property(std::string_view key, const std::string& value) {
  check(OTF2_Archive_SetProperty(archive_, format("SHIM::{}", key).c_str(),
                                 valid_utf8(first_bytes(value, kLongestText)).c_str(), false));
}

OTF2_StringRef Archive::string(const std::string& text) {
  const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
  if (is_new) {
    check(OTF2_GlobalDefWriter_WriteString(definitions_, entry->second,
                                           valid_utf8(first_bytes(text, kLongestText)).c_str()));
  }
  return entry->second;
}

OTF2_StringRef Archive::interned(const char* text) {
  const auto [entry, is_new] = interned_.try_emplace(text);
  if (is_new) {
    entry->second = string(text);
  }
  return entry->second;
}

OTF2_EvtWriter* Archive::open_events(OTF2_LocationRef location) {
  constexpr size_t kLargestBatch = 1000;
  if (batch_size_ == kLargestBatch) {
    close_batch();
  }
  if (batch_size_++ == 0) {
    batch_ = open(folder_ / kBatchFolder, OTF2_CHUNK_SIZE_MIN);
    check(OTF2_Archive_OpenEvtFiles(batch_));
    check(OTF2_Archive_OpenDefFiles(batch_));
  }
  // Readers expect each location's own definitions, though there are none.
  check(OTF2_Archive_CloseDefWriter(batch_, checked(OTF2_Archive_GetDefWriter(batch_, location))));
  return checked(OTF2_Archive_GetEvtWriter(batch_, location));
}

uint64_t Archive::close_events(OTF2_EvtWriter* writer) {
  uint64_t count = 0;
  check(OTF2_EvtWriter_GetNumberOfEvents(writer, &count));
  check(OTF2_Archive_CloseEvtWriter(batch_, writer));
  return count;
}

void Archive::close_batch() {
  check(OTF2_Archive_CloseEvtFiles(batch_));
  check(OTF2_Archive_CloseDefFiles(batch_));
  check(OTF2_Archive_Close(batch_));
  for (const Path& file : list_directory(folder_ / kBatchFolder / kArchiveName, "")) {
    std::filesystem::rename(file, folder_ / kArchiveName / file.filename());
  }
  std::filesystem::remove_all(folder_ / kBatchFolder);
  batch_size_ = 0;
}

void Archive::finish() {
  if (batch_size_ != 0) {
    close_batch();
  }
  check(OTF2_Archive_Close(archive_));
}

}  // namespace shim::otf2
