#include "parity/result_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "judge/reference.hpp"
#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

/// In units of u S.
constexpr double random_walk_bound = 32;
/// Up to this many elements, the oracle is quick.
constexpr std::int64_t few_elements = 1 << 16;

/// Gives the judge a result that a target has already returned.
class Recording final : public Target {
 public:
  Recording(const Declaration& declaration, const Block& result)
      : declaration_(declaration), result_(result) {}

  const std::string& name() const override { return declaration_.library; }
  const Declaration& declaration() const override { return declaration_; }
  Outcome run(const Case& /*c*/, const Memory& before, Memory& after) override {
    after = before;
    after.buffers[after.destination.buffer] = result_;
    return {};
  }

 private:
  const Declaration& declaration_;
  const Block& result_;
};

}  // namespace

ResultCheck::ResultCheck(const Case& c, const Memory& before)
    : case_(c), before_(before), wanted_(before.destination_buffer()) {
  Case plain = c;
  plain.threads = 1;
  plain.block_size.reset();
  plain.group.reset();
  if (c.form == Form::allocating) plain.form = Form::into;
  // A call writes to its source's buffer only if the destination is there.
  BoundCase(plain, before, [&](const Place& place) {
    std::byte* const buffer = place.buffer == before.destination.buffer
                                  ? wanted_.data()
                                  : const_cast<std::byte*>(before.at(place, 0));
    return AnyView(buffer + place.first, Layout(place.element, place.shape, place.strides));
  }).call();
}

Judgement ResultCheck::operator()(const Declaration& target, const Block& result) {
  if (result == wanted_) return {};
  if (std::optional<Judgement> judgement = check_sums(result)) return *judgement;
  Case once = case_;
  once.twice = false;
  once.items_per_thread = once.block_size = once.threads = std::nullopt;
  Recording recording(target, result);
  return judge_by_reference(recording, once, before_);
}

std::optional<Judgement> ResultCheck::check_sums(const Block& result) {
  const Place& out = before_.destination;
  const Case& c = case_;
  const std::int64_t outputs = element_count(out.shape);
  const std::int64_t end = out.first + outputs * out.element.size;
  if (!is_plain_float_sum(c) || c.destination.strides || element_count(c.shape) <= few_elements ||
      std::memcmp(result.data(), wanted_.data(), out.first) != 0 ||
      std::memcmp(result.data() + end, wanted_.data() + end, result.size() - end) != 0)
    return std::nullopt;
  if (sums_.empty()) {
    sums_ = wide_sums(c, before_, false);
    magnitudes_ = wide_sums(c, before_, true);
  }

  const bool zero_mean =
      c.values == Values::random && c.data.empty() && c.plants.empty() && c.map == Map::identity &&
      is_float(c.element.dtype) &&
      std::count(before_.source.strides.begin(), before_.source.strides.end(), 0) == 0;
  const SumBound bound(c, zero_mean ? random_walk_bound : HUGE_VAL);
  const double per_magnitude = bound.per_magnitude();
  const bool is_f32_sum = c.op == Op::sum && out.element.dtype == DType::f32;
  for (std::int64_t i = 0; i < outputs; ++i) {
    const std::byte* const got = result.data() + out.first + i * out.element.size;
    // The oracle's arithmetic would take seconds over millions of outputs.
    if (is_f32_sum &&
        std::abs(*reinterpret_cast<const float*>(got) - sums_[i]) <= per_magnitude * magnitudes_[i])
      continue;
    const Allowed allowed = bound(sums_[i], magnitudes_[i]);
    if (accepts(allowed, got, out.element, 0)) continue;
    return Judgement{
        Verdict::fail,
        fmt::format("at {}: got {}, expected {:.17g} within {:.3g}", out.index_of(i),
                    format_literal(got, out.element, true), allowed.value, allowed.tolerance)};
  }
  return Judgement{};
}

}  // namespace flipfold::conformance
