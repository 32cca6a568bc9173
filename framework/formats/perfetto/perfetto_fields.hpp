// The field numbers of the messages in Perfetto's protos/perfetto/trace/.
#pragma once

#include <cstdint>

namespace shim::perfetto {

namespace trace {
enum : uint32_t { kPacket = 1 };
}
namespace packet {
enum : uint32_t {
  kChromeEvents = 5,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kTrackDescriptor = 60
};
enum : uint32_t { kStateCleared = 1, kNeedsState = 2 };
}  // namespace packet
namespace track_event {
enum : uint32_t {
  kCategoryIds = 3,
  kAnnotations = 4,
  kType = 9,
  kNameId = 10,
  kTrack = 11,
  kDoubleCounterValue = 44,
  kFlowIds = 47
};
enum Type : int32_t { kBegin = 1, kEnd = 2, kInstant = 3, kCounter = 4 };
}  // namespace track_event
namespace annotation {
enum : uint32_t { kNameId = 1, kBool = 2, kInteger = 4, kJson = 9, kStringId = 17 };
}
namespace interned {
enum Table : uint32_t { kCategories = 1, kNames = 2, kAnnotationNames = 3, kStrings = 29 };
enum : uint32_t { kId = 1, kText = 2 };
}  // namespace interned
namespace descriptor {
enum : uint32_t { kUuid = 1, kName = 2, kProcess = 3, kThread = 4, kParent = 5, kCounter = 8 };
enum : uint32_t { kPid = 1, kTid = 2, kThreadName = 5, kProcessName = 6 };
}  // namespace descriptor
namespace chrome {
enum : uint32_t { kMetadata = 2 };
enum : uint32_t { kName = 1, kString = 2 };
}  // namespace chrome

}  // namespace shim::perfetto
