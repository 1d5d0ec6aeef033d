// What a seed draws: one fault, the kernel that has it, and that kernel's constants.
#pragma once

#include <cstdint>

#include "elements.hpp"
#include "faults.hpp"

namespace flipfold::drawn {

/// SplitMix64, so that a seed means the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t n) { return between(1, n) == 1; }
  template <class List>
  auto pick(const List& list) {
    return list[between(0, std::ssize(list) - 1)];
  }

 private:
  std::uint64_t state_;
};

/// A kernel does its arithmetic in three places, which are written separately: whole tiles, the
/// remainder after them, and the pass that joins blocks.
enum class Site : std::uint8_t { everywhere, remainder, join };
inline constexpr std::array<std::string_view, 3> site_names{"everywhere", "remainder", "join"};

/// The default has no fault.
struct Draw {
  Fault fault = Fault::none;
  Classes classes = Classes::basic;
  const Recipe* recipe = nullptr;
  Op op = Op::reverse;
  Type type = types[0];
  Path path = Path::whole;
  std::string_view option;  ///< One that a call must have, if the fault needs any.
  std::int64_t threshold = 0;
  Site site = Site::everywhere;
  std::int64_t tile = 1;    ///< The terms in a tile. At least 2, and at most the threshold.
  std::int64_t lanes = 1;   ///< The elements in a vector.
  std::int64_t lane = 0;    ///< The one that is wrong, if only one is.
  int lane_bits = 0;        ///< Of a lane that totals narrow integers.
  std::int64_t blocks = 1;  ///< The most blocks that a first pass makes.
  std::uint64_t declaration_seed = 0;

  template <class... Faults>
  bool is(Faults... faults) const {
    return ((fault == faults) || ...);
  }
  bool has_user_operator() const { return op == Op::prod && type.kind == Kind::opaque; }
  bool may_select_nothing() const { return option == "where" || option == "segments"; }
  /// Whether the fault is in joining the partial results of selected terms.
  bool works_by_blocks() const {
    using enum Fault;
    return is(gap_dropped, empty_partial, overflow_times_zero, scales_ignored, rescaled_one_way,
              lowest_prefix, nan_partial_dropped);
  }
};

Draw draw_from(std::uint64_t seed, Classes classes);

}  // namespace flipfold::drawn
