// Says in the terms of <shim/workload.h> what PyTorch's operators, ranges and memory events are.
#pragma once

#include "formats/chrome/import/record.hpp"

namespace shim::chrome {

// Fills in the record's `declared`.
void declare_pytorch(Record& record, RecordTexts& texts);

}  // namespace shim::chrome
