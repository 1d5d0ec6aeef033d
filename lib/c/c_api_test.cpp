#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "flipfold/dlpack_types.hpp"
#include "flipfold/flipfold.h"
#include "flipfold/flipfold.hpp"

namespace flipfold {
namespace {

template <class T>
constexpr DLDataType type_of = detail::dlpack::data_type_of<DLDataType>(dtype_of<T>);

template <class T>
struct Tensor : DLTensor {
  explicit Tensor(std::vector<std::int64_t> dims, std::vector<T> given = {})
      : DLTensor{nullptr, {kDLCPU, 0}, 0, type_of<T>, nullptr, nullptr, 0},
        extents(std::move(dims)),
        values(std::move(given)) {
    values.resize(std::accumulate(extents.begin(), extents.end(), 1, std::multiplies()));
    data = values.data();
    ndim = static_cast<int>(extents.size());
    shape = extents.data();
  }
  std::vector<std::int64_t> extents;
  std::vector<T> values;
};

template <class Options>
Options defaults() {
  Options options{};
  options.struct_size = sizeof options;
  return options;
}

class CApi : public ::testing::Test {
 protected:
  template <class T>
  std::vector<T> reduced(flipfold_op op, const std::vector<std::int64_t>& shape) {
    Tensor<T> result(shape);
    EXPECT_EQ(flipfold_reduce(op, &result, &matrix, &options), FLIPFOLD_OK);
    EXPECT_STREQ(flipfold_last_error(), "");
    return result.values;
  }

  void expect_refusal(const std::string& start, flipfold_status status) {
    EXPECT_EQ(status, FLIPFOLD_INVALID_ARGUMENT);
    EXPECT_EQ(std::string(flipfold_last_error()).substr(0, start.size()), start);
    EXPECT_EQ(total.values[0], -7);
    options = defaults<flipfold_reduce_options>();
  }

  flipfold_status sum() { return flipfold_reduce(FLIPFOLD_SUM, &total, &matrix, &options); }

