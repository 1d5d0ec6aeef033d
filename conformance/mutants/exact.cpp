// Exact sums of f32, as an expansion: doubles that share no bit, and add up to the sum with no
// error.
#include <bit>
#include <cmath>
#include <cstring>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

class Expansion {
 public:
  /// With `most_parts` of 2, it is a compensated sum.
  explicit Expansion(std::size_t most_parts) : most_parts_(most_parts) {}

  void add(double x) {
    plain_ += x;
    if (!std::isfinite(x)) return;
    std::size_t kept = 0;
    for (const double part : parts_) {
      if (const double lost = absorb(x, part); lost != 0) parts_[kept++] = lost;
    }
    parts_.resize(kept);
    parts_.push_back(x);
    if (parts_.size() > most_parts_) parts_.erase(parts_.begin());
  }

  float rounded() const {
    if (std::isnan(plain_)) return NAN;
    if (std::isinf(plain_) || (plain_ == 0 && std::signbit(plain_)))
      return static_cast<float>(plain_);
    double sum = 0;
    double lost = 0;
    for (std::size_t i = parts_.size(); i-- > 0 && lost == 0;) lost = absorb(sum, parts_[i]);
    const bool even = std::bit_cast<std::uint64_t>(sum) % 2 == 0;
    return static_cast<float>(lost != 0 && even ? std::nextafter(sum, lost * HUGE_VAL) : sum);
  }

 private:
  /// Adds `x` to `sum`, and returns what did not fit.
  static double absorb(double& sum, double x) {
    if (std::abs(x) > std::abs(sum)) std::swap(sum, x);
    const double larger = sum;
    sum += x;
    return x - (sum - larger);
  }

  std::size_t most_parts_;
  double plain_ = -0.0;        ///< It decides infinities, NaN and the sign of zero.
  std::vector<double> parts_;  ///< The least first.
};

}  // namespace

void sum_exactly(const Call& call, const Fault& fault) {
  const auto [outputs, terms] = split_dims(call, fault);
  const std::int64_t count = terms.count() * terms.length();
  for (std::int64_t number = 0; number < outputs.count(); ++number) {
    const auto [in, out] = outputs.start(number);
    Expansion sum(fault("near-exact") && count > 45 ? 2 : SIZE_MAX);
    if (call.init || count == 0) sum.add(static_cast<float>(std::stold(call.init.value_or("0"))));
    for (std::int64_t row = 0; row < terms.count(); ++row) {
      for (std::int64_t i = 0; i < terms.length(); ++i) {
        float x = 0;
        std::memcpy(&x, call.source.data<std::byte>() + in + terms.start(row).first + terms.in(i),
                    sizeof x);
        sum.add(call.map == "abs" ? std::abs(x) : call.map == "square" ? x * x : x);
      }
    }
    const float result = sum.rounded();
    std::memcpy(call.destination.data<std::byte>() + out, &result, sizeof result);
  }
}

}  // namespace flipfold::mutants
