#include "judge/reference.hpp"

#include "targets/device_target.hpp"

namespace flipfold::conformance {
namespace {

/// The oracle takes about a second for this many.
constexpr std::int64_t slow_for_the_oracle = std::int64_t{1} << 22;

bool has_leeway(const Case& c) {
  const DType result = destination_element(c).dtype;
  return c.op && !c.exact && (is_float(result) || is_complex(result));
}

/// The memory as the reference leaves it.
Memory reference_result(Case c, const Memory& before) {
  c.threads = c.threads.value_or(1);
  c.block_size.reset();
  c.group.reset();
  Memory after;
  DeviceTarget("cpu", Device::cpu()).run(c, before, after);
  return after;
}

}  // namespace

bool is_plain_float_sum(const Case& c) {
  return c.op && detail::facts(*c.op).combine == detail::Combine::add &&
         is_float(destination_element(c).dtype) && !c.init && !c.exact && !has_selection(c);
}

std::vector<double> wide_sums(const Case& c, const Memory& before, bool magnitudes) {
  const Place& source = before.source;
  ReduceOptions options{.dims = reduce_options(c).dims, .map = c.map, .threads = 1};
  if (magnitudes && c.map == Map::identity) options.map = Map::abs;
  return sum
      .as<double>(AnyConstView(before.at(source, source.first),
                               Layout(source.element, source.shape, source.strides)),
                  options)
      .to_vector();
}

Judgement judge_by_reference(Target& target, const Case& c, const Memory& before) {
  const Support* const support = support_for(target.declaration().supports, c);
  if (support == nullptr) return undeclared();
  const Differences& differences = support->differences();
  return judge_call(target, c, c, before, differences, [&](const Memory& after, auto conventions) {
    const Memory wanted = reference_result(c, before);
    if (after.destination_buffer() == wanted.destination_buffer())
      return Comparison{.could_fail = true};
    if (!has_leeway(c) && conventions.size() == 1) return compare_bytes(wanted, after);
    return compare_by_the_spec(c, before, after, conventions);
  });
}

Expectation expect_with_reference(const Case& c, const Memory& before) {
  Expectation expected;
  if (has_leeway(c)) {
    const bool long_sum = is_plain_float_sum(c) && element_count(c.shape) > slow_for_the_oracle &&
                          invalid_arguments(c, INT32_MAX).empty();
    expected = long_sum
                   ? expect_near(c, before, wide_sums(c, before, false), wide_sums(c, before, true))
                   : expect(c, before, INT32_MAX);
  }
  expected.memory = reference_result(c, before);
  return expected;
}

}  // namespace flipfold::conformance
