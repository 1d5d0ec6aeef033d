#include "oracle/expectation.hpp"

#include "oracle/definitions.hpp"

namespace flipfold::conformance {

oracle::Type to_oracle(Element element) {
  using enum oracle::Kind;
  const std::int64_t size = element.size;
  switch (element.dtype) {
    case DType::boolean: return oracle::boolean;
    case DType::f16: return {real, size, 11};
    case DType::bf16: return {real, size, 8};
    case DType::f32: return oracle::f32;
    case DType::f64: return oracle::f64;
    case DType::c64: return {complex, size, 24};
    case DType::c128: return {complex, size, 53};
    case DType::opaque: return {opaque, size};
    default: return {is_signed(element.dtype) ? signed_integer : unsigned_integer, size};
  }
}

namespace {

using conformance::to_oracle;

oracle::View to_oracle(Memory& memory, const Place& place) {
  return {to_oracle(place.element), place.shape, place.strides, memory.at(place, place.first)};
}

/// With no memory behind it.
oracle::View described(Element element, const Index& shape, const Placement& placement) {
  return {to_oracle(element), shape, placement.strides.value_or(row_major_strides(shape)), nullptr};
}

/// Its arrays are only described.
oracle::Reduction to_oracle(const Case& c, Op op) {
  oracle::Reduction call{
      std::string(name(op)), c.dims, c.keepdims, std::string(name(c.map)), {}, {}, c.exact};
  if (c.init) {
    call.init =
        std::visit([](auto value) { return std::complex<oracle::Number>(value); }, c.init->value());
  }
  if (const auto asked = c.dtype ? c.dtype : c.out_type) call.dtype = to_oracle(*asked);
  call.correction = c.correction;
  call.skip_nan = c.skip_nan;
  call.indices = c.indices;
  if (c.where)
    call.where = described(DType::boolean, c.where->shape.value_or(c.shape), c.where->placement);
  if (c.weights)
    call.weights = described(c.element, c.weights->shape.value_or(c.shape), c.weights->placement);
  if (!c.segments.empty()) call.segments = described(DType::i64, {offset_count(c)}, {});
  return call;
}

oracle::Type accumulator_of(const oracle::Reduction& call, Element element) {
  const oracle::Type input = to_oracle(element);
  return oracle::accumulator_type(call.op, oracle::part_type(input),
                                  oracle::result_type(call, input));
}

/// The most terms of an output, `init` included.
oracle::Number terms_of(const Case& c) {
  return static_cast<oracle::Number>(element_count(reduced_shape(c))) + (c.init ? 1 : 0);
}

std::optional<oracle::Range> range_of(const Case& c) {
  return c.range ? std::optional(oracle::Range{c.range->start, c.range->stop}) : std::nullopt;
}

void check_call(const Case& c, const Differences& differences) {
  const oracle::View source = described(c.element, c.shape, c.source);
  const oracle::View destination =
      c.form == Form::in_place
          ? source
          : described(destination_element(c), destination_shape(c), c.destination);
  if (!c.op) {
    oracle::check_reverse(destination, source, c.dims, range_of(c));
    return;
  }
  const oracle::Reduction call = to_oracle(c, *c.op);
  const oracle::Result result =
      c.user
          ? oracle::check_user_reduction(std::string(name(*c.user)), call, source)
          : oracle::check_reduction(oracle::with_own_start(differences, call, source.type), source);
  oracle::check_destination(destination, result.type, result.shape);
  if (c.segments.empty()) return;
  Index stops;  // The offsets between them are in order.
  for (const Cut& cut : c.segments) stops.push_back(cut.stop);
  oracle::check_offsets(stops, reduced_shape(c)[0]);
}

}  // namespace

Case as_meant(Case c, const Differences& differences) {
  if (!c.dims) return c;
  const std::size_t rank = destination_shape(c).size();
  c.dims = oracle::dims_as_meant(differences, *c.dims, c.shape);
  if (destination_shape(c).size() != rank) c.destination.strides.reset();
  return c;
}

std::vector<std::string> invalid_arguments(const Case& c, int max_block_size,
                                           const Differences& differences) {
  std::vector<std::string> arguments;
  const auto attempt = [&](const auto& definition) {
    try {
      definition();
    } catch (const oracle::Refused& refusal) {
      // Without the option, it was the destination that asked for the type.
      const bool by_destination = refusal.argument == "dtype" && !c.dtype;
      arguments.push_back(by_destination ? "destination" : refusal.argument);
    }
  };
  attempt([&] { check_call(c, differences); });
  attempt([&] { oracle::check_knob(c.items_per_thread, 1024, "items_per_thread"); });
  attempt([&] { oracle::check_knob(c.block_size, max_block_size, "block_size"); });
  attempt([&] { oracle::check_knob(c.threads, 1024, "threads"); });
  return arguments;
}

Expectation expect(const Case& c, const Memory& before, int max_block_size,
                   const Differences& differences) {
  Expectation expected{.refused = invalid_arguments(c, max_block_size, differences),
                       .memory = before,
                       .outputs = {}};
  if (!expected.refused.empty()) return expected;
  const oracle::View source = to_oracle(expected.memory, expected.memory.source);
  if (!c.op) {
    oracle::reverse(to_oracle(expected.memory, expected.memory.destination), source, c.dims,
                    range_of(c));
    return expected;
  }
  oracle::Reduction call = to_oracle(c, *c.op);
  if (before.where) call.where = to_oracle(expected.memory, *before.where);
  if (before.weights) call.weights = to_oracle(expected.memory, *before.weights);
  if (before.segments) call.segments = to_oracle(expected.memory, *before.segments);
  if (c.user) {
    oracle::user_reduce(std::string(name(*c.user)), call,
                        to_oracle(expected.memory, expected.memory.destination), source);
    return expected;
  }
  const oracle::Result result = differences.empty() ? oracle::reduce(call, source, oracle::combine)
                                                    : oracle::reduce_as(differences, call, source);
  for (const oracle::Output& output : result.outputs) {
    expected.outputs.push_back({output.value, output.tolerance, !c.exact, output.floor});
  }
  for (const oracle::Output& index : result.indices) expected.indices.push_back(allowed_by(index));
  if (c.exact) return expected;
  expected.flush_allowance =
      oracle::flush_allowance(call, accumulator_of(call, c.element), terms_of(c));
  return expected;
}

Rules rules_of(const Case& c, const Differences& differences, int part) {
  const auto part_of = [](DType type) {
    return type == DType::c64 ? DType::f32 : type == DType::c128 ? DType::f64 : type;
  };
  const Op op = c.op.value();
  const oracle::Reduction call =
      oracle::with_own_start(differences, to_oracle(c, op), to_oracle(c.element));
  const oracle::Type accumulator = accumulator_of(call, c.element);
  auto accumulator_type = DType::boolean;
  while (to_oracle(accumulator_type) != accumulator)
    accumulator_type = static_cast<DType>(static_cast<int>(accumulator_type) + 1);
  std::optional<long double> init;
  if (call.init)
    init = oracle::checked_init(call.op, *call.init, to_oracle(c.element), accumulator).at(part);
  const std::int64_t terms = element_count(reduced_shape(c)) + (c.init ? 1 : 0);
  return {op,
          part,
          c.map,
          part_of(c.element.dtype),
          accumulator_type,
          part_of(destination_element(c).dtype),
          reduced_shape(c),
          terms,
          init,
          oracle::flush_allowance(call, accumulator, static_cast<oracle::Number>(terms)),
          c.correction.value_or(0),
          oracle::starts_from_plus_zero(differences, call),
          oracle::follows(differences, "unordered-zeros"),
          oracle::follows(differences, "nan-skipped"),
          oracle::follows(differences, "unordered-nan"),
          oracle::follows(differences, "column-major-ties") && !leaves_terms_out(c) && !c.indices,
          oracle::follows(differences, "infinite-variance")};
}

SumBound::SumBound(const Case& c, double most)
    : is_mean_(detail::facts(c.op.value()).finish == detail::Finish::divide),
      in_f64_(accumulator_of(to_oracle(c, c.op.value()), c.element) == oracle::f64),
      terms_(terms_of(c)) {
  const oracle::Type accumulator = in_f64_ ? oracle::f64 : oracle::f32;
  per_magnitude_ = std::min(oracle::sum_tolerance(terms_, 1, accumulator),
                            most * oracle::unit_roundoff(accumulator));
}

Allowed SumBound::operator()(double sum, double magnitudes) const {
  oracle::Output output{sum, per_magnitude_ * magnitudes};
  if (is_mean_) output = oracle::mean_of(output, terms_, in_f64_ ? oracle::f64 : oracle::f32);
  return {output.value, output.tolerance};
}

Expectation expect_near(const Case& c, const Memory& before, const std::vector<double>& sums,
                        const std::vector<double>& magnitudes) {
  Expectation expected{.refused = {}, .memory = before, .outputs = {}};
  const SumBound bound(c);
  for (std::size_t i = 0; i < sums.size(); ++i)
    expected.outputs.push_back(bound(sums[i], magnitudes[i]));
  return expected;
}

bool accepts(const Allowed& allowed, const std::byte* got, Element element, int part) {
  const oracle::Type type = oracle::part_type(to_oracle(element));
  if (type == oracle::boolean && *got > std::byte{1}) return false;
  if (std::isnan(allowed.value) && !allowed.any_nan)
    return oracle::is_canonical_nan(got + part * type.bytes, type);
  return oracle::accepts({allowed.value, allowed.tolerance, allowed.floor},
                         oracle::read(got + part * type.bytes, type), type);
}

std::optional<std::array<double, 2>> allowed_range(const Allowed& allowed, Element element) {
  if (std::isinf(allowed.tolerance)) return std::nullopt;
  const oracle::Type type = oracle::part_type(to_oracle(element));
  return std::array{static_cast<double>(oracle::convert(
                        std::max(allowed.value - allowed.tolerance, allowed.floor), type)),
                    static_cast<double>(oracle::convert(allowed.value + allowed.tolerance, type))};
}

bool is_valid_recipe(const Case& c) {
  if (!c.op) return true;
  if (c.user) return c.element.dtype == DType::opaque && c.map == Map::identity && !c.dtype;
  oracle::Reduction call = to_oracle(c, *c.op);
  call.dims.reset();
  for (std::optional<oracle::View>* const side : {&call.where, &call.weights}) {
    if (*side) (*side)->shape.clear();
  }
  try {
    oracle::check_reduction(call, {to_oracle(c.element), {1}, {1}, nullptr});
    return true;
  } catch (const oracle::Refused&) {
    return false;
  }
}

}  // namespace flipfold::conformance
