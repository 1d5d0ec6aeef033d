// The readers of state_fold-inl.h. One loads a vector from each of several places, and returns them
// as a batch of terms, with what selects or weighs each.
#if defined(FLIPFOLD_CPU_TERMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLIPFOLD_CPU_TERMS_INL_H
#undef FLIPFOLD_CPU_TERMS_INL_H
#else
#define FLIPFOLD_CPU_TERMS_INL_H
#endif

#include "cpu/simd/operator-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flipfold::detail::cpu::HWY_NAMESPACE {

/// Where a vector starts in a panel and in its side, or how far apart two such are.
struct Cursor {
  const std::byte* terms;
  const std::byte* side;
};
struct Distance {
  std::int64_t terms;
  std::int64_t side;
};

HWY_INLINE Cursor moved(Cursor at, Distance step, std::int64_t steps) {
  return {at.terms + steps * step.terms, at.side + steps * step.side};
}

/// Stands for a mask that is true in every lane, and costs nothing.
struct EveryLane {};

HWY_INLINE EveryLane both(EveryLane /*a*/, EveryLane /*b*/) { return {}; }
template <class M>
HWY_INLINE M both(EveryLane /*a*/, M b) {
  return b;
}
template <class M>
HWY_INLINE M both(M a, EveryLane /*b*/) {
  return a;
}
template <class M>
HWY_INLINE M both(M a, M b) {
  return hn::And(a, b);
}

/// A vector of terms, and the lanes of it that count.
template <class D, class Selected, bool Weighted = false>
struct Term {
  using V = hn::Vec<D>;
  static constexpr bool is_whole = std::is_same_v<Selected, EveryLane>;
  static constexpr bool is_weighted = Weighted;

  V x;
  V weight;  ///< 1 unless it is weighted.
  Selected selected;

  /// `value` in the lanes that count, and `otherwise` in the rest.
  HWY_INLINE V pick(V value, [[maybe_unused]] V otherwise) const {
    if constexpr (is_whole) {
      return value;
    } else {
      return hn::IfThenElse(selected, value, otherwise);
    }
  }
  HWY_INLINE V or_zero(V value) const {
    if constexpr (is_whole) {
      return value;
    } else {
      return hn::IfThenElseZero(selected, value);
    }
  }
};

/// Folds `make(k)` for each `k` below `Count`, as a tree.
template <int Count, int First = 0>
HWY_INLINE auto tree_of(const auto& make, const auto& join) {
  if constexpr (Count == 1) {
    return make(std::integral_constant<int, First>());
  } else {
    return join(tree_of<Count / 2, First>(make, join),
                tree_of<Count - Count / 2, First + Count / 2>(make, join));
  }
}

template <int Count>
HWY_INLINE auto sum_of(const auto& make) {
  return tree_of<Count>(make, [](auto a, auto b) FLIPFOLD_INLINED { return hn::Add(a, b); });
}

template <int Count>
HWY_INLINE auto max_of(const auto& make) {
  return tree_of<Count>(make, [](auto a, auto b) FLIPFOLD_INLINED { return hn::Max(a, b); });
}

/// The sum of a batch's weights, which is how many terms it has unless they are weighted.
template <class D, class T, std::size_t Count>
HWY_INLINE hn::Vec<D> weight_of(D d, std::array<T, Count>& terms) {
  if constexpr (T::is_whole && !T::is_weighted) {
    return hn::Set(d, Count);
  } else {
    auto sum = terms[0].or_zero(terms[0].weight);
    unrolled<Count - 1>([&](auto k) FLIPFOLD_INLINED {
      sum = terms[k + 1].pick(hn::Add(sum, terms[k + 1].weight), sum);
    });
    return sum;
  }
}

