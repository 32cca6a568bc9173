/* Heat spreads through a plate, of which each rank has a strip. In every step the ranks exchange
 * their edge rows and add up the change.
 *
 *   shim_ctl run -- mpirun -np 4 stencil --slow-rank 2
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kRows = 512, kColumns = 1024, kSteps = 40, kSlowdown = 8 };

/* The first and last rows are copies of the neighbours' edges. */
typedef double Strip[kRows + 2][kColumns];

static void exchange_edges(Strip strip, int rank, int size) {
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(strip[0], kColumns, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(strip[kRows + 1], kColumns, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(strip[1], kColumns, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(strip[kRows], kColumns, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

/* Returns the sum of the squared changes. */
static double relax(Strip from, Strip to) {
  double change = 0;
  for (int row = 1; row <= kRows; ++row) {
    for (int column = 1; column + 1 < kColumns; ++column) {
      to[row][column] = (from[row - 1][column] + from[row + 1][column] + from[row][column - 1] +
                         from[row][column + 1]) /
                        4;
      change += (to[row][column] - from[row][column]) * (to[row][column] - from[row][column]);
    }
  }
  return change;
}

/* Returns the last step's change. */
static double simulate(int rank, int size, int repeats, double* computing_s) {
  static Strip strips[2];
  for (int row = 0; row < kRows + 2; ++row) {
    strips[0][row][0] = strips[1][row][0] = 100;
  }
  double change = 0;
  for (int step = 0; step < kSteps; ++step) {
    exchange_edges(strips[step % 2], rank, size);
    const double start_s = MPI_Wtime();
    double own_change = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) {
      own_change = relax(strips[step % 2], strips[1 - step % 2]);
    }
    *computing_s += MPI_Wtime() - start_s;
    MPI_Allreduce(&own_change, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  return change;
}

/* -1 if there is none, and -2 if the arguments are wrong. */
static long read_slow_rank(int argc, char** argv, int size) {
  if (argc == 1) {
    return -1;
  }
  if (argc != 3 || strcmp(argv[1], "--slow-rank") != 0) {
    return -2;
  }
  char* end = NULL;
  const long rank = strtol(argv[2], &end, 10);
  return end != argv[2] && *end == 0 && rank >= 0 && rank < size ? rank : -2;
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const long slow_rank = read_slow_rank(argc, argv, size);
  if (slow_rank == -2) {
    if (rank == 0) {
      (void)fprintf(stderr, "usage: stencil [--slow-rank 0..%d]\n", size - 1);
    }
    MPI_Finalize();
    return 2;
  }
  double computing_s = 0;
  const double change = simulate(rank, size, rank == slow_rank ? kSlowdown : 1, &computing_s);
  printf("rank %d computed for %.1f ms; the last change was %.3f\n", rank, computing_s * 1000,
         change);
  return MPI_Finalize();
}
