// The view on a terminal, and its keys.
#pragma once

#include "top/viewer/page.hpp"

struct screen;  // of ncurses

namespace shim::top {

class Screen {
 public:
  // Throws an Error if the terminal cannot show it.
  explicit Screen(const Choice& choice);
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  // Unless it is paused.
  void show(live::Frame frame);

  // Heeds keys and new sizes for up to that long. False if the user quits or the terminal is gone.
  bool attend(int milliseconds);

 private:
  bool press(int key);
  void choose_neighbour(ptrdiff_t step);
  void draw() const;

  ::screen* terminal_;
  Choice choice_;
  Room room_{0};
  std::optional<live::Frame> frame_;
  bool shows_help_ = false;
};

}  // namespace shim::top
