// Run under mpiexec. Every rank draws the whole array, and keeps its own share of the rows.
#include "flipfold/mpi.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "testing/hard_sums.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using testing::bits_of;

int rank_in(MPI_Comm communicator = MPI_COMM_WORLD) {
  int rank = 0;
  MPI_Comm_rank(communicator, &rank);
  return rank;
}

int ranks_in(MPI_Comm communicator = MPI_COMM_WORLD) {
  int ranks = 0;
  MPI_Comm_size(communicator, &ranks);
  return ranks;
}

/// Shares grow with the rank, and those of ranks 1 and 4 are empty unless they are the last.
template <class T>
View<const T> share_of(const View<const T>& whole, MPI_Comm communicator = MPI_COMM_WORLD) {
  const int ranks = ranks_in(communicator);
  const auto start = [&](int rank) {
    const int past = rank % 3 == 2 && rank != ranks ? rank - 1 : rank;
    return whole.shape()[0] * past * past / (ranks * ranks);
  };
  const int rank = rank_in(communicator);
  return whole.slice(0, start(rank), start(rank + 1));
}

template <class T>
void expect_the_bits_of_one_sum(int binades) {
  const std::vector<T> terms = testing::cancelling<T>(6000 * 5, binades);
  const View<const T> whole = view(terms, {6000, 5});
  for (const Dims& dims : {Dims::all(), Dims{0}}) {
    EXPECT_EQ(bits_of(allreduce_sum(share_of(whole), MPI_COMM_WORLD, {.dims = dims})),
              bits_of(sum(whole, {.dims = dims, .exact = true})));
  }
}

TEST(Mpi, UnevenAndEmptySharesGiveTheBitsOfOneExactSum) {
  expect_the_bits_of_one_sum<float>(250);
  expect_the_bits_of_one_sum<double>(20);
  expect_the_bits_of_one_sum<double>(2000);
  expect_the_bits_of_one_sum<Float16>(20);
}

TEST(Mpi, SpecialValuesAndCountsAreMerged) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  std::vector<double> terms;
  for (int row = 0; row < 49; ++row) {
    terms.insert(terms.end(),
                 {-0.0, row == 48 ? 0.0 : -0.0, row == 0 ? inf : 1,
                  row % 48 == 0 ? inf * (24 - row) : 1, row % 2 == 0 ? NAN : 0.1 * row, 1.7e308});
  }
  const View<const double> whole = view(std::as_const(terms), {49, 6});
  for (const bool skip_nan : {false, true}) {
    const ReduceOptions options{.dims = {0}, .exact = true, .skip_nan = skip_nan};
    const PartialSum all = allreduce_sum(partial_sum(share_of(whole), options), MPI_COMM_WORLD);
    EXPECT_EQ(bits_of(all.value()), bits_of(sum(whole, options)));
    EXPECT_EQ(bits_of(all.mean()), bits_of(mean(whole, options)));
  }
  EXPECT_EQ(bits_of(allreduce_sum(whole.slice(0, 0, 0), MPI_COMM_WORLD)),
            bits_of(sum(whole.slice(0, 0, 0))));
}

TEST(Mpi, InitIsAddedOnce) {
  const std::vector<float> ones(100, 1);
  EXPECT_EQ(allreduce_sum(share_of(view(ones)), MPI_COMM_WORLD, {.init = 0.5}).item(), 100.5);
}

TEST(Mpi, ItKeepsToTheCallersCommunicator) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank_in() % 2, 0, &half);
  const std::vector<float> ones(100 + rank_in() % 2, 1);
  EXPECT_EQ(allreduce_sum(share_of(view(ones), half), half).item(), 100 + rank_in() % 2);
  MPI_Comm_free(&half);
}

TEST(Mpi, EveryRankThrowsIfOneIsAtFault) {
  const bool is_last = rank_in() + 1 == ranks_in();
  const std::vector<float> ones(4, 1);
  const auto message = [](const auto& call) {
    return testing::refusal<Error>([&] { (void)call(); });
  };
  EXPECT_TRUE(message([&] {
                return allreduce_sum(ones, MPI_COMM_WORLD, {.dims = {is_last ? 5 : 0}});
              }).starts_with(is_last ? "dims" : "another rank"));
  if (ranks_in() == 1) return;
  const auto with = [&](const PartialSum& odd) {
    return message([&] {
      return allreduce_sum(is_last ? odd : PartialSum(DType::f32, {2, 3}), MPI_COMM_WORLD);
    });
  };
  EXPECT_TRUE(with(PartialSum(DType::f64, {2, 3})).starts_with("type differs"));
  EXPECT_TRUE(with(PartialSum(DType::f32, {3, 2})).starts_with("shape differs"));
  EXPECT_TRUE(with(PartialSum(DType::f32)).starts_with("shape differs"));
}

}  // namespace
}  // namespace flipfold

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
