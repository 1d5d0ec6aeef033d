// Keeps a right but slow target from cases that would take it minutes, or time out.
#pragma once

#include <algorithm>
#include <vector>

#include "cases/case.hpp"

namespace flipfold::conformance {

class Pace {
 public:
  /// `budget` is the seconds that the cases were reckoned to take.
  explicit Pace(double budget) : seconds_left_(2 * budget + 2) {}

  bool is_too_slow_for(const Case& c) const {
    const Sample next = sample_of(c, 0);
    const auto rules_it_out = [&](const Sample& one) {
      // The time may go with the elements or with the outputs, so the lesser ratio is taken.
      const double ratio = std::min(next.elements / one.elements, next.outputs / one.outputs);
      return one.seconds * ratio > most_seconds && (next.has_one_thread || !one.has_one_thread);
    };
    return next.elements >= least_elements &&
           (seconds_left_ < 0 || std::ranges::any_of(slow_, rules_it_out));
  }

  void note(const Case& c, double seconds) {
    const Sample sample = sample_of(c, seconds);
    if (sample.elements < least_elements) return;
    seconds_left_ -= seconds;
    if (seconds > 0.3) slow_.push_back(sample);
  }

 private:
  static constexpr double least_elements = 1 << 15;
  static constexpr double most_seconds = 4;

  struct Sample {
    double elements;
    double outputs;
    double seconds;
    bool has_one_thread;  ///< In a group. Its time then says little about other knobs.
  };

  static Sample sample_of(const Case& c, double seconds) {
    return {static_cast<double>(element_count(c.shape)),
            static_cast<double>(element_count(destination_shape(c))), seconds, c.block_size == 1};
  }

  double seconds_left_;
  std::vector<Sample> slow_;
};

}  // namespace flipfold::conformance
