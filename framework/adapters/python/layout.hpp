// Where each version of CPython keeps what is read of it, in bytes. 0 means that it has no such
// member, unless a comment says otherwise. A test holds these to Python's own headers.
#pragma once

#include <array>
#include <cstdint>

namespace shim::python {

struct Layout {
  int minor;

  // PyThreadState
  uint32_t thread_handle;  // its pthread_t
  uint32_t thread_frame;
  uint32_t thread_c_frame;   // the record that each run of the evaluator has on the C stack
  uint32_t thread_c_budget;  // how much deeper C may recurse

  uint32_t c_frame_frame;  // 0 is a place, if there is no thread_frame
  uint32_t c_frame_previous;

  uint32_t frame_previous;
  uint32_t frame_code;         // 0 is a place
  uint32_t frame_instruction;  // in 3.10 an index, and later an address
  uint32_t frame_owner;

  uint32_t code_flags;
  uint32_t code_arguments;
  uint32_t code_first_line;
  uint32_t code_file;
  uint32_t code_name;  // the qualified one, from 3.11
  uint32_t code_line_table;
  uint32_t code_extra;
  uint32_t code_bytes;  // from 3.11 the instructions follow

  // The characters follow a string's head.
  uint32_t ascii_head_bytes;
  uint32_t wide_head_bytes;

  uint32_t tuple_items;
};

// clang-format off
inline constexpr std::array kLayouts{
    //         thread           C frame  frame            code                                  string   tuple
    Layout{10, 176, 24, 48, 0,  0, 8,    24, 32, 96, 0,   36, 16, 40, 104, 112, 120, 144, 176,  48, 72,  24},
    Layout{11, 152, 0,  56, 0,  8, 16,   48, 32, 56, 69,  48, 56, 72, 112, 128, 136, 176, 184,  48, 72,  24},
    Layout{12, 136, 0,  56, 36, 0, 8,    8,  0,  56, 70,  48, 52, 68, 112, 128, 136, 184, 192,  40, 56,  24},
    Layout{13, 152, 72, 0,  52, 0, 0,    8,  0,  56, 70,  48, 52, 68, 112, 128, 136, 192, 200,  40, 56,  24},
    Layout{14, 152, 72, 0,  0,  0, 0,    8,  0,  56, 74,  48, 52, 68, 112, 128, 136, 200, 208,  40, 56,  32}};
// clang-format on

// The same in all of them.
constexpr uint32_t kThreadNext = 8;
constexpr uint32_t kObjectType = 8;
constexpr uint32_t kObjectLength = 16;
constexpr uint32_t kBytesData = 32;
constexpr uint32_t kStringState = 32;
constexpr uint32_t kTypeInstanceBytes = 32;
constexpr uint32_t kNestedCode = 0x10;
constexpr uint32_t kResumableCode = 0x2A0;  // a generator or a coroutine
constexpr uint8_t kOwnedByThread = 0;
constexpr uint8_t kFirstEntryOwner = 3;  // the evaluator's own frames, which lie on the C stack

// Only in 3.10.
constexpr uint32_t kCodeVariableNames = 72;

// Only in 3.11.
constexpr uint32_t kTypeMembers = 264;
constexpr uint32_t kFunctionVersion = 128;

// Only in 3.13.
constexpr uint32_t kTypeInitialize = 296;
constexpr uint32_t kTypeFlags = 168;
constexpr uint32_t kTypeAllocate = 304;
constexpr uint32_t kInlineValues = 4;

}  // namespace shim::python
