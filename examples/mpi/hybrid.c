/* Particles on a line are pulled by those ahead of them. Each rank has a line of its own and shares
 * it among its threads. The first particles have most ahead, so their iterations are the longest.
 *
 *   shim_ctl run -t openmp -- mpirun -np 2 --bind-to none hybrid
 *
 * OMP_SCHEDULE=dynamic,16 mends the imbalance that this shows.
 */
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { kParticles = 4000, kSteps = 10 };

static double positions[kParticles];
static double forces[kParticles];

static void compute_forces(void) {
#pragma omp parallel for schedule(runtime)
  for (int particle = 0; particle < kParticles; ++particle) {
    double force = 0;
    for (int other = particle + 1; other < kParticles; ++other) {
      const double distance = positions[other] - positions[particle];
      force += distance / sqrt(1 + distance * distance);
    }
    forces[particle] = force / (double)kParticles;
  }
}

/* Returns the sum of the squared moves. */
static double move(void) {
  double motion = 0;
#pragma omp parallel for reduction(+ : motion)
  for (int particle = 0; particle < kParticles; ++particle) {
    positions[particle] += forces[particle];
    motion += forces[particle] * forces[particle];
  }
  return motion;
}

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (getenv("OMP_SCHEDULE") == NULL) {
    omp_set_schedule(omp_sched_static, 0);
  }
  for (int particle = 0; particle < kParticles; ++particle) {
    positions[particle] = rank * kParticles + particle;
  }
  double motion = 0;
  for (int step = 0; step < kSteps; ++step) {
    compute_forces();
    const double own_motion = move();
    MPI_Allreduce(&own_motion, &motion, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (rank == 0) {
    printf("the last step's motion was %.1f\n", motion);
  }
  return MPI_Finalize();
}
