// The files of a web page, which the build embeds: see shim_embed_page.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>

namespace shim::ctl {

struct PageFile {
  std::string_view name;
  std::string_view text;
};

std::span<const PageFile> page_files();

// It must be one of them.
inline std::string_view page_file(std::string_view name) {
  return std::ranges::find(page_files(), name, &PageFile::name)->text;
}

}  // namespace shim::ctl
