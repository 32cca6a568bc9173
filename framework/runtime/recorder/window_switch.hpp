// Opens and closes a run's windows on this host, from one of its processes or from outside.
//
// Nothing here but the constructor allocates or makes a call that is intercepted.
#pragma once

#include <shim/writer.h>

#include "capture/format/windows.hpp"
#include "runtime/recorder/run_files.hpp"

namespace shim::capture {

class WindowSwitch {
 public:
  enum class Joined { kNo, kFound, kMade };

  // Until it has joined, it works on `place` alone. Without one it maps a page of its own.
  WindowSwitch(const RunFiles& run, const Json& general, WindowPage* place = nullptr);
  WindowSwitch(const WindowSwitch&) = delete;
  WindowSwitch& operator=(const WindowSwitch&) = delete;
  ~WindowSwitch();

  const WindowSettings& settings() const { return settings_; }

  // Puts the run's page in its place. The folder must exist. Keeps no descriptor.
  Joined join(bool may_make);
  bool has_joined() const { return has_joined_; }

  // Goes on with a copy, so that the file can be moved or removed.
  void leave();

  template <class Field>
  std::atomic_ref<Field> at(Field WindowPage::*field) const {
    return std::atomic_ref(page_->*field);
  }
  PageOrders& page_orders() const { return page_->page_orders; }
  uint64_t state() const { return at(&WindowPage::state); }

  // These return whether anything changed. An edge `after` another number than the latest is not
  // made; 0 stands for any.
  bool start(std::string_view cause, uint32_t after = 0);
  bool stop(std::string_view cause, uint32_t after = 0, bool is_planned_end = false);

  // Also starts the plugins that wait for the program's own start.
  bool start_from_outside(std::string_view cause);

 private:
  // The new edge's number, or 0.
  uint32_t turn(bool opens, std::string_view cause, uint32_t after);
  void note_edge(uint32_t number, std::string_view cause, const Anchor& moment) const;
  bool put_in_place(void* page) const;

  const RunFiles& run_;
  WindowSettings settings_;
  std::string path_;
  shim_clock clock_;
  bool owns_page_;
  WindowPage* page_;
  std::atomic<bool> has_joined_ = false;
};

}  // namespace shim::capture
