// Random choices, for use inside a RapidCheck `gen::exec`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace flipfold::conformance {

/// From `low` to `high`, both included.
std::int64_t draw_between(std::int64_t low, std::int64_t high);

inline bool draw_chance(int percent) { return draw_between(0, 99) >= 100 - percent; }

template <class T>
T draw_from(const std::vector<T>& choices) {
  return choices[static_cast<std::size_t>(draw_between(0, std::ssize(choices) - 1))];
}

template <class T>
T draw_from(std::initializer_list<T> choices) {
  return draw_from(std::vector<T>(choices));
}

}  // namespace flipfold::conformance
