// What shim_ctl attach and the processes that it has joined say to each other.
#pragma once

#include <cstdint>
#include <string_view>

namespace shim::capture {

constexpr uint32_t kIsAttached = 4;  // among the HeaderFlags

// A file in the run's folder, which each of those processes maps while it is attached.
constexpr const char* kLeaseName = "attach.page";

struct Lease {
  int32_t holder;       // once this process is gone, or this is 0, they all stop by themselves
  uint32_t is_closing;  // no further process may join
};

// In the GeneralSettings of the plan that they are given, an object with "children" and "is_rank".
constexpr const char* kAttachedKey = "attached";

// libshim.so knows by this spelling that it must not begin a run of its own.
constexpr std::string_view kAttachedLibrary = "/./libshim.so";
constexpr std::string_view kErrandFunction = "shim_run_errand";

// A request is a plan, or this. The reply is one of the other two, or else says what went wrong.
constexpr std::string_view kLeaveRequest = "leave";
constexpr std::string_view kDoneReply = "done";
constexpr std::string_view kBusyReply = "busy";

// Of the one thread that is Shim's own, and that libc does not know of.
constexpr const char* kOnlookerName = "shim-onlooker";

constexpr std::string_view kLeftRunning = "was left running";

}  // namespace shim::capture
