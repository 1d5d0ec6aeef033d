// A partial sum's bytes. docs/formats.md defines them.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "api/unrounded_sum.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "flipfold/device.hpp"
#include "flipfold/partial_sum.hpp"

namespace flipfold {
namespace {

using detail::refuse;
using detail::cpu::ExactTotals;

static_assert(std::endian::native == std::endian::little, "the format is little-endian");

using Magic = std::array<char, 4>;
constexpr Magic magic{'F', 'F', 'P', 'S'};
constexpr std::uint8_t version = 1;
/// A type is stored as its place in this list, counted from 1.
constexpr std::array types{DType::f16, DType::bf16, DType::f32,
                           DType::f64, DType::c64,  DType::c128};
/// In place of the number of terms that every output has.
constexpr std::int64_t counts_follow = -1;

struct Header {
  Magic magic;
  std::uint8_t version;
  std::uint8_t type;
  std::uint8_t rank;
  std::uint8_t places;
  std::int64_t terms;

  /// Of all that follows it, up to the checksum. It saturates.
  std::int64_t body_bytes(std::int64_t outputs) const {
    const std::int64_t each = 1 + 4 * places + (terms == counts_follow ? 8 : 0);
    return 8 * rank + places + each * std::min(outputs, std::int64_t{1} << 50);
  }
};
static_assert(sizeof(Header) == 16);
using Checksum = std::uint64_t;

template <class T>
void put(std::byte*& to, T value) {
  std::memcpy(to, &value, sizeof value);
  to += sizeof value;
}

template <class T>
T take(const std::byte*& from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  from += sizeof value;
  return value;
}

void require(bool holds, std::string_view otherwise) {
  if (!holds) refuse("bytes are a damaged partial sum: ", otherwise);
}

Header checked_header(std::span<const std::byte> bytes) {
  const std::byte* at = bytes.data();
  if (bytes.size() < sizeof magic || take<Magic>(at) != magic)
    refuse("bytes are not a partial sum, which starts with FFPS");
  if (bytes.size() > sizeof magic && take<std::uint8_t>(at) != version) {
    refuse("bytes are a partial sum of version ", std::to_integer<int>(bytes[sizeof magic]),
           ", and this flipfold reads version ", int{version});
  }
  require(bytes.size() >= sizeof(Header) + sizeof(Checksum), "they are cut short");
  const std::span checked = bytes.first(bytes.size() - sizeof(Checksum));
  at = checked.data() + checked.size();
  require(take<Checksum>(at) == detail::checksum(checked),
          "the checksum is wrong, so they were changed, cut short or added to");
  at = bytes.data();
  const auto header = take<Header>(at);
  require(header.type >= 1 && header.type <= types.size(), "the type is unknown");
  require(header.rank <= max_rank && sizeof header + 8 * std::size_t{header.rank} <= checked.size(),
          "the rank is too high");
  return header;
}

}  // namespace

Array<std::byte> PartialSum::encoded() const {
  const ExactTotals& totals = *totals_;
  const std::int64_t outputs = totals.outputs();
  std::vector<std::uint8_t> places;
  for (int place = 0; place < detail::Digits::places; ++place) {
    if (!totals.digits(place).empty()) places.push_back(static_cast<std::uint8_t>(place));
  }
  const Header header{
      magic,
      version,
      static_cast<std::uint8_t>(std::ranges::find(types, type_) - types.begin() + 1),
      static_cast<std::uint8_t>(shape_.size()),
      static_cast<std::uint8_t>(places.size()),
      totals.counts_differ() ? counts_follow : totals.terms(0)};

  auto bytes = Device::cpu().allocate<std::byte>(
      {sizeof header + header.body_bytes(outputs) + sizeof(Checksum)});
  std::byte* at = bytes.data();
  put(at, header);
  for (const std::int64_t extent : shape_) put(at, extent);
  for (const std::uint8_t place : places) {
    put(at, place);
    for (const std::int32_t digit : totals.digits(place)) put(at, digit);
  }
  for (const std::uint8_t marks : totals.marks()) put(at, marks);
  for (std::int64_t j = 0; totals.counts_differ() && j < outputs; ++j) put(at, totals.terms(j));
  put(at, detail::checksum({bytes.data(), at}));
  return bytes;
}

PartialSum PartialSum::from_bytes(std::span<const std::byte> bytes) {
  const Header header = checked_header(bytes);
  const std::byte* at = bytes.data() + sizeof header;
  const DType type = types[header.type - 1];
  Shape shape;
  while (shape.size() < header.rank) shape.push_back(take<std::int64_t>(at));
  const std::int64_t outputs = detail::outputs_of(type, shape);
  require(
      std::cmp_equal(sizeof header + header.body_bytes(outputs) + sizeof(Checksum), bytes.size()),
      "their length does not suit the shape");

  auto totals = std::make_shared<ExactTotals>(outputs);
  for (int i = 0, last = -1; i < header.places; ++i) {
    const int place = take<std::uint8_t>(at);
    require(place > std::exchange(last, place) && place < detail::Digits::places,
            "a place is out of order or out of range");
    for (std::int32_t& digit : totals->make_digits(place)) digit = take<std::int32_t>(at);
  }
  for (std::int64_t j = 0; j < outputs; ++j) {
    const unsigned marks = take<std::uint8_t>(at);
    require(marks < 2 * detail::cpu::not_minus_zero, "a mark is unknown");
    totals->mark(j, marks);
  }
  if (header.terms != counts_follow) totals->count_for_all(header.terms);
  for (std::int64_t j = 0; header.terms == counts_follow && j < outputs; ++j)
    totals->count(j, take<std::int64_t>(at));
  return {type, shape, std::move(totals)};
}

}  // namespace flipfold
