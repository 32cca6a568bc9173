#include "base/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace shim {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstDelay{400};
constexpr std::chrono::milliseconds kInterval{100};

// Wrapping is off while the line is written, or a long one could not be erased.
constexpr const char* kLineStart = "\r\x1b[K\x1b[?7l";
constexpr const char* kLineEnd = "\x1b[?7h";

std::atomic<bool> is_line_free = false;

void draw(const std::string& text) { std::fputs((kLineStart + text + kLineEnd).c_str(), stderr); }

}  // namespace

void Progress::allow() { is_line_free = tcgetpgrp(STDERR_FILENO) == getpgrp(); }

Progress::Progress(std::string activity, uint64_t total)
    : activity_(std::move(activity)),
      total_(std::max<uint64_t>(total, 1)),
      next_drawing_(Clock::now() + kFirstDelay),
      is_shown_(is_line_free.exchange(false)) {}

Progress::~Progress() {
  if (is_drawn_) {
    draw("");
  }
  if (is_shown_) {
    is_line_free = true;
  }
}

void Progress::advance(uint64_t amount) {
  if (!is_shown_) {
    return;
  }
  const std::lock_guard lock(mutex_);
  done_ = std::min(done_ + amount, total_);
  if (Clock::now() < next_drawing_) {
    return;
  }
  next_drawing_ = Clock::now() + kInterval;
  is_drawn_ = true;
  draw(format("{:3.0f}% {}", 100 * static_cast<double>(done_) / static_cast<double>(total_),
              printable(activity_)));
}

}  // namespace shim
