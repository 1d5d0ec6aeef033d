#include "targets/user_operators.hpp"

#include <vector>

#include "core/text.hpp"
#include "flipfold/collectives.h"

namespace flipfold::conformance {
namespace {

// clang-format off
#define DEFINE_OPERATORS(N)                                                 \
  FLIPFOLD_REDUCTION(Affine##N,                                             \
    struct Value { uint8_t bytes[N]; };                                     \
    Value map(Value x) {                                                    \
      for (int i = 0; i < (N); ++i) x.bytes[i] |= 0x10;                     \
      return x;                                                             \
    }                                                                       \
    Value combine(Value f, Value g) {                                       \
      for (int i = 0; i < (N); ++i) {                                       \
        const int factor = g.bytes[i] >> 4;                                 \
        f.bytes[i] = (f.bytes[i] & 0xf0) * factor | ((f.bytes[i] * factor + g.bytes[i]) & 0x0f); \
      }                                                                     \
      return f;                                                             \
    });                                                                     \
  FLIPFOLD_COMMUTATIVE_REDUCTION(Tally##N,                                  \
    struct Value { uint8_t bytes[N]; };                                     \
    Value map(Value x) {                                                    \
      for (int i = 0; i < (N); ++i) x.bytes[i] = 3 * x.bytes[i] + 1;        \
      return x;                                                             \
    }                                                                       \
    Value combine(Value a, Value b) {                                       \
      for (int i = 0; i < (N); ++i) a.bytes[i] += b.bytes[i];               \
      return a;                                                             \
    });                                                                     \
  FLIPFOLD_COMMUTATIVE_REDUCTION(Paired##N,                                 \
    struct Value { uint8_t bytes[N]; };                                     \
    uint64_t map(Value x, Value y) {                                        \
      uint32_t sum = 0;                                                     \
      for (int i = 0; i < (N); ++i) sum += x.bytes[i] * (y.bytes[i] + 1);   \
      return sum;                                                           \
    }                                                                       \
    uint64_t combine(uint64_t a, uint64_t b) { return a + b; });            \
  FLIPFOLD_COMMUTATIVE_REDUCTION(Finished##N,                               \
    struct Value { uint8_t bytes[N]; };                                     \
    Value combine(Value a, Value b) {                                       \
      for (int i = 0; i < (N); ++i) a.bytes[i] += b.bytes[i];               \
      return a;                                                             \
    }                                                                       \
    FLIPFOLD_FINISH uint64_t finish(Value total) {                          \
      uint64_t result = 1;                                                  \
      for (int i = 0; i < (N); ++i) result = 3 * result + total.bytes[i];   \
      return result;                                                        \
    })
// clang-format on

DEFINE_OPERATORS(1);
DEFINE_OPERATORS(3);
DEFINE_OPERATORS(6);
DEFINE_OPERATORS(12);
DEFINE_OPERATORS(88);

template <class R>
struct Group {
  using Value = typename R::Value;

  // NOLINTNEXTLINE(modernize-use-using,readability-redundant-*): it is also C
  FLIPFOLD_DEFINE_COLLECTIVES(values, Value, R().combine)

  static void reduce(std::byte* output, const std::byte* input, const GroupRows& a,
                     const void* init, int threads) {
    std::vector<Value> scratch(FLIPFOLD_SCRATCH_SLOTS(threads));
#pragma omp parallel num_threads(threads)
    for (std::int64_t row = 0; row < a.rows; ++row) {
      const Value total = Group().reduce_row(scratch.data(), input + row * a.row_stride, a,
                                             static_cast<const Value*>(init));
      if (row % FLIPFOLD_GROUP_SIZE == FLIPFOLD_GROUP_RANK)
        *reinterpret_cast<Value*>(output + row * a.out_stride) = total;
    }
  }

  Value reduce_row(Value* scratch, const std::byte* row, const GroupRows& a, const Value* init) {
    const auto term = [&](std::int64_t i) {
      return R().map(*reinterpret_cast<const Value*>(row + i * a.term_stride));
    };
    if (a.terms == FLIPFOLD_GROUP_SIZE) {
      const Value mine = term(FLIPFOLD_GROUP_RANK);
      return init != nullptr ? values_reduce_over_group_init(scratch, mine, *init)
                             : values_reduce_over_group(scratch, mine);
    }
    Value total{};
    if (init != nullptr) {
      FLIPFOLD_JOINT_REDUCE_INIT(values, total, scratch, i, a.terms, term(i), *init);
    } else {
      FLIPFOLD_JOINT_REDUCE(values, total, scratch, i, a.terms, term(i));
    }
    return total;
  }
};

template <class Affine, class Tally, class Paired, class Finished>
CaseOperator of_size(const Case& c) {
  const std::int64_t k = c.init ? std::get<std::int64_t>(c.init->value()) : 0;
  const auto bytewise = [&]<class R>(R reduction) {
    typename R::Value init{};
    for (std::size_t i = 0; i < sizeof init; ++i) init.bytes[i] = k + i;
    return std::make_shared<detail::TypedReduction<R, detail::Typed<R, typename R::Value>>>(
        reduction, c.init ? std::optional(init) : std::nullopt);
  };
  if (c.user == UserOperator::affine) return {bytewise(Affine()), Group<Affine>::reduce};
  if (c.user == UserOperator::tally) return {bytewise(Tally()), Group<Tally>::reduce};
  if (c.user == UserOperator::finished) return {bytewise(Finished()), nullptr};
  using Types = detail::Typed<Paired, typename Paired::Value, typename Paired::Value>;
  return {std::make_shared<detail::TypedReduction<Paired, Types>>(
              Paired(), c.init ? std::optional<std::uint64_t>(k) : std::nullopt),
          nullptr};
}

}  // namespace

CaseOperator operator_of(const Case& c) {
  switch (c.element.size) {
    case 1: return of_size<Affine1, Tally1, Paired1, Finished1>(c);
    case 3: return of_size<Affine3, Tally3, Paired3, Finished3>(c);
    case 6: return of_size<Affine6, Tally6, Paired6, Finished6>(c);
    case 12: return of_size<Affine12, Tally12, Paired12, Finished12>(c);
    case 88: return of_size<Affine88, Tally88, Paired88, Finished88>(c);
    default:
      throw Unsupported(detail::concat(
          "the spec's operators are compiled for 1, 3, 6, 12 and 88 bytes, not ", c.element.size));
  }
}

}  // namespace flipfold::conformance