  Tensor<float> matrix{{2, 3}, {1, -2, 3, 4, 0, 6}};
  Tensor<float> total{{}, {-7}};
  flipfold_reduce_options options = defaults<flipfold_reduce_options>();
  std::int64_t last = -1;
};

TEST_F(CApi, NamesEachOperatorAndMapByItsValueInCpp) {
  const std::array<flipfold_op, 19> ops{
      FLIPFOLD_SUM,    FLIPFOLD_PROD,    FLIPFOLD_MEAN,     FLIPFOLD_MIN,     FLIPFOLD_MAX,
      FLIPFOLD_MINMAX, FLIPFOLD_ARGMIN,  FLIPFOLD_ARGMAX,   FLIPFOLD_ANY,     FLIPFOLD_ALL,
      FLIPFOLD_COUNT,  FLIPFOLD_BIT_AND, FLIPFOLD_BIT_OR,   FLIPFOLD_BIT_XOR, FLIPFOLD_LOGSUMEXP,
      FLIPFOLD_VAR,    FLIPFOLD_STD,     FLIPFOLD_MEAN_VAR, FLIPFOLD_NORM};
  std::string names;
  for (const flipfold_op op : ops) names += std::string(name(static_cast<Op>(op))) + " ";
  for (const int map :
       {FLIPFOLD_MAP_IDENTITY, FLIPFOLD_MAP_ABS, FLIPFOLD_MAP_SQUARE, FLIPFOLD_MAP_NONZERO})
    names += std::string(name(static_cast<Map>(map))) + " ";
  EXPECT_EQ(names,
            "sum prod mean min max minmax argmin argmax any all count bit_and bit_or bit_xor "
            "logsumexp var std mean_var norm identity abs square nonzero ");
}

TEST_F(CApi, ReversesAndTurns) {
  Tensor<float> turned({3, 2});
  EXPECT_EQ(flipfold_rot90(&turned, &matrix, 1, nullptr), FLIPFOLD_OK);
  EXPECT_EQ(turned.values, (std::vector<float>{3, 6, -2, 0, 1, 4}));
  auto turning = defaults<flipfold_rot90_options>();
  const std::array<std::int64_t, 2> pair{1, 0};
  turning.dims = pair.data();
  EXPECT_EQ(flipfold_rot90(&turned, &matrix, 1, &turning), FLIPFOLD_OK);
  EXPECT_EQ(turned.values, (std::vector<float>{4, 1, 0, -2, 6, 3}));

  EXPECT_EQ(flipfold_reverse(&matrix, &matrix, nullptr), FLIPFOLD_OK);
  EXPECT_EQ(matrix.values, (std::vector<float>{6, 0, 4, 3, -2, 1}));
  auto part = defaults<flipfold_reverse_options>();
  part.dims = &last;
  EXPECT_EQ(flipfold_reverse(&matrix, &matrix, &part), FLIPFOLD_OK);  // Its count is 0.
  const std::array<std::int64_t, 2> range{1, 3};
  part.dim_count = 1;
  part.range = range.data();
  EXPECT_EQ(flipfold_reverse(&matrix, &matrix, &part), FLIPFOLD_OK);
  EXPECT_EQ(matrix.values, (std::vector<float>{6, 4, 0, 3, 1, -2}));
}

TEST_F(CApi, TakesEachOptionOfAReduction) {
  options.correction = 1;
  EXPECT_NEAR(reduced<double>(FLIPFOLD_MEAN_VAR, {2})[1], 8.4, 1e-14);
  options.correction = 0;
  options.dims = &last;
  options.dim_count = 1;
  const Tensor<std::int64_t> offsets({3}, {0, 2, 3});
  options.segments = &offsets;
  EXPECT_EQ(reduced<float>(FLIPFOLD_SUM, {2, 2}), (std::vector<float>{-1, 3, 4, 6}));
  options.segments = nullptr;

  Tensor<std::uint8_t> mask({3}, {1, 1, 0});
  mask.dtype = type_of<bool>;
  Tensor<std::int64_t> positions({2});
  options.where = &mask;
  options.indices = &positions;
  options.map = FLIPFOLD_MAP_ABS;
  EXPECT_EQ(reduced<float>(FLIPFOLD_MAX, {2}), (std::vector<float>{2, 4}));
  EXPECT_EQ(positions.values, (std::vector<std::int64_t>{1, 0}));

  options = defaults<flipfold_reduce_options>();
  const std::int16_t init = -100;
  options.init = &init;
  options.init_type = type_of<std::int16_t>;
  options.weights = &matrix;
  options.keepdims = 1;
  EXPECT_EQ(reduced<float>(FLIPFOLD_SUM, {1, 1}), std::vector<float>{-34});

  options = defaults<flipfold_reduce_options>();
  std::ranges::copy(std::array{1e30F, 1.0F, -1e30F, NAN, 1e-30F, -1.0F}, matrix.values.begin());
  options.exact = options.skip_nan = 1;
  EXPECT_EQ(reduced<float>(FLIPFOLD_SUM, {}), std::vector{1e-30F});
}

TEST_F(CApi, ReadsBatchInvariantOnlyFromAStructThatHasIt) {
  constexpr std::int64_t terms = 4102;
  Tensor<float> columns({terms, 16});
  Tensor<float> row({terms});
  // The second half cancels the first, so a sum is all rounding error.
  for (std::int64_t i = 0; i < terms; ++i) {
    const float size = std::exp(9 * std::sin(static_cast<float>(i % (terms / 2))));
    row.values[i] = columns.values[16 * i] = i < terms / 2 ? size : -size;
  }
  const std::int64_t first = 0;
  options.dims = &first;
  options.dim_count = options.batch_invariant = 1;
  const auto layouts_agree = [&] {
    Tensor<float> totals({16});
    EXPECT_EQ(flipfold_reduce(FLIPFOLD_SUM, &totals, &columns, &options), FLIPFOLD_OK);
    EXPECT_EQ(flipfold_reduce(FLIPFOLD_SUM, &total, &row, &options), FLIPFOLD_OK);
    return totals.values[0] == total.values[0];
  };
  EXPECT_TRUE(layouts_agree());
  options.struct_size = offsetof(flipfold_reduce_options, batch_invariant);
  EXPECT_FALSE(layouts_agree());
}

TEST_F(CApi, SaysWhatShapeAResultHas) {
  DLDataType type{};
  std::int32_t rank = 0;
  std::array<std::int64_t, FLIPFOLD_MAX_RANK> shape{};
  options.dims = &last;
  options.dim_count = options.keepdims = 1;
  options.dtype = type_of<double>;
  EXPECT_EQ(flipfold_result_shape(FLIPFOLD_MEAN_VAR, &matrix, &options, &type, &rank, shape.data()),
            FLIPFOLD_OK);
  EXPECT_EQ((std::array<std::int64_t, 6>{type.code, type.bits, rank, shape[0], shape[1], shape[2]}),
            (std::array<std::int64_t, 6>{kDLFloat, 64, 3, 2, 1, 2}));
  expect_refusal("dtype, ndim or shape",
                 flipfold_result_shape(FLIPFOLD_SUM, &matrix, nullptr, &type, &rank, nullptr));
}

TEST_F(CApi, RefusesBadArgumentsByNameAndWritesNothing) {
  expect_refusal("op is 19", flipfold_reduce(19, &total, &matrix, nullptr));
  expect_refusal("op is -1", flipfold_reduce(-1, &total, &matrix, nullptr));
  expect_refusal("source is null", flipfold_reduce(FLIPFOLD_SUM, &total, nullptr, nullptr));
  expect_refusal("destination is null", flipfold_reverse(nullptr, &matrix, nullptr));
  expect_refusal("destination has shape", flipfold_reverse(&total, &matrix, nullptr));
  options.struct_size = 0;
  expect_refusal("struct_size is 0", sum());
  options.map = 4;
  expect_refusal("map is 4", sum());
  options.dim_count = 1;
  expect_refusal("dims is null", sum());
  options.dims = &last;
  options.dim_count = -1;
  expect_refusal("dim_count is -1", sum());
  options.init = &last;
  expect_refusal("init_type has code 0, 0 bits", sum());
  options.threads = -1;
  expect_refusal("threads is -1", sum());
  options.items_per_thread = -1;
  expect_refusal("items_per_thread is -1", sum());
  options.block_size = -1;
  expect_refusal("block_size is -1", sum());
  options.queue = &last;
  expect_refusal("queue is a CUDA stream", sum());
  const flipfold_thread_pool no_pool{};
  options.pool = &no_pool;
  expect_refusal("pool needs", sum());
  matrix.ndim = -1;
  expect_refusal("source: tensor has ndim -1", sum());
  matrix.device.device_type = kDLOpenCL;
  expect_refusal("source is an OpenCL buffer", sum());
}

TEST_F(CApi, HasAStatusForADeviceThatIsNotThere) {
  matrix.device = {kDLCUDA, 99};
  EXPECT_EQ(sum(), FLIPFOLD_DEVICE_NOT_FOUND);
  matrix.device.device_type = static_cast<DLDeviceType>(8);
  EXPECT_EQ(sum(), FLIPFOLD_UNSUPPORTED);
}

TEST_F(CApi, TakesTheOptionsOfALaterReleaseUnlessANewOneIsSet) {
  struct Later {
    flipfold_reduce_options known;
    std::int64_t unknown;
  } later{options, 1};
  later.known.struct_size = sizeof later;
  EXPECT_EQ(flipfold_reduce(FLIPFOLD_SUM, &total, &matrix, &later.known), FLIPFOLD_UNSUPPORTED);
  later.unknown = 0;
  EXPECT_EQ(flipfold_reduce(FLIPFOLD_SUM, &total, &matrix, &later.known), FLIPFOLD_OK);
  EXPECT_EQ(total.values[0], 12);
}

TEST_F(CApi, KeepsAMessageForEachThread) {
  expect_refusal("source is null", flipfold_reverse(&total, nullptr, nullptr));
  std::thread([this] { EXPECT_EQ(sum(), FLIPFOLD_OK); }).join();
  EXPECT_STREQ(flipfold_last_error(), "source is null");
}

TEST_F(CApi, RunsItsTasksOnTheCallersPool) {
  int tasks = 0;
  const auto in_turn = [](void* count, std::int32_t more, void (*task)(void*, std::int32_t),
                          void* work) {
    *static_cast<int*>(count) += more;
    while (more-- > 0) task(work, more);
  };
  const flipfold_thread_pool pool{&tasks, 3, in_turn};
  options.pool = &pool;
  const Tensor<float> ones({1 << 22}, std::vector<float>(1 << 22, 1));
  EXPECT_EQ(flipfold_reduce(FLIPFOLD_SUM, &total, &ones, &options), FLIPFOLD_OK);
  EXPECT_EQ(total.values[0], 1 << 22);
  EXPECT_GE(tasks, 3);
}

}  // namespace
}  // namespace flipfold