template <class From, class To, Extra Kind = Extra::none>
struct ReadTerms {
  using Lane = To;
  static constexpr std::int64_t in_size = sizeof(From);
  static constexpr std::int64_t side_size = Kind == Extra::mask      ? 1
                                            : Kind == Extra::weights ? in_size
                                                                     : 0;
  static constexpr bool is_plain = Kind == Extra::none;
  /// Enough that joining a batch to its total is a small share of the work.
  static constexpr int batch = has_vectors ? 8 : 1;

  /// Only the lanes in `valid` count.
  template <class D>
  static HWY_INLINE auto read(D d, Cursor at, auto valid, const KeyCode& code) {
    const hn::RebindToSigned<D> di;
    const auto x = load_as<From>(d, at.terms);
    const auto selected = [&]() FLIPFOLD_INLINED {
      if constexpr (Kind == Extra::gaps) {
        const auto magnitude = hn::BitCast(di, hn::Abs(x));
        return hn::RebindMask(d, hn::Lt(magnitude, broadcast(di, code.first_nan)));
      } else if constexpr (Kind == Extra::mask) {
        return hn::RebindMask(d, hn::Gt(load_bytes(di, at.side), hn::Zero(di)));
      } else {
        return EveryLane();
      }
    }();
    using Read = Term<D, decltype(both(valid, selected)), Kind == Extra::weights>;
    if constexpr (Kind == Extra::weights) {
      return Read{x, load_as<From>(d, at.side), both(valid, selected)};
    } else {
      return Read{x, hn::Set(d, 1), both(valid, selected)};
    }
  }

  template <class Operator, class D>
  static HWY_INLINE State<D, Operator::words> lift(D d, auto&& terms) {
    return Operator::lift(d, terms);
  }

 private:
  template <class D>
  static HWY_INLINE hn::Vec<D> load_bytes(D d, const std::byte* from) {
    if constexpr (sizeof(To) == 4) {
      return load_as<std::uint8_t>(d, from);
    } else {
      return hn::PromoteTo(d, load_as<std::uint8_t>(hn::Rebind<std::int32_t, D>(), from));
    }
  }
};

/// In memory, the words of one state lie side by side.
template <int Words, class D>
HWY_INLINE State<D, Words> load_states(D d, const std::byte* from) {
  return load_interleaved<Words>(d, reinterpret_cast<const hn::TFromD<D>*>(from));
}

template <int Words, class D>
HWY_INLINE void store_states(State<D, Words> s, D d, std::byte* to) {
  auto* const words = reinterpret_cast<hn::TFromD<D>*>(to);
  if constexpr (Words == 2) hn::StoreInterleaved2(s[0], s[1], d, words);
  if constexpr (Words == 3) hn::StoreInterleaved3(s[0], s[1], s[2], d, words);
  if constexpr (Words == 4) hn::StoreInterleaved4(s[0], s[1], s[2], s[3], d, words);
}

/// Reads the states that an earlier fold has left, and widens their words if they are integers.
template <class From, class To, int Words>
struct ReadStates {
  using Lane = To;
  static constexpr std::int64_t in_size = Words * sizeof(From);
  static constexpr std::int64_t side_size = 0;
  static constexpr bool is_plain = true;
  static constexpr int batch = 1;

  template <class D>
  static HWY_INLINE auto read(D d, Cursor at, auto valid, const KeyCode& /*code*/) {
    auto words = load_states<Words>(hn::Rebind<From, D>(), at.terms);
    return generated<Words>([&](auto w) FLIPFOLD_INLINED {
      if constexpr (std::is_same_v<From, To>) {
        return Term<D, decltype(valid)>{words[w], hn::Zero(d), valid};
      } else {
        return Term<D, decltype(valid)>{hn::PromoteTo(d, words[w]), hn::Zero(d), valid};
      }
    });
  }

  template <class Operator, class D>
  static HWY_INLINE State<D, Words> lift(D d, auto&& states) {
    return generated<Words>([&](auto w) FLIPFOLD_INLINED {
      return states[0][w].pick(states[0][w].x, Operator::identity(d)[w]);
    });
  }
};

}  // namespace flipfold::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
