// What is known of a case's terms from how it was built. Its data is a short cycle with a few
// needles, so two runs that start at the same place in the cycle and have no needle are equal.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "cases/memory.hpp"

namespace flipfold::conformance {

class Hay {
 public:
  Hay(const Case& c, const Place& source) {
    constexpr std::size_t most = 100;
    const auto repeats = [](const Plant& plant) { return plant.step != 0; };
    if (c.data.size() > most || c.run > 1 || c.plants.size() > most ||
        std::any_of(c.plants.begin(), c.plants.end(), repeats) ||
        !are_distinct(source.strided_dims(), source.element.size))
      return;
    period_ = std::ssize(c.data);
    for (const Plant& plant : c.plants) needles_.push_back(plant.position);
  }

  std::int64_t period() const { return period_; }

  /// Where in the cycle a run starts, given its row-major positions. Nothing if it is not all hay.
  std::optional<std::int64_t> phase(std::int64_t first, std::int64_t step,
                                    std::int64_t count) const {
    const auto is_in_run = [&](std::int64_t at) {
      return at >= first && at < first + step * count && (at - first) % step == 0;
    };
    if (period_ == 0 || std::any_of(needles_.begin(), needles_.end(), is_in_run))
      return std::nullopt;
    return first % period_;
  }

 private:
  std::int64_t period_ = 0;  ///< 0 if nothing is known.
  std::vector<std::int64_t> needles_;
};

}  // namespace flipfold::conformance
