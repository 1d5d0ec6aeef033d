#include "cpu/widening.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "cpu/runtime/prefetch.hpp"

namespace flipfold::detail::cpu {
namespace {

constexpr std::int64_t half_size = 2;
/// Converting stops this often to prefetch.
constexpr std::int64_t piece_terms = 512;

Convert conversion(const ValueType& given, const ValueType& taken) {
  return given.element == taken.element ? nullptr
                                        : find_conversion(given.element.dtype, DType::f32);
}

}  // namespace

bool Widening::is_needed_by(const CustomPlan& plan) {
  const Signature& types = plan.reduction->signature();
  return plan.x.element != types.x.element || plan.y.element != types.y.element;
}

Widening::Widening(const CustomPlan& plan) {
  x_.convert = conversion(plan.x, plan.reduction->signature().x);
  y_.convert = conversion(plan.y, plan.reduction->signature().y);
}

const std::byte* Widening::Side::widen(const std::byte* from, const Terms& terms,
                                       std::int64_t& across, std::int64_t& down,
                                       std::int64_t ahead) {
  if (convert == nullptr) return from;
  const bool by_columns = terms.outputs > 1 && across == half_size;
  std::int64_t& inner = by_columns ? across : down;
  std::int64_t& outer = by_columns ? down : across;
  const std::int64_t length = by_columns ? terms.outputs : terms.count;
  const std::int64_t all = terms.outputs * terms.count;
  const std::int64_t run = outer == length * inner ? all : length;
  auto* const to = reinterpret_cast<std::byte*>(tile.data());
  for (std::int64_t done = 0; done < all; done += run) {
    for (std::int64_t j = 0; j < run; j += piece_terms) {
      const std::int64_t count = std::min(piece_terms, run - j);
      const std::byte* piece = from + done / run * outer + j * inner;
      std::array<std::uint16_t, piece_terms> gathered;
      if (inner != half_size) {
        for (std::int64_t i = 0; i < count; ++i)
          std::memcpy(&gathered[i], piece + i * inner, half_size);
        piece = reinterpret_cast<const std::byte*>(gathered.data());
      } else if (ahead != 0) {
        prefetch(piece, ahead, ahead + count * half_size);
      }
      convert(to + (done + j) * sizeof(float), piece, count);
    }
  }
  inner = sizeof(float);
  outer = length * inner;
  return to;
}

void Widening::push_tile(TotalStack& stack, Terms terms) {
  const bool is_one_array = terms.x == terms.y && terms.across.x == terms.across.y &&
                            terms.down.x == terms.down.y && x_.convert == y_.convert;
  const std::int64_t ahead = x_.convert != nullptr ? std::exchange(terms.ahead, 0) : 0;
  terms.x = x_.widen(terms.x, terms, terms.across.x, terms.down.x, ahead);
  if (is_one_array) {
    terms.y = terms.x;
    terms.across.y = terms.across.x;
    terms.down.y = terms.down.x;
  } else {
    terms.y = y_.widen(terms.y, terms, terms.across.y, terms.down.y, ahead);
  }
  stack.push(terms);
}

void Widening::push(TotalStack& stack, const Terms& terms) {
  const bool by_rows = std::abs(terms.down.x) <= std::abs(terms.across.x);
  const std::int64_t most = tile_terms / (by_rows ? terms.count : terms.outputs);
  const std::int64_t extent = by_rows ? terms.outputs : terms.count;
  for (std::int64_t first = 0; first < extent; first += most) {
    const Step start = (by_rows ? terms.across : terms.down) * first;
    Terms tile = terms;
    tile.x += start.x;
    tile.y += start.y;
    (by_rows ? tile.outputs : tile.count) = std::min(most, extent - first);
    push_tile(stack, tile);
    if (!by_rows && first > 0) stack.join(2, terms.outputs);
  }
}

}  // namespace flipfold::detail::cpu
