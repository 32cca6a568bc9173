// Where a run is recorded while its program runs, so that the program never meets it.
#pragma once

#include "base/raw_file.hpp"
#include "config/plan.hpp"

namespace shim {

// The user's own private folders that may hold such runs, best first. None is made.
std::vector<Path> state_folders();

// Makes the best one outside `working_tree`. Empty if none can be made.
Path choose_state_folder(const Path& working_tree);

// What begins the name of each run there that belongs in `output_folder`.
std::string state_prefix(const Path& output_folder);

// Names the run's folder, by where it is to be in the end.
void place_run(Plan& plan, const Path& final_directory);

// Keeps ranks from joining a run while it is moved. It does nothing for a run that stays.
class StateLock {
 public:
  explicit StateLock(const Plan& plan);

 private:
  RawFile file_;
};

}  // namespace shim
