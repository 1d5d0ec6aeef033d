// Random choices that depend on a seed and on names, and on nothing that was drawn elsewhere.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "cases/values.hpp"

namespace flipfold::conformance {

class Rng {
 public:
  explicit Rng(std::uint64_t seed) : seed_(seed) {}

  /// An independent generator. Each kernel and operator forks its own by name, so that adding one
  /// changes no other's cases.
  Rng fork(std::string_view name) const {
    std::uint64_t seed = seed_;
    for (const unsigned char c : name) seed = random_word(seed, c);
    return Rng(seed);
  }
  Rng fork(std::int64_t number) const { return Rng(random_word(~seed_, number)); }

  std::uint64_t word() { return random_word(seed_, rolls_++); }
  /// From 0 up to 1.
  double fraction() { return static_cast<double>(word() >> 11) * 0x1p-53; }
  bool chance(double probability) { return fraction() < probability; }
  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(word() % static_cast<std::uint64_t>(high - low + 1));
  }
  /// The same, with each order of magnitude as likely as the next.
  std::int64_t log_between(std::int64_t low, std::int64_t high) {
    const auto least = static_cast<double>(low);
    return std::llround(least * std::pow(static_cast<double>(high) / least, fraction()));
  }
  /// One of the two whole numbers beside `x`, so that the mean is `x`.
  std::int64_t round(double x) { return static_cast<std::int64_t>(x + fraction()); }

  template <class List>
  auto pick(const List& choices) {
    return std::data(choices)[between(0, std::ssize(choices) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

  template <class T>
  void shuffle(std::vector<T>& list) {
    for (std::int64_t i = std::ssize(list) - 1; i > 0; --i) std::swap(list[i], list[between(0, i)]);
  }

  /// The card at `turn` from a deck that is shuffled whenever it runs out. A few turns then give as
  /// many different cards as they can, which a few picks would not.
  template <class List>
  auto deal(const List& deck, std::int64_t turn) const {
    std::vector<std::size_t> order(std::size(deck));
    std::iota(order.begin(), order.end(), 0);
    fork(turn / std::ssize(deck)).shuffle(order);
    return std::data(deck)[order[turn % std::ssize(deck)]];
  }

 private:
  std::uint64_t seed_;
  std::uint64_t rolls_ = 0;
};

}  // namespace flipfold::conformance
