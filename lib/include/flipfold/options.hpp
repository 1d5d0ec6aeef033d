// The options of a call, made for designated initializers: `{.dims = {0, 2}, .keepdims = true}`.
#pragma once

#include <bit>
#include <complex>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "flipfold/layout.hpp"
#include "flipfold/operators.hpp"
#include "flipfold/optional_view.hpp"
#include "flipfold/queue.hpp"
#include "flipfold/thread_pool.hpp"

namespace flipfold {

/// A set of dims. Leaving the option out means all of them; `.dims = {}` means none.
class Dims : public IndexList {
 public:
  using IndexList::IndexList;
  Dims() {}  // NOLINT(modernize-use-equals-default): as in InlineVector
  Dims(const IndexList& list) : IndexList(list) {}

  static Dims all() {
    Dims dims;
    dims.all_ = true;
    return dims;
  }
  bool is_all() const { return all_; }
  bool operator==(const Dims&) const = default;

 private:
  bool all_ = false;
};

/// The indices from `start` up to, and not including, `stop`.
struct Range {
  std::int64_t start = 0;
  std::int64_t stop = 0;

  Range(std::integral auto first, std::integral auto end)
      : start(static_cast<std::int64_t>(first)), stop(static_cast<std::int64_t>(end)) {}
  bool operator==(const Range&) const = default;
};

/// A number of any type, held without loss until the call knows its accumulator type.
class Scalar {
 public:
  using Value = std::variant<std::int64_t, std::uint64_t, double, std::complex<double>>;

  Scalar(std::signed_integral auto value) : value_(std::int64_t{value}) {}
  Scalar(std::unsigned_integral auto value) : value_(std::uint64_t{value}) {}
  Scalar(std::floating_point auto value) : value_(widen(value)) {}
  Scalar(Float16 value) : Scalar(static_cast<float>(value)) {}
  Scalar(BFloat16 value) : Scalar(static_cast<float>(value)) {}
  template <class T>
  Scalar(std::complex<T> value)
      : value_(std::complex<double>(widen(value.real()), widen(value.imag()))) {}

  const Value& value() const { return value_; }

 private:
  static double widen(auto value) { return static_cast<double>(value); }
  /// A plain conversion would lose a subnormal, if the caller's thread flushes them.
  static double widen(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if ((bits & 0x7f800000U) != 0) return static_cast<double>(value);
    const double magnitude = static_cast<std::int32_t>(bits & 0x7fffffU) * 0x1p-149;
    return (bits >> 31) != 0 ? -magnitude : magnitude;
  }

  Value value_;
};

/// The shortest text that reads back as the same number: "-3", "0.1", "1+2j".
FLIPFOLD_API std::string to_string(const Scalar& scalar);

/// For the part of a copy or a transfer that runs on the CPU. As in ReverseOptions.
struct CopyOptions {
  std::optional<std::int64_t> threads = std::nullopt;
  ThreadPool* pool = nullptr;
};

/// The options of a reverse. Name them, in this order: `{.dims = {1}, .threads = 1}`.
struct ReverseOptions {
  Dims dims = Dims::all();
  /// Reverses only this part of the one dim in `dims`. The rest is copied.
  std::optional<Range> range = std::nullopt;

  /// Loads per thread and tile on a device, from 1 to 1024.
  std::optional<std::int64_t> items_per_thread = std::nullopt;
  /// Threads per group on a device, from 1 to its `max_block_size`.
  std::optional<std::int64_t> block_size = std::nullopt;
  /// The most CPU threads to use. With 1, the call stays on the calling thread.
  std::optional<std::int64_t> threads = std::nullopt;
  /// Runs the CPU's tasks in place of flipfold's own threads.
  ThreadPool* pool = nullptr;
  /// A CUDA stream or an OpenCL queue, in place of the device's own.
  Queue queue = {};
};

/// The options of a rotation. Name them, in this order: `{.turns = -1, .dims = {1, 2}}`.
struct Rot90Options {
  /// Quarter turns, from the first of `dims` towards the second. For an image's rows and columns
  /// that is counterclockwise, and a negative number is clockwise.
  std::int64_t turns = 1;
  IndexList dims = {0, 1};

  /// As in ReverseOptions.
  std::optional<std::int64_t> items_per_thread = std::nullopt;
  std::optional<std::int64_t> block_size = std::nullopt;
  std::optional<std::int64_t> threads = std::nullopt;
  ThreadPool* pool = nullptr;
  Queue queue = {};
};

/// The options of a reduction. Name them, in this order: `{.dims = {0}, .keepdims = true}`.
struct ReduceOptions {
  Dims dims = Dims::all();
  /// Keeps each reduced dim in the result, with extent 1.
  bool keepdims = false;
  Map map = Map::identity;
  /// Combined once into each output, on the left. It is not mapped.
  std::optional<Scalar> init = std::nullopt;
  /// The result's type. A destination's own type says the same thing.
  std::optional<DType> dtype = std::nullopt;
  /// For a sum or mean of floats: the true one, rounded once, and so the same bits on every device.
  bool exact = false;

  /// As in ReverseOptions.
  std::optional<std::int64_t> items_per_thread = std::nullopt;
  std::optional<std::int64_t> block_size = std::nullopt;
  std::optional<std::int64_t> threads = std::nullopt;
  ThreadPool* pool = nullptr;
  Queue queue = {};

  /// `var`, `std` and `mean_var` divide by the number of terms less this. The default is 0.
  std::optional<double> correction = std::nullopt;
  /// Leaves out the terms that are NaN.
  bool skip_nan = false;
  /// A `bool` array that broadcasts to the source. It leaves out the terms where it is false.
  OptionalInput where = {};
  /// For `sum` and `mean`: an array of the source's type that broadcasts to it.
  OptionalInput weights = {};
  /// k + 1 offsets of type `i64`, which cut the one reduced dim into k. They may be on the host.
  OptionalInput segments = {};
  /// For `min` and `max`: an `i64` array of the result's shape, which gets each one's position.
  OptionalOutput indices = {};
  /// An output's bits then depend only on its own terms and the device: not on the other outputs,
  /// the layout or the knobs.
  bool batch_invariant = false;
};

}  // namespace flipfold
