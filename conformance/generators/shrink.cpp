#include "generators/shrink.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "flipfold/error.hpp"
#include "generators/edits.hpp"
#include "judge/diagnosis.hpp"

namespace flipfold::conformance {
namespace {

/// In small cases. A few elements that lie far apart cost as much as all that lie between them.
std::int64_t cost_of(const Case& c) {
  std::int64_t span = element_count(c.shape);
  for (std::size_t d = 0; c.source.strides && d < c.shape.size(); ++d)
    span = std::max(span, element_count({c.shape[d], std::abs((*c.source.strides)[d])}) / 4);
  return 1 + span / 100'000;
}

/// With each long run of equal elements cut in the same ratio as a dim was.
Case with_shorter_runs(Case c, std::int64_t from, std::int64_t to) {
  const auto shorten = [&](std::int64_t& run) {
    const double ratio =
        static_cast<double>(to) / static_cast<double>(std::max<std::int64_t>(from, 1));
    run = std::max<std::int64_t>(std::llround(static_cast<double>(run) * ratio), 1);
  };
  shorten(c.run);
  for (const auto& [name, member] : sides) {
    if (std::optional<Side>& side = c.*member) shorten(side->run);
  }
  return c;
}

class Shrinker {
 public:
  Shrinker(const Case& c, const Judgement& judgement, const Trial& test, std::int64_t budget)
      : best_{c, judgement},
        test_(test),
        invalid_(invalid_arguments(c, INT32_MAX)),
        budget_(budget + std::min<std::int64_t>(8 * cost_of(c), 4'000)) {
    tried_.insert(to_string(c));
  }

  Shrunk run() {
    divide_extents();
    drop_all_features();
    focus_on_the_wrong_output();
    divide_extents();
    for (std::string last; budget_ > 0 && last != to_string(now());) {
      last = to_string(now());
      drop_selections();
      drop_features();
      simplify_values();
      drop_dims();
      shorten_extents();
      lower_numbers();
    }
    list_elements();
    return best_;
  }

 private:
  const Case& now() const { return best_.smallest; }

  /// Takes the candidate if it fails in the same way.
  bool attempt(const Case& candidate) {
    const std::string line = to_string(candidate);
    if (budget_ < cost_of(candidate) || !tried_.insert(line).second) return false;
    try {
      parse_case(line);
    } catch (const InvalidArgument&) {
      return false;
    }
    // An empty list of dims is a feature, and no way to have fewer.
    if (candidate.dims == Index{} && now().dims != Index{}) return false;
    if (invalid_arguments(candidate, INT32_MAX) != invalid_) return false;
    const Judgement judgement = test_(candidate);
    if (judgement.verdict != Verdict::unsupported) budget_ -= cost_of(candidate);
    budget_ -= judgement.verdict == Verdict::timeout ? 100
               : judgement.verdict == Verdict::crash ? 3
                                                     : 0;
    if (judgement.verdict != best_.judgement.verdict || judgement.clause != best_.judgement.clause)
      return false;
    best_ = {candidate, judgement};
    return true;
  }

  bool attempt(const std::function<void(Case&)>& change) {
    Case candidate = now();
    change(candidate);
    return attempt(candidate);
  }

  /// The first indices of a dim or, if it matters where the elements are, the last.
  bool attempt_extent(std::size_t d, std::int64_t extent) {
    const Case c = now();
    const bool placed = !c.plants.empty() || c.data.size() > 1 || c.range;
    return attempt(cropped(c, d, 0, extent)) ||
           attempt(with_shorter_runs(cropped(c, d, 0, extent), c.shape[d], extent)) ||
           (placed && attempt(cropped(c, d, c.shape[d] - extent, extent)));
  }

  /// First of all, since every later try of a large case would be slow.
  void divide_extents() {
    for (const std::int64_t factor : {1024, 32, 4}) {
      for (std::size_t d = 0; d < now().shape.size(); ++d) {
        while (cost_of(now()) > 2 && now().shape[d] >= 2 * factor &&
               attempt_extent(d, now().shape[d] / factor)) {
        }
      }
    }
  }

  /// Most faults need none, and one try then saves many.
  void drop_all_features() {
    Case plain = with_plain_dims(now());
    plain.items_per_thread = plain.block_size = plain.threads = std::nullopt;
    plain.twice = plain.tight = plain.keepdims = false;
    plain.destination = {};
    Case bare = plain;
    bare.source = {};
    bare.range.reset();
    bare.init.reset();
    bare.map = Map::identity;
    if (!attempt(bare)) attempt(plain);
  }

  /// Keeps only the wrong output's needles, and then only that output and one beside it.
  void focus_on_the_wrong_output() {
    if (!now().op || !now().segments.empty() || !best_.judgement.wrong) return;
    const auto output = [&] { return best_.judgement.wrong->position / results_of(now()); };
    if (!now().plants.empty()) attempt(with_plants_of(now(), output()));
    if (!best_.judgement.wrong || now().plants.empty()) return;
    Case c = now();
    const std::vector<bool> named = named_dims(c);
    std::int64_t rest = output();
    for (std::size_t d = c.shape.size(); d-- > 0;) {
      if (named[d]) continue;
      const std::int64_t extent = c.shape[d];
      if (extent > 2) c = cropped(c, d, std::min(rest % extent, extent - 2), 2);
      rest /= extent;
    }
    attempt(c);
  }

  void drop_selections() {
    attempt([](Case& c) { c.correction.reset(); });
    if (!has_selection(now())) return;
    attempt([](Case& c) { c.indices = false; });
    attempt([](Case& c) { c.skip_nan = false; });
    attempt([](Case& c) { c.masked.reset(); });
    attempt([](Case& c) {
      c.where.reset();
      c.masked.reset();
    });
    attempt([](Case& c) { c.weights.reset(); });
    attempt([](Case& c) { c.segments.clear(); });
    for (const auto& side : sides) {
      const auto simplify = [&](const auto& change) {
        if (now().*side.second) attempt([&](Case& c) { change((c.*side.second).value()); });
      };
      simplify([](Side& one) { one.placement = {}; });
      simplify([](Side& one) { one = {one.data, one.run, one.values}; });
      simplify([](Side& one) { one = {{"1"}, 1, Values::random, one.shape, one.placement}; });
    }
    for (std::size_t i = now().segments.size(); i-- > 0;) {
      if (now().segments.size() > 2 &&
          attempt([&](Case& c) { c.segments.erase(c.segments.begin() + i); }))
        continue;
      attempt([&](Case& c) { c.segments[i] = {c.segments[i].stop}; });
    }
  }

  void drop_features() {
    for (const auto& knob : knobs) attempt([&](Case& c) { (c.*knob.second).reset(); });
    attempt([](Case& c) { c.twice = c.tight = false; });
    attempt([](Case& c) { c.form = Form::into; });
    attempt([](Case& c) { c.destination = {}; });
    attempt([](Case& c) { c.source = {}; });
    for (const auto side : {&Case::destination, &Case::source}) {
      attempt([&](Case& c) { (c.*side).strides.reset(); });
      attempt([&](Case& c) { (c.*side).offset = 0; });
    }
    attempt([](Case& c) { c.exact = false; });
    attempt([](Case& c) { c.batch_invariant = false; });
    attempt([](Case& c) { c.group.reset(); });
    if (now().group) attempt([](Case& c) { c.group = Index{element_count(*c.group)}; });
    attempt([](Case& c) { c.range.reset(); });
    attempt([](Case& c) { c.init.reset(); });
    attempt([](Case& c) { c.map = Map::identity; });
    attempt([](Case& c) { c.dtype = c.out_type = std::nullopt; });
    attempt([](Case& c) { c.keepdims = false; });
    attempt(with_plain_dims(now()));
    attempt([](Case& c) { c.dims.reset(); });
    if (now().dims && now().dims->empty() && !now().shape.empty())
      attempt([](Case& c) { c.dims = Index{0}; });
    for (std::size_t i = now().dims ? now().dims->size() : 0; i-- > 0 && now().dims->size() > 1;) {
      attempt([&](Case& c) { c.dims->erase(c.dims->begin() + i); });
    }
    if (std::count(now().shape.begin(), now().shape.end(), 0) != 0) {
      attempt([](Case& c) { std::replace(c.shape.begin(), c.shape.end(), 0, 1); });
    }
  }

  void simplify_values() {
    const auto plain = [](Case& c) {
      c.data.clear();
      c.run = 1;
      c.cancelling = false;
      c.plants.clear();
      c.values = plain_values(c);
    };
    attempt(plain);
    attempt([](Case& c) { c.seed = 0; });
    attempt([](Case& c) { c.run = 1; });
    for (std::size_t period = 1; period <= 3 && period < now().data.size(); ++period)
      attempt([&](Case& c) { c.data.resize(period); });
    for (std::size_t i = now().plants.size(); i-- > 0;)
      attempt([&](Case& c) { c.plants.erase(c.plants.begin() + i); });
    if (now().user) attempt([](Case& c) { c.element = Element::opaque(plain_user_size); });
    const DType type = now().element.dtype;
    if (type == DType::f32 || type == DType::i32) return;
    const auto retype = [](DType to) {
      return [to](Case& c) {
        for (std::optional<DType>* const result : {&c.dtype, &c.out_type}) {
          if (*result == c.element.dtype) *result = to;
        }
        c.element = to;
      };
    };
    const bool real = is_float(type) || is_complex(type);
    if (!attempt(retype(real ? DType::f32 : DType::i32)) && type == DType::boolean)
      attempt(retype(DType::u8));
  }

  void drop_dims() {
    for (std::size_t d = now().shape.size(); d-- > 0 && now().shape.size() > 1;) {
      if (now().shape[d] > 1) attempt_extent(d, 1);
      if (now().shape[d] == 1 && attempt(without_dim(now(), d))) continue;
      if (d > 0) attempt(merged(now(), d - 1));
    }
    if (now().shape.empty()) {
      attempt([](Case& c) {
        c.shape = {1};
        c.dims.reset();
        c.source.strides = c.destination.strides = std::nullopt;
      });
    }
  }

  /// By powers of two, which keep a length's remainder by any smaller tile.
  static void descend(std::int64_t value, std::int64_t least,
                      const std::function<bool(std::int64_t)>& accepts) {
    for (const std::int64_t small : {least, least + 1, least + 2}) {
      if (small >= value || accepts(small)) return;
    }
    for (auto step = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(value)));
         step > 0; step /= 2) {
      if (value - step > least && accepts(value - step)) value -= step;
    }
  }

