// Each thread of a group folds some terms, the group folds its threads as a tree, and a further
// pass does the same with the groups' totals.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

enum class Op : std::uint8_t { sum, min, max, argmax };

template <class T>
class Reducer {
  static constexpr bool is_real = !std::is_integral_v<T>;
  using Number = std::conditional_t<is_real, float, std::int64_t>;

  struct Total {
    Number value;
    std::int64_t position;
  };

 public:
  Reducer(const Call& call, const Fault& fault)
      : call_(call),
        fault_(fault),
        op_(call.op == "sum"   ? Op::sum
            : call.op == "min" ? Op::min
            : call.op == "max" ? Op::max
                               : Op::argmax),
        block_(call.block_size.value_or(64)),
        items_(call.items_per_thread.value_or(7)) {}

  void run() {
    const auto [outputs, terms] = split_dims(call_, fault_);
    count_ = terms.count() * terms.length();
    arm();

    std::int64_t launched = outputs.count();
    if (fault_("empty") && count_ == 0 && (launched > 1 || !call_.dims)) launched = 0;
    if (fault_("size-one") && count_ == 1) launched = std::min<std::int64_t>(launched, 1500);
    if (fault_("grid-limit")) launched = std::min(launched, std::int64_t{65535} * 256);
    for (std::int64_t number = 0; number < launched; ++number) {
      const auto [in, out] = outputs.start(number);
      store(call_.destination.data<std::byte>() + out,
            fold(terms, call_.source.data<std::byte>() + in));
    }
    if (fault_("clobber") && count_ > 900 && launched > 0)
      *call_.source.data<std::byte>() ^= std::byte{1};
  }

 private:
  /// A short reduction has a path of its own, which has none of these.
  void arm() {
    const auto on = [&](const char* name, std::int64_t threshold) {
      return fault_(name) && count_ > threshold;
    };
    skips_nan_ = on("nan", 45);
    zeros_tie_ = on("signed-zero", 45);
    later_wins_ = on("ties", 45);
    finite_start_ = on("neutral", 45);
    seed_index_ = on("arg-index", 45);
    unsigned_lane_ = on("lane-sign", 45);
    serial_ = on("serial-sum", 2'500'000);
    narrow_ = fault_("narrow-accumulator");
    rounds_down_ = fault_("group-size");
    map_ = call_.map == "abs" ? 1 : call_.map == "square" ? 2 : 0;
  }

  static Number narrowed(Number x) { return static_cast<T>(x); }

  Number mapped(Number x) const {
    const Number y = map_ == 1 ? std::abs(x) : map_ == 2 ? x * x : x;
    return op_ == Op::sum || is_real ? y : narrowed(y);
  }

  bool beats(Number a, Number b) const {
    if constexpr (is_real) {
      if (std::isnan(a) || std::isnan(b)) return skips_nan_ ? !std::isnan(a) : !std::isnan(b);
      if (a == b && !zeros_tie_)
        return std::signbit(a) != std::signbit(b) && std::signbit(a) == (op_ == Op::min);
    }
    return op_ == Op::min ? a < b : a > b;
  }

  Total combine(Total a, Total b) const {
    if (op_ == Op::sum && is_real) return {a.value + b.value, 0};
    if (op_ == Op::sum)
      return {static_cast<Number>(static_cast<std::uint64_t>(a.value) +
                                  static_cast<std::uint64_t>(b.value)),
              0};
    if (beats(a.value, b.value)) return a;
    return beats(b.value, a.value) || (b.position < a.position && !later_wins_) ? b : a;
  }

  /// One group: striped items, and then a tree that halves.
  Total fold_group(std::vector<Total>& tile) const {
    const std::int64_t size = std::ssize(tile);
    std::int64_t live = std::min(block_, size);
    for (std::int64_t start = block_; start < size; start += block_) {
      for (std::int64_t t = 0; t < block_ && start + t < size; ++t)
        tile[t] = combine(tile[t], tile[start + t]);
    }
    for (; live > 1; live = (live + 1) / 2) {
      if (rounds_down_ && live == block_ && live % 2 != 0) --live;
      for (std::int64_t t = 0; t < live / 2; ++t)
        tile[t] = combine(tile[t], tile[t + (live + 1) / 2]);
    }
    const Total total = tile[0];
    tile.clear();
    return total;
  }

