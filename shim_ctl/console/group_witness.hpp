// Tells a signal to our process group, which the program has had too, from one to shim_ctl alone.
// The two look alike, so an idle process stands in the group and is asked whether it got one.
#pragma once

#include <sys/types.h>

namespace shim::ctl {

class GroupWitness {
 public:
  // The signals to be asked about must be blocked.
  GroupWitness();
  GroupWitness(const GroupWitness&) = delete;
  GroupWitness& operator=(const GroupWitness&) = delete;
  ~GroupWitness();

  // It ends, which only the destructor waits for.
  void dismiss();

  int descriptor() const { return socket_; }

  pid_t pid() const { return pid_; }

  // Until it is given 0, it continues us whenever that process is not stopped.
  void wake_us_with(pid_t other) const;

  // If it did, further copies of the signal that are pending here are dropped.
  bool has_received(int signal_number) const;

 private:
  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace shim::ctl