  void shorten_extents() {
    for (std::size_t d = 0; d < now().shape.size(); ++d) {
      descend(now().shape[d], 1, [&](std::int64_t extent) { return attempt_extent(d, extent); });
    }
  }

  void lower_numbers() {
    if (now().group && now().group->size() == 1) {
      descend(now().group->front(), 1, [&](std::int64_t size) {
        return attempt([&](Case& c) {
          if (c.shape[1] == c.group->front()) c = cropped(c, 1, 0, size);  // The same collective.
          c.group = Index{size};
        });
      });
    }
    for (const auto& knob : knobs) {
      descend((now().*knob.second).value_or(0), 1, [&](std::int64_t value) {
        return attempt([&](Case& c) { c.*knob.second = value; });
      });
    }
    for (const auto side : {&Case::destination, &Case::source}) {
      descend((now().*side).offset, 1, [&](std::int64_t offset) {
        return attempt([&](Case& c) { (c.*side).offset = offset; });
      });
      if (!(now().*side).strides) continue;
      const Index strides = *(now().*side).strides;
      const Index shape = side == &Case::source ? now().shape : destination_shape(now());
      for (const auto& [step, padding] : {std::pair{1, 0}, {1, 1}, {2, 0}}) {
        const Index compact = compacted(strides, shape, step, padding);
        if (compact == strides || attempt([&](Case& c) { (c.*side).strides = compact; })) break;
      }
    }
  }

