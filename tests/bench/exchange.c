/* One rank sends to itself, and prints the nanoseconds that an exchange takes. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const long count = atol(argv[1]);
  long received = -1;
  const double start = MPI_Wtime();
  for (long sent = 0; sent < count; ++sent) {
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_LONG, 0, 7, MPI_COMM_WORLD, &request);
    MPI_Send(&sent, 1, MPI_LONG, 0, 7, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  printf("%f\n", (MPI_Wtime() - start) * 1e9 / (double)count);
  MPI_Finalize();
  return received == count - 1 ? 0 : 1;
}
