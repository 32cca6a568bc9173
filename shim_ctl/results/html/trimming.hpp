// Cuts a report down to what a page can hold.
#pragma once

#include "base/json.hpp"

namespace shim::ctl {

// Tables keep the rows that matter most, and other lists their first. Beside a list or within an
// object that was cut, "KEY_left_out" or "keys_left_out" counts the others.
Json trimmed(Json document);

std::string clipped(std::string_view text, size_t most_bytes = 1'000);

// As text if JavaScript would round it.
Json exact_number(int64_t number);

}  // namespace shim::ctl
