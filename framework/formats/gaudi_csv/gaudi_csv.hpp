// The Gaudi profiler's event CSV: what reading and writing it have in common.
#pragma once

#include <shim/device.h>

#include <array>
#include <cstdint>
#include <string>

namespace shim::gaudi_csv {

enum Column : uint8_t {
  kName,
  kSource,
  kEngine,
  kType,
  kTimestamp,
  kRecipeHandle,
  kStreamHandle,
  kRecipeId,
  kRecipeName,
  kContextId,
  kDevice,
  kOperation,
  kDataType,
  kPort,
  kDescription,
  kSpmuValue,
  kBmonMin,
  kBmonAverage,
  kBmonMax,
  kBmonMatches,
  kBmonCycles,
  kPackets,
  kMisc,
  kUniqueNodeId,
  kColumnCount
};

constexpr std::array<const char*, kColumnCount> kHeadings{"Name",
                                                          "Trace Source",
                                                          "Engine",
                                                          "Event type",
                                                          "Timestamp[usec]",
                                                          "recipeHandle",
                                                          "streamHandle",
                                                          "Recipe ID",
                                                          "Recipe name",
                                                          "Context ID",
                                                          "Device",
                                                          "Operation",
                                                          "Data Type",
                                                          "HW Event port",
                                                          "HW Event description",
                                                          "SPMU value",
                                                          "BMON min",
                                                          "BMON avg",
                                                          "BMON max",
                                                          "BMON matches",
                                                          "BMON configured cycles",
                                                          "NIC Packets amount",
                                                          "Misc",
                                                          "Unique Node ID"};

enum Content : uint8_t { kText, kNumber, kEither };

struct AttributeColumn {
  Column column;
  const char* key;
  Content content;
};

constexpr const char* kKeyMisc = "misc";
constexpr const char* kKeyPort = "hw port";
constexpr const char* kKeyDescription = "hw event";

// Of two columns with one key, the later counts.
constexpr std::array<AttributeColumn, 15> kAttributeColumns{{
    {kOperation, SHIM_KEY_OPERATION, kText},
    {kDataType, SHIM_KEY_DATA_TYPE, kText},
    {kRecipeId, SHIM_KEY_RECIPE_ID, kNumber},
    {kRecipeName, SHIM_KEY_RECIPE_NAME, kText},
    {kRecipeHandle, SHIM_KEY_RECIPE_HANDLE, kText},
    {kStreamHandle, SHIM_KEY_STREAM_HANDLE, kText},
    {kContextId, SHIM_KEY_NODE_ID, kNumber},
    {kUniqueNodeId, SHIM_KEY_NODE_ID, kNumber},
    {kPort, kKeyPort, kEither},
    {kDescription, kKeyDescription, kText},
    {kBmonMin, "bmon min", kEither},
    {kBmonMax, "bmon max", kEither},
    {kBmonMatches, "bmon matches", kEither},
    {kBmonCycles, "bmon cycles", kEither},
    {kPackets, "packets", kNumber},
}};

// Shim's notes in Misc, separated by ';', say what the columns cannot.
constexpr const char* kSimulated = "simulated";
constexpr const char* kSummary = "summary";  // a span that is neither a call nor a device's work
constexpr const char* kUnfinished = "unfinished";
// These are followed by '=' and a value, as is the key of any attribute that is a number.
constexpr const char* kNoteApi = "api";
constexpr const char* kNoteUnit = "unit";
constexpr const char* kNoteKind = "kind";
constexpr const char* kNoteModel = "model";
constexpr const char* kNotePid = "pid";
constexpr const char* kNotePair = "pair";  // tells overlapping spans of one engine apart

// Headings are compared by their letters alone.
std::string letters_of(std::string_view text);

// The line of headings, or empty if the text is no event CSV. A title may stand above it.
std::string_view find_heading(std::string_view head);

bool is_note_key(std::string_view key);

constexpr const char* kHostApi = "synapse";

struct Unit {
  std::string name;
  uint16_t kind;  // shim_kind
};

// "[D0] TPC 3" is a TPC, "Port 9" a NIC and "[D1] Cache Slice" a Cache Slice.
Unit unit_of_engine(std::string_view engine);

}  // namespace shim::gaudi_csv
