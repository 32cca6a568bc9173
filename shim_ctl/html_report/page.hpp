// Puts the files of web/report and the data into one HTML text.
#pragma once

#include <span>

#include "base/json.hpp"

namespace shim::ctl {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

// The build writes this from web/report.
std::span<const PageFile> page_files();

std::string make_page(const Json& data);

}  // namespace shim::ctl
