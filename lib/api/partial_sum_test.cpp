// A partial sum's bytes, limbs and refusals. The properties check its values on every layout.
#include "flipfold/partial_sum.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <cstring>
#include <limits>
#include <random>

#include "core/checksum.hpp"
#include "cpu/cpu_backend.hpp"
#include "testing/hard_sums.hpp"
#include "testing/refusal.hpp"

namespace flipfold {
namespace {

using testing::bits_of;
using testing::refusal;
using Bytes = std::vector<std::byte>;

Bytes from_hex(std::string_view text) {
  Bytes bytes;
  for (std::size_t i = 0; i < text.size(); i += text[i] == ' ' ? 1 : 2) {
    if (text[i] != ' ')
      bytes.push_back(
          static_cast<std::byte>(std::stoi(std::string(text.substr(i, 2)), nullptr, 16)));
  }
  return bytes;
}

Bytes with_checksum(Bytes bytes) {
  const std::uint64_t hash = detail::checksum(bytes);
  for (int i = 0; i < 8; ++i) bytes.push_back(static_cast<std::byte>(hash >> 8 * i));
  return bytes;
}

PartialSum sample() {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<float> terms{1.5F, -0.0F, HUGE_VALF, -0x1p-20F, nan, 2};
  return partial_sum(view(terms, {2, 3}), {.dims = {0}, .skip_nan = true});
}

// Worked out from docs/formats.md. Every later release must read these bytes.
constexpr std::string_view sample_of_version_1 =
    "46465053 01 03 01 02 ffffffffffffffff  0300000000000000"
    "20 000000c0 00000000 00000000  21 00000600 00000000 00000000  04 00 05"
    "0200000000000000 0100000000000000 0200000000000000";

TEST(PartialSum, ReadsAndWritesVersion1) {
  Bytes stored = from_hex(sample_of_version_1);
  const Bytes checksum = from_hex("c9c5f38170187272");
  stored.insert(stored.end(), checksum.begin(), checksum.end());
  EXPECT_EQ(sample().to_bytes(), stored);
  const std::vector<float> sums = PartialSum::from_bytes(stored).value<float>().to_vector();
  EXPECT_EQ(sums, (std::vector{1.5F - 0x1p-20F, -0.0F, HUGE_VALF}));
  EXPECT_TRUE(std::signbit(sums[1]));
}

TEST(PartialSum, RefusesEveryFlippedBitAndEveryOtherLength) {
  const Bytes good = sample().to_bytes();
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    Bytes bad = good;
    bad[bit / 8] ^= std::byte{1} << bit % 8;
    EXPECT_THROW((void)PartialSum::from_bytes(bad), InvalidArgument) << bit;
  }
  for (std::size_t size = 0; size < good.size() + 9; ++size) {
    Bytes bad = good;
    bad.resize(size);
    if (bad == good) continue;
    EXPECT_THROW((void)PartialSum::from_bytes(bad), InvalidArgument) << size;
  }
  Bytes later = good;
  later[4] = std::byte{2};
  EXPECT_EQ(refusal([&] { (void)PartialSum::from_bytes(later); }),
            "bytes are a partial sum of version 2, and this flipfold reads version 1");
}

// As another program's writer might get them wrong.
TEST(PartialSum, ReadsOrRefusesAnyByteUnderARightChecksum) {
  int refused = 0;
  for (std::size_t at = 0; at < from_hex(sample_of_version_1).size(); ++at) {
    for (const int value : {0, 1, 7, 33, 67, 127, 128, 255}) {
      Bytes bytes = from_hex(sample_of_version_1);
      bytes[at] = static_cast<std::byte>(value);
      try {
        const PartialSum read = PartialSum::from_bytes(with_checksum(bytes));
        EXPECT_EQ(bits_of(PartialSum::from_bytes(read.to_bytes()).mean()), bits_of(read.mean()));
      } catch (const InvalidArgument&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

TEST(PartialSum, TakesFewBytesForOrdinaryData) {
  const std::vector<float> terms = testing::cancelling<float>(100 * 1000, 16);
  EXPECT_LE(partial_sum(view(terms, {100, 1000}), {.dims = {0}}).to_bytes().size(), 13 * 1000 + 40);
}

TEST(PartialSum, KeepsNoDigitsOfASumThatIsNotFinite) {
  const auto bytes = [](const std::vector<double>& terms) { return partial_sum(terms).to_bytes(); };
  EXPECT_EQ(bytes({1, HUGE_VAL}), bytes({HUGE_VAL, -1e300}));
  EXPECT_EQ(bytes({1, NAN}), bytes({HUGE_VAL, -HUGE_VAL}));
}

// Neighbouring outputs are added in vectors, and those of a transposed array one by one.
TEST(PartialSum, AddsInVectorsAsItDoesOneByOne) {
  constexpr std::int64_t rows = 3;
  constexpr std::int64_t columns = 1100;
  constexpr std::int64_t outputs = rows * columns;
  constexpr std::int64_t depth = 5;
  const Device threaded(detail::cpu::make_backend({.bytes_per_thread = 64}));
  for (const std::string& target : detail::cpu::simd_targets()) {
    const detail::cpu::ScopedSimdTarget chosen(target);
    // The least exponent's bits, and how many there are.
    for (const auto& [least, count] : {std::pair{0, 2048}, {0, 3}, {1000, 40}, {2040, 7}}) {
      std::mt19937_64 random(count);
      std::vector<double> terms(depth * outputs);
      std::vector<double> transposed(terms.size());
      for (std::int64_t i = 0; i < std::ssize(terms); ++i) {
        const std::uint64_t exponent = least + random() % count;
        const std::uint64_t sign_and_fraction = random() & ~(std::uint64_t{0x7ff} << 52);
        terms[i] =
            random() % 8 == 0 ? -0.0 : std::bit_cast<double>(sign_and_fraction | exponent << 52);
        transposed[i / outputs * outputs + i % columns * rows + i / columns % rows] = terms[i];
      }
      const Shape shape{depth, rows, columns};
      const auto bytes = [&](const std::vector<double>& data, const Strides& strides) {
        const Array<double> array = threaded.upload(data);
        return partial_sum(array.view().restride(shape, strides), {.dims = {0}}).to_bytes();
      };
      EXPECT_TRUE(bytes(terms, {outputs, columns, 1}) == bytes(transposed, {outputs, 1, rows}))
          << target << ", from exponent " << least;
    }
  }
}

// Rows of f32s have kernels of their own, which trust a sum by the range of its terms.
TEST(PartialSum, LosesNothingOfRowsWhoseTermsAreFarApart) {
  for (const int binades : {30, 60, 66, 72, 80, 120}) {
    const std::vector<float> terms = testing::cancelling<float>(64 * 2048, binades);
    const std::vector<double> widened(terms.begin(), terms.end());
    const auto limbs_of = [](const PartialSum& part) { return part.limbs(Range(28, 40)); };
    EXPECT_EQ(limbs_of(partial_sum(view(terms, {64, 2048}), {.dims = {1}})),
              limbs_of(partial_sum(view(widened, {64, 2048}), {.dims = {1}})))
        << binades;
  }
}

TEST(PartialSum, LimbsHaveRoomForTheMostAddends) {
  constexpr double largest = std::numeric_limits<double>::max();
  const std::vector<double> terms{largest, -largest, 0x1.fffffffffffffp0, -HUGE_VAL, -0.0};
  const PartialSum one = partial_sum(terms, {.dims = {}});
  std::vector<std::int64_t> limbs = one.limbs();
  for (std::int64_t& limb : limbs) limb *= PartialSum::max_addends;
  EXPECT_EQ(bits_of(one.with_limbs(limbs).mean()), bits_of(one.value()));
  limbs[3] = INT64_MAX;
  EXPECT_THROW((void)one.with_limbs(limbs), InvalidArgument);
  EXPECT_TRUE(refusal([&] { (void)one.limbs(Range(30, 40)); }).starts_with("places is 30:40"));
}

TEST(PartialSum, HoldsUpTo2To62Terms) {
  const std::vector<float> one{std::numeric_limits<float>::max()};
  PartialSum many = partial_sum(one);
  for (int i = 0; i < 62; ++i) many += many;
  EXPECT_EQ(many.mean<float>().item(), one[0]);
  EXPECT_EQ(many.value<float>().item(), HUGE_VALF);
  EXPECT_THROW(many.add(one), InvalidArgument);
  EXPECT_EQ(many.mean<float>().item(), one[0]);
}

TEST(PartialSum, RefusesAnotherTypeOrShapeAndStaysAsItWas) {
  PartialSum part = sample();
  const std::vector<double> doubles(3);
  const std::vector<float> floats(3);
  const std::vector<std::int64_t> offsets{0, 1, 2, 3};
  EXPECT_EQ(refusal([&] { part += PartialSum(DType::f64, {3}); }),
            "type is f64 in one partial sum, and f32 in the other");
  EXPECT_EQ(refusal([&] { part += PartialSum(DType::f32, {3, 1}); }),
            "shape is [3,1] in one partial sum, and [3] in the other");
  EXPECT_EQ(refusal([&] { part.add(doubles, {.dims = {}}); }),
            "PartialSum's type is f32, but sum of f64 gives f64");
  EXPECT_EQ(refusal([&] { part.add(floats); }),
            "source has sums of shape [] along dims, but the partial sum has shape [3]");
  EXPECT_THROW(part.add(floats, {.dims = {}, .weights = floats}), InvalidArgument);
  EXPECT_THROW(part.add(floats, {.segments = offsets}), InvalidArgument);
  EXPECT_THROW(part.add(offsets), InvalidArgument);
  EXPECT_THROW((void)part.value<double>(), InvalidArgument);
  EXPECT_EQ(part.to_bytes(), sample().to_bytes());
}

}  // namespace
}  // namespace flipfold
