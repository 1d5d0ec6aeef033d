// For your tests: looks for values on which an operator breaks a law that it claims. This header
// needs RapidCheck, and no other includes it.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "flipfold/custom.hpp"

namespace flipfold {
namespace detail {

template <class Total>
bool equal_totals(const Total& a, const Total& b) {
  if constexpr (std::equality_comparable<Total>) {
    return a == b;
  } else {
    static_assert(std::is_trivially_copyable_v<Total>, "give the type an ==");
    Total left = a;
    Total right = b;
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&left);
    __builtin_clear_padding(&right);
#endif
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return std::memcmp(&left, &right, sizeof left) == 0;
  }
}

}  // namespace detail

template <class Total>
struct LawOptions {
  /// A total that is said to change nothing, on either side. A reduction needs none, but an `init`
  /// is often meant to be one.
  std::optional<Total> identity = std::nullopt;
  /// By default ==, or else the bytes. Floats need a tolerance; so does padding, but under GCC.
  std::function<bool(const Total&, const Total&)> equal = detail::equal_totals<Total>;
  int trials = 1000;
  std::uint64_t seed = 0;
};

template <class Total>
struct Counterexample {
  std::string law;              ///< "associativity", "commutativity" or "identity".
  std::vector<Total> operands;  ///< Three, two or one: as small as `totals` could shrink them.
  Total left;  ///< What the law says are equal: (ab)c and a(bc), ab and ba, or a and what became of
               ///< it.
  Total right;
};

/// Checks associativity, commutativity if the reduction is declared so, and any identity.
template <UserReduction R, class Total>
std::optional<Counterexample<Total>> check_laws(
    R reduction, const rc::Gen<Total>& totals,
    const std::type_identity_t<LawOptions<Total>>& options = {}) {
  using Found = std::optional<Counterexample<Total>>;
  using Operands = std::tuple<Total, Total, Total>;
  const auto op = [&](Total a, Total b) {
    return static_cast<Total>(reduction.combine(std::move(a), std::move(b)));
  };
  const auto unless_equal = [&](const Counterexample<Total>& one) {
    return options.equal(one.left, one.right) ? Found() : Found(one);
  };

  std::vector<std::function<Found(const Total&, const Total&, const Total&)>> laws;
  laws.emplace_back([&](const Total& a, const Total& b, const Total& c) {
    return unless_equal({"associativity", {a, b, c}, op(op(a, b), c), op(a, op(b, c))});
  });
  if (R::flipfold_commutative) {
    laws.emplace_back([&](const Total& a, const Total& b, const Total&) {
      return unless_equal({"commutativity", {a, b}, op(a, b), op(b, a)});
    });
  }
  if (options.identity) {
    laws.emplace_back([&](const Total& a, const Total&, const Total&) {
      const Found on_the_left = unless_equal({"identity", {a}, a, op(*options.identity, a)});
      return on_the_left ? on_the_left
                         : unless_equal({"identity", {a}, a, op(a, *options.identity)});
    });
  }

  const rc::Gen<Operands> triples = rc::gen::tuple(totals, totals, totals);
  rc::Random random(options.seed);
  for (const auto& law : laws) {
    const auto breaks = [&](const Operands& operands) {
      return std::apply(law, operands).has_value();
    };
    for (int trial = 0; trial < options.trials; ++trial) {
      const rc::Shrinkable<Operands> drawn =
          triples(random.split(), trial % (rc::kNominalSize + 1));
      if (breaks(drawn.value()))
        return std::apply(law, rc::shrinkable::findLocalMin(drawn, breaks).first);
    }
  }
  return std::nullopt;
}

}  // namespace flipfold
