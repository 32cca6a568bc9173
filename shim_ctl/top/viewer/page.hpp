// A summary as lines of text that fit a given room.
#pragma once

#include "top/viewer/summary.hpp"

namespace shim::top {

struct Line {
  enum class Style { kPlain, kBold, kHeading, kChosen };

  std::string text;
  Style style = Style::kPlain;
};

constexpr size_t kTableCount = 4;

struct Room {
  size_t columns;
  size_t rows = SIZE_MAX;
  size_t only_table = 0;  // from 1, or 0 for all
  bool is_paused = false;
};

std::vector<Line> lay_out(const Summary& summary, const Room& room);

// What is left to say of a run that is over.
std::string last_words(const live::Frame& frame);

}  // namespace shim::top
