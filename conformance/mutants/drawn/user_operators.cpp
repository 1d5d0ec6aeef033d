// The users' operators `affine`, `tally` and `paired`.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "kernels.hpp"
#include "plan.hpp"
#include "stretches.hpp"

namespace flipfold::drawn {
namespace {

/// Empty until it has a term, since these operators have no identity.
using Value = std::vector<std::uint8_t>;

/// The second array of `paired`.
View mirrored_along_first_dim(View view) {
  if (!view.dims.empty() && view.dims[0].extent != 0) view.flip_source(view.dims[0]);
  return view;
}

class UserReduction {
 public:
  UserReduction(const Call& call, const View& view, const Draw& draw)
      : draw_(draw),
        affine_(call.user_operator == "affine"),
        paired_(call.user_operator == "paired"),
        element_bytes_(view.element_bytes),
        plan_(view, needs_copy(call, draw), true, draw),
        term_(call.destination.element_bytes),
        totals_(draw.is(Fault::none) ? 1 : draw.lanes) {
    if (paired_)
      second_.emplace(mirrored_along_first_dim(view), needs_copy(call, draw), true, draw);
    if (!call.init) return;
    const auto number = static_cast<std::uint8_t>(std::stod(*call.init));
    init_.resize(term_.size());
    std::iota(init_.begin(), paired_ ? init_.begin() + 1 : init_.end(), number);
  }

  void run() {
    std::array<Offsets, 3> tables;
    for (std::int64_t first = 0; first < plan_.outputs.count(); first += batch) {
      const std::int64_t count = std::min(batch, plan_.outputs.count() - first);
      const Run in = plan_.outputs.run(first, count, &Dim::in, tables[0]);
      const Run out = plan_.outputs.run(first, count, &Dim::out, tables[1]);
      const Run second = paired_ ? second_->outputs.run(first, count, &Dim::in, tables[2]) : in;
      for (std::int64_t j = 0; j < count; ++j) {
        fold_threads(in[j], second[j]);
        join_threads();
        std::memcpy(plan_.destination + out[j], result_.data(), result_.size());
      }
    }
  }

 private:
  void combine(Value& total, const Value& later) const {
    if (total.empty()) {
      total = later;
      return;
    }
    std::uint8_t* const a = total.data();
    const std::uint8_t* const b = later.data();
    for (std::size_t i = 0, carry = 0, size = later.size(); i < size; ++i) {
      const std::size_t scale = b[i] >> 4;
      const std::size_t sum = a[i] + b[i] + carry;
      a[i] = affine_ ? (a[i] >> 4) * scale << 4 | (a[i] * scale + b[i]) % 16 : sum;
      if (paired_) carry = sum >> 8;
    }
  }

  void map(const std::byte* x, const std::byte* y) {
    Word sum = 0;
    for (std::int64_t i = 0; i < element_bytes_; ++i) {
      const auto byte = std::to_integer<Word>(x[i]);
      if (paired_) {
        sum += byte * (std::to_integer<Word>(y[i]) + 1);
      } else {
        term_[i] = affine_ ? byte | 16 : 3 * byte + 1;
      }
    }
    if (paired_) std::memcpy(term_.data(), &sum, sizeof sum);
  }

  void fold_threads(std::int64_t offset, std::int64_t second_offset) {
    for (Value& total : totals_) total.clear();
    const std::int64_t terms = plan_.terms.count();
    const std::int64_t share = divide_up(terms, std::ssize(totals_));
    for (std::int64_t first = 0, thread = 0, taken = 0; first < terms; first += batch) {
      const std::int64_t count = std::min(batch, terms - first);
      const auto places = [&](const Plan& plan, std::int64_t start, Offsets& table) {
        return plan.source(start, plan.terms.run(first, count, &Dim::in, table), table);
      };
      const Places x = places(plan_, offset, term_offsets_[0]);
      const Places y = paired_ ? places(*second_, second_offset, term_offsets_[1]) : x;
      for (std::int64_t i = 0; i < count; ++i) {
        map(x[i], y[i]);
        combine(totals_[draw_.is(Fault::striped) ? (first + i) % draw_.lanes : thread], term_);
        if (++taken < share) continue;
        taken = 0;
        ++thread;
      }
    }
  }

  void join_threads() {
    const std::size_t exchanged = draw_.is(Fault::whole_words) ? term_.size() / 4 * 4
                                  : draw_.is(Fault::few_words) ? sizeof(Word)
                                                               : term_.size();
    const auto take = [&](std::size_t to, std::size_t from) {
      for (std::size_t i = exchanged; i < totals_[from].size(); ++i) totals_[from][i] = 0;
      combine(totals_[to], totals_[from]);
    };
    if (draw_.is(Fault::halves)) {
      for (std::size_t half = totals_.size() / 2; half > 0; half /= 2) {
        for (std::size_t t = 0; t < half; ++t) take(t, t + half);
      }
    } else {
      for (std::size_t t = 1; t < totals_.size(); ++t) take(0, t);
    }
    result_ = init_;
    combine(result_, totals_[0]);
  }

  const Draw& draw_;
  bool affine_;
  bool paired_;
  std::int64_t element_bytes_;
  Plan plan_;
  std::optional<Plan> second_;
  Value init_;
  Value term_;
  Value result_;
  std::vector<Value> totals_;  ///< One for each thread.
  std::array<Offsets, 2> term_offsets_;
};

}  // namespace

void reduce_with_user_operator(const Call& call, const View& view, const Draw& draw) {
  if (view.count(false) != 0) UserReduction(call, view, draw).run();
}

}  // namespace flipfold::drawn
