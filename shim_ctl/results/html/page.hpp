// Puts the files of web/report and the data into one HTML text.
#pragma once

#include "base/json.hpp"

namespace shim::ctl {

std::string make_page(const Json& data);

}  // namespace shim::ctl
