#include "flipfold/partial_sum.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "api/unrounded_sum.hpp"
#include "core/default_arithmetic.hpp"
#include "core/text.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/simd/convert_kernels.hpp"
#include "flipfold/device.hpp"

namespace flipfold {
namespace {

using detail::refuse;
using detail::cpu::ExactTotals;

/// Among limbs, each of an output's three marks has a counter of this many bits.
constexpr int counter_bits = 21;
constexpr int mark_count = 3;
static_assert(PartialSum::max_addends >> counter_bits == 0);

DType checked_type(DType type) {
  if (!is_float(type) && !is_complex(type)) {
    refuse(
        "type is ", name(type),
        ", but a partial sum is for floats and complex numbers; an integer sum is exact already");
  }
  return type;
}

Range checked_places(std::optional<Range> places, DType type) {
  const Range all = detail::cpu::places_of(type);
  if (!places) return all;
  if (places->start == places->stop) return {0, 0};
  if (places->start < all.start || places->stop < places->start || places->stop > all.stop) {
    refuse("places is ", places->start, ":", places->stop, ", but those of ", name(type), " are ",
           all.start, ":", all.stop);
  }
  return *places;
}

/// The limbs of each place are a row. Two more rows have the counts of terms, and of the marks.
Shape shape_of_limbs(Range places, std::int64_t outputs) {
  return {places.stop - places.start + 2, outputs};
}

std::int64_t counters_of(unsigned marks) {
  std::int64_t counters = 0;
  for (int bit = 0; bit < mark_count; ++bit)
    counters |= std::int64_t{marks >> bit & 1U} << bit * counter_bits;
  return counters;
}

unsigned marks_of(std::int64_t counters) {
  unsigned marks = 0;
  for (int bit = 0; bit < mark_count; ++bit)
    marks |= (counters >> bit * counter_bits & PartialSum::max_addends) != 0 ? 1U << bit : 0;
  return marks;
}

}  // namespace

PartialSum::PartialSum(DType type, const Shape& shape)
    : PartialSum(type, shape,
                 std::make_shared<ExactTotals>(detail::outputs_of(checked_type(type), shape))) {}

PartialSum::PartialSum(DType type, const Shape& shape, std::shared_ptr<ExactTotals> totals)
    : type_(type), shape_(shape) {
  totals->settle();
  const Range used = totals->places_in_use();
  const Range all = detail::cpu::places_of(type);
  if (used.stop != 0 && (used.start < all.start || used.stop > all.stop))
    refuse("a partial sum is out of the range of ", name(type), " terms, so it is damaged");
  totals_ = std::move(totals);
}

void PartialSum::add_view(const detail::RawView& source, const ReduceOptions& options) {
  auto totals = detail::unrounded_sum(source, options, type_, shape_);
  totals->add(*totals_);
  *this = {type_, shape_, std::move(totals)};
}

PartialSum& PartialSum::operator+=(const PartialSum& other) {
  if (other.type_ != type_)
    refuse("type is ", name(other.type_), " in one partial sum, and ", name(type_),
           " in the other");
  if (other.shape_ != shape_) {
    refuse("shape is ", to_string(other.shape_), " in one partial sum, and ", to_string(shape_),
           " in the other");
  }
  auto totals = std::make_shared<ExactTotals>(totals_->outputs());
  totals->add(*totals_);
  totals->add(*other.totals_);
  return *this = {type_, shape_, std::move(totals)};
}

detail::RawArray PartialSum::rounded(DType type, bool divides) const {
  if (type != type_) refuse("type is ", name(type), ", but the partial sum's is ", name(type_));
  const detail::DefaultArithmetic arithmetic;
  const DType part = type == DType::c64 ? DType::f32 : type == DType::c128 ? DType::f64 : type;
  const detail::Rounding rounding(part);
  std::vector<double> sums(static_cast<std::size_t>(totals_->outputs()));
  totals_->round(sums, rounding, divides);

  detail::RawArray result = detail::allocate(*detail::cpu::default_backend(), type, shape_);
  std::byte* const to = result.view.address().host;
  if (sums.empty()) return result;
  detail::cpu::find_conversion(DType::f64, part)(
      to, reinterpret_cast<const std::byte*>(sums.data()), std::ssize(sums));
  // A conversion makes NaNs of its own choosing.
  for (std::size_t j = 0; j < sums.size(); ++j) {
    if (std::isnan(sums[j])) std::memcpy(to + j * size_of(part), &rounding.nan, size_of(part));
  }
  return result;
}

Range PartialSum::places_in_use() const { return totals_->places_in_use(); }

Array<std::int64_t> PartialSum::limbs_at(std::optional<Range> places) const {
  const Range wanted = checked_places(places, type_);
  const Range used = places_in_use();
  if (used.stop != 0 && (used.start < wanted.start || used.stop > wanted.stop)) {
    refuse("places is ", wanted.start, ":", wanted.stop, ", but the partial sum uses ", used.start,
           ":", used.stop);
  }
  const std::int64_t outputs = totals_->outputs();
  auto limbs = Device::cpu().allocate<std::int64_t>(shape_of_limbs(wanted, outputs));
  std::int64_t* row = limbs.data();
  for (auto place = static_cast<int>(wanted.start); place < wanted.stop; ++place, row += outputs)
    std::fill(std::ranges::copy(totals_->digits(place), row).out, row + outputs, 0);
  for (std::int64_t j = 0; j < outputs; ++j) {
    row[j] = totals_->terms(j);
    row[outputs + j] = counters_of(totals_->marks()[j]);
  }
  return limbs;
}

PartialSum PartialSum::with_limbs(std::span<const std::int64_t> limbs,
                                  std::optional<Range> places) const {
  const Range given = checked_places(places, type_);
  const std::int64_t outputs = totals_->outputs();
  if (const std::int64_t due = shape_of_limbs(given, outputs)[0] * outputs;
      std::ssize(limbs) != due) {
    refuse("limbs has ", limbs.size(), " integers, but a partial sum of ", name(type_),
           to_string(shape_), " has ", due, " for places ", given.start, ":", given.stop);
  }
  constexpr std::int64_t largest = max_addends << 31;
  const std::int64_t of_places = (given.stop - given.start) * outputs;
  for (const std::int64_t limb : limbs.first(of_places)) {
    if (limb < -largest || limb > largest)
      refuse("limbs has ", limb, ", which no total of ", max_addends, " partial sums could");
  }
  auto totals = std::make_shared<ExactTotals>(outputs);
  totals->add_limbs(given, limbs.data());
  const std::span row = limbs.subspan(of_places);
  for (std::int64_t j = 0; j < outputs; ++j) {
    totals->count(j, row[j]);
    totals->mark(j, marks_of(row[outputs + j]));
  }
  return {type_, shape_, std::move(totals)};
}

}  // namespace flipfold
