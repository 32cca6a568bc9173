// What PyTorch's profiler, Kineto, means by its categories, names and arguments.
#pragma once

#include "formats/chrome/import/record.hpp"
#include "formats/imported/trace.hpp"

namespace shim::chrome {

using namespace imported;

constexpr const char* kRecorder = "chrome";

struct Meaning {
  std::string_view api;
  uint16_t kind = SHIM_KIND_UNKNOWN;
  Role role = Role::kThread;
  std::string_view direction{};  // of a copy
  bool is_pageable = false;
  uint64_t traits = 0;
};

// Of the calls that drive a device.
bool is_runtime(std::string_view category);

// A category that is not Kineto's is the API of plain calls.
Meaning meaning_of(std::string_view category, std::string_view name);

// As in "<built-in method add of Tensor object>", so that all objects share one row.
std::string without_address(std::string_view frame);

// Such arrows only repeat what `correlation` says.
bool is_launch_arrow(std::string_view category, std::string_view name);

inline bool is_on_device(Role role) {
  return role == Role::kStream || role == Role::kStreamSyncs || role == Role::kStreamRanges;
}

// Says whose each device is, and makes a Gaudi's engines of what looked like threads.
void find_devices(Trace& trace, EventTables& tables);

// The number of slices of each category that looks like a device's, and is taken for calls.
std::map<std::string_view, uint64_t> count_doubtful_calls(Trace& trace);

// Work that CUPTI could not time has a start of 0. Returns how much there was.
uint64_t drop_untimed_work(Trace& trace);

// Adds a flow from each call to what it has put on a stream.
void join_launches(Trace& trace);

// The text id of the pid that the devices belong to: the one with the most calls.
uint32_t host_pid_of(const Trace& trace);

}  // namespace shim::chrome
