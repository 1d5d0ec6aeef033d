// A call reads no page that holds none of its view's elements.
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <random>
#include <set>

#include "cpu/cpu_backend.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold {
namespace {

/// A view in memory of its own, where every page that holds none of its elements is forbidden.
class Fenced {
 public:
  Fenced(const Layout& layout, std::int64_t into_page)
      : bytes_(layout.high() - layout.low() + 3 * page_),
        memory_(static_cast<std::byte*>(
            mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))),
        view_(memory_ + page_ + into_page - layout.low(), layout) {
    std::set<std::int64_t> pages;
    for (std::int64_t i = 0; i < layout.size(); ++i) {
      std::int64_t at = page_ + into_page - layout.low();
      for (std::int64_t rest = i, d = 0; d < layout.rank(); ++d) {
        at +=
            rest % layout.shape()[static_cast<int>(d)] * layout.byte_strides()[static_cast<int>(d)];
        rest /= layout.shape()[static_cast<int>(d)];
      }
      pages.insert({at / page_, (at + layout.element().size - 1) / page_});
    }
    for (const std::int64_t page : pages) {
      mprotect(memory_ + page * page_, page_, PROT_READ | PROT_WRITE);
      for (std::int64_t at = 0; at < page_; at += 97) memory_[page * page_ + at] = std::byte{1};
    }
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(memory_, bytes_); }

  const AnyView& view() const { return view_; }

 private:
  std::int64_t page_ = getpagesize();
  std::int64_t bytes_;
  std::byte* memory_;
  AnyView view_;
};

bool same_bytes(const AnyArray& a, const AnyArray& b) {
  return std::memcmp(a.data(), b.data(), a.view().layout().high()) == 0;
}

/// Blocks that each end, or each start, at the edge of a page, with a forbidden page between two.
void try_a_random_view(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<int> choices) {
    return std::int64_t{choices.begin()[random() % choices.size()]};
  };
  const std::int64_t page = getpagesize();
  const auto type = static_cast<DType>(random() % static_cast<unsigned>(DType::c64));
  const std::int64_t size = size_of(type);
  const std::int64_t length = pick({1, 2, 3, 5, 7, 9, 17, 31, 33, 70, 130});
  const std::int64_t step = size * pick({1, 1, 1, 1, 2, 3});
  const std::int64_t rows = pick({1, 1, 2, 5, 40});
  const std::int64_t pitch = length * step + size * pick({0, 0, 1, 5});
  const std::int64_t block = (rows - 1) * pitch + (length - 1) * step + size;
  const Layout layout = Layout::from_byte_strides(type, {pick({2, 5, 19, 70}), rows, length},
                                                  {(block / page + 2) * page, pitch, step});
  const Fenced fenced(layout, pick({0, 1, 1, 1}) * (page - block % page));
  AnyView holed = fenced.view();
  const auto flipped = static_cast<int>(random() % 6);
  if (flipped < 3) holed = holed.slice(flipped, 0, holed.shape()[flipped], -1);
  std::array order{0, 1, 2};
  std::ranges::shuffle(order, random);
  holed = holed.permute(order);
  SCOPED_TRACE(to_string(type) + to_string(holed.shape()) +
               to_string(holed.layout().byte_strides()));

  const AnyArray dense = Device::cpu().upload(holed);
  for (const Dims& dims :
       {Dims{0}, Dims{1}, Dims{2}, Dims{0, 1}, Dims{0, 2}, Dims{1, 2}, Dims::all()}) {
    for (const Op op : {Op::minmax, Op::argmax, Op::count, Op::max})
      ASSERT_TRUE(same_bytes(reduce(op, holed, {.dims = dims}), reduce(op, dense, {.dims = dims})));
    const ReduceOptions ordered{.dims = dims, .exact = is_float(type)};
    ASSERT_TRUE(same_bytes(reduce(Op::sum, holed, ordered), reduce(Op::sum, dense, ordered)));
    static_cast<void>(reduce(Op::mean, holed, {.dims = dims}));  // Its bits depend on the layout.

    const AnyArray expected = reversed(dense, {.dims = dims});
    ASSERT_TRUE(same_bytes(reversed(holed, {.dims = dims}), expected));
    reverse(holed, {.dims = dims});
    ASSERT_TRUE(same_bytes(Device::cpu().upload(holed), expected));
    copy(holed, dense);
  }
}

TEST(Pages, ThatHoldNoElementAreNeverTouched) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that runs repeat
  for (const std::string& name : detail::cpu::simd_targets()) {
    const detail::cpu::ScopedSimdTarget target(name);
    for (int round = 0; round < 150; ++round) ASSERT_NO_FATAL_FAILURE(try_a_random_view(random));
  }
}

TEST(Pages, PastWhatDecidesAnyOrAllAreNotRead) {
  constexpr std::int64_t length = 1 << 22;
  constexpr std::int64_t row_bytes = length * sizeof(float);
  for (const std::int64_t rows : {1, 3}) {
    for (const bool looks_for_zero : {false, true}) {
      auto* const data = static_cast<float*>(
          mmap(nullptr, rows * row_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
      for (float* row = data; row < data + rows * length; row += length) {
        mprotect(row, row_bytes / 256, PROT_READ | PROT_WRITE);
        std::fill_n(row, length / 256, looks_for_zero ? 2.0F : -0.0F);
        row[length / 1000] = looks_for_zero ? -0.0F : 2.0F;
      }
      // With several rows, other threads may start in the middle of one.
      const ReduceOptions options{.dims = {1}, .threads = rows == 1 ? 4 : 1};
      const View<float> array = view(data, {rows, length});
      EXPECT_EQ((looks_for_zero ? all(array, options) : any(array, options)).to_vector(),
                std::vector(rows, !looks_for_zero));
      munmap(data, rows * row_bytes);
    }
  }
}

}  // namespace
}  // namespace flipfold
