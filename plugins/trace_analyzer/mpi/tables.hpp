// The tables of one MPI job in the text summary. `most_rows` is 0 for all.
#pragma once

#include "mpi/job.hpp"

namespace trace_analyzer {

void print_ranks(const shim::Report& report, const Job& job, size_t most_rows);
void print_waits(const shim::Report& report, const Job& job, bool is_summary);
void print_functions(const shim::Report& report, const Job& job, const std::string& sort,
                     size_t most_rows);
void print_traffic(const shim::Report& report, const Job& job, size_t most_rows);

}  // namespace trace_analyzer