  /// A person reads a few small numbers more easily than a seed. A reduction's plain values stay
  /// for now, since they tell diagnosis that the fault does not depend on the data.
  void list_elements() {
    const std::int64_t count = element_count(now().shape);
    if (count == 0 || count > listed_elements) return;
    budget_ = std::max(budget_, 2 * count + 2);
    if (now().data.empty() && now().values == plain_values(now())) {
      if (now().op) return;
      attempt([&](Case& c) {
        for (std::int64_t i = 1; i <= count; ++i) c.data.push_back(std::to_string(i));
        c.values = Values::random;
        c.seed = 0;
      });
      return;
    }
    if (!attempt(with_listed_data(now())) && std::ssize(now().data) != count) return;
    for (std::size_t i = 0; i < now().data.size(); ++i) {
      if (now().data[i] != "0" && !attempt([&](Case& c) { c.data[i] = "0"; }) && now().op) {
        attempt([&](Case& c) { c.data[i] = "1"; });
      }
    }
    drop_dims();
    shorten_extents();
  }

  Shrunk best_;
  const Trial& test_;
  std::vector<std::string> invalid_;
  std::int64_t budget_;
  std::set<std::string> tried_;
};

}  // namespace

Shrunk shrink(const Case& c, const Judgement& judgement, const Trial& test, std::int64_t budget) {
  return Shrinker(c, judgement, test, budget).run();
}

}  // namespace flipfold::conformance
