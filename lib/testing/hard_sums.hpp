// For tests that compare sums bit for bit.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "flipfold/flipfold.hpp"

namespace flipfold::testing {

/// Terms whose exponents span this many binades about 1. All but a few have their negatives too.
template <class T>
std::vector<T> cancelling(std::size_t count, int binades) {
  std::mt19937_64 random(count);
  const auto as_term = [](double x) {
    return T(static_cast<std::conditional_t<sizeof(T) == 8, double, float>>(x));
  };
  std::vector<T> terms;
  while (terms.size() < count) {
    const int exponent = static_cast<int>(random() % binades) - binades / 2;
    const double x = std::ldexp(1 + static_cast<double>(random() >> 12) * 0x1p-52, exponent);
    terms.push_back(as_term(x));
    if (terms.size() < count && (exponent > 0 || random() % 16 != 0)) terms.push_back(as_term(-x));
  }
  std::shuffle(terms.begin(), terms.end(), random);
  return terms;
}

template <class T>
std::vector<std::uint8_t> bits_of(const Array<T>& array) {
  const Array<T> host = array.download();
  const auto* const first = reinterpret_cast<const std::uint8_t*>(host.data());
  return {first, first + host.size() * size_of(host.dtype())};
}

}  // namespace flipfold::testing