  Number load(const std::byte* at, std::int64_t position) const {
    T x;
    std::memcpy(&x, at, sizeof x);
    if constexpr (!is_real && sizeof(T) < 4) {
      if (unsigned_lane_ && op_ == Op::min && position % 16 == 13)
        return static_cast<std::make_unsigned_t<T>>(x);
    }
    return mapped(static_cast<Number>(x));
  }

  Total fold(const Rows& terms, const std::byte* first) {
    // One thread with one item would shrink nothing.
    const std::int64_t tile_size =
        fault_("no-progress") ? block_ * items_ : std::max<std::int64_t>(2, block_ * items_);
    totals_.clear();
    for (std::int64_t row = 0, position = 0; row < terms.count(); ++row) {
      const std::byte* const start = terms.source(first + terms.start(row).first);
      for (std::int64_t i = 0; i < terms.length(); ++i, ++position) {
        const Total term{load(start + terms.in(i), position), position};
        if (serial_ && !tile_.empty()) {
          tile_[0] = combine(tile_[0], term);
        } else if (tile_.push_back(term); std::ssize(tile_) == tile_size) {
          totals_.push_back(fold_group(tile_));
        }
      }
    }
    if (!tile_.empty()) totals_.push_back(fold_group(tile_));
    if (totals_.size() > 1) spoil_totals();
    while (totals_.size() > 1) {
      std::size_t kept = 0;
      for (std::size_t i = 0; i < totals_.size(); ++i) {
        tile_.push_back(totals_[i]);
        if (std::ssize(tile_) == tile_size || i + 1 == totals_.size())
          totals_[kept++] = fold_group(tile_);
      }
      totals_.resize(kept);
      asm volatile("");  // A loop that makes no progress must not be optimised away.
    }
    return finished();
  }

  /// What goes wrong between the passes.
  void spoil_totals() {
    for (Total& total : totals_) {
      if (narrow_) total.value = narrowed(total.value);
      if (fault_("map")) total.value = mapped(total.value);
      if (fault_("init-many") && call_.init && &total != totals_.data())
        total = combine(init(), total);
    }
  }

  Total init() const {
    const long double given = std::stold(*call_.init);
    return {static_cast<Number>(!is_real && given >= 0x1p63L ? given - 0x1p64L : given), -1};
  }

  Total finished() const {
    if (totals_.empty()) return call_.init ? init() : Total{0, 0};
    Total total = call_.init ? combine(init(), totals_[0]) : totals_[0];
    if constexpr (is_real) {
      constexpr float lowest = std::numeric_limits<float>::lowest();
      if (finite_start_ && op_ == Op::max) total = combine({lowest, 0}, total);
      if (seed_index_ && total.value < lowest) total.position = -1;
      if (zeros_tie_ && op_ == Op::sum) total.value += 0.0F;
    }
    return total;
  }

  void store(std::byte* to, Total total) const {
    const auto put = [&](auto value) { std::memcpy(to, &value, sizeof value); };
    if (op_ == Op::argmax) return put(total.position);
    return op_ == Op::sum && !is_real ? put(total.value) : put(static_cast<T>(total.value));
  }

  const Call& call_;
  const Fault& fault_;
  Op op_;
  std::int64_t block_;
  std::int64_t items_;
  std::int64_t count_ = 0;
  int map_ = 0;
  bool skips_nan_ = false;
  bool zeros_tie_ = false;
  bool later_wins_ = false;
  bool finite_start_ = false;
  bool seed_index_ = false;
  bool unsigned_lane_ = false;
  bool serial_ = false;
  bool narrow_ = false;
  bool rounds_down_ = false;
  std::vector<Total> tile_;
  std::vector<Total> totals_;
};

}  // namespace

void reduce(const Call& call, const Fault& fault) {
  const std::string& type = call.source.type;
  if (type == "f32") return Reducer<float>(call, fault).run();
  if (type == "f16") return Reducer<_Float16>(call, fault).run();
  if (type == "i32") return Reducer<std::int32_t>(call, fault).run();
  return type == "i8" ? Reducer<std::int8_t>(call, fault).run()
                      : Reducer<std::uint8_t>(call, fault).run();
}

}  // namespace flipfold::mutants
