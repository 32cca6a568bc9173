// The copies of CUPTI in a process: the one that Shim uses, and those that the program brings.
#pragma once

namespace shim::cuda {

// The program's own if it has one, since two would compete for the driver. Throws if there is none.
void* open_cupti();

// Defined by the subscriber, and called before anybody's call of a copy goes through.
void on_subscribing();
void on_taking_records();

// Makes that so for each copy that is loaded.
void watch_cupti_copies();

}  // namespace shim::cuda
