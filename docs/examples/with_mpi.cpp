// Run it as: mpiexec -n 3 with_mpi
#include <cstdio>
#include <flipfold/mpi.hpp>
#include <vector>

namespace ff = flipfold;

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const std::vector<double> whole{1e30, 0.1, 0.2, 0.3, -1e30};
  std::vector<double> share;
  for (std::size_t i = rank; i < whole.size(); i += ranks) share.push_back(whole[i]);

  double total = ff::allreduce_sum(share, MPI_COMM_WORLD);
  if (rank == 0) std::printf("%.17g\n", total);  // prints: 0.59999999999999998
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
