#include "api/unrounded_sum.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "api/placement.hpp"
#include "core/default_arithmetic.hpp"
#include "core/text.hpp"

namespace flipfold::detail {
namespace {

using cpu::ExactTotals;

/// An array that a device could not add goes to the host in pieces of about this size.
constexpr std::int64_t piece_bytes = std::int64_t{16} << 20;

/// One array, once it and its options are checked.
class Addend {
 public:
  Addend(const RawView& source, const ReduceOptions& options, DType type)
      : source_(source.address(), source.layout()),
        options_(options),
        backend_(backend_of(source)),
        checked_(checked_reduction(Op::sum, source.layout(), options, type)),
        operands_{{}, source.address(), checked_knobs(options, backend_.info())},
        queue_(checked_queue(options.queue, backend_)) {
    if (!options.where) return;
    require_beside("where", *options.where, source);
    operands_.mask = options.where->address();
  }

  const CheckedReduction& checked() const { return checked_; }

  /// All but `init`.
  void add_terms_to(ExactTotals& totals) {
    if (source_.size() == 0) return;
    const ReducePlan plan = make_plan(totals.outputs());
    if (on_host(source_)) {
      operands_.totals = &totals;
      backend_.run({plan, operands_, queue_});
    } else if (!add_on_device(plan, totals)) {
      return add_by_way_of_host(totals);
    }
    if (!plan.recipe.selection.filters()) totals.count_for_all(plan.terms());
  }

 private:
  ReducePlan make_plan(std::int64_t outputs) const {
    CheckedReduction wide = checked_;
    wide.recipe.output = DType::f64;
    wide.recipe.has_init = false;
    const Layout words(is_complex(wide.type) ? DType::c128 : DType::f64, wide.shape);
    ReducePlan plan = plan_reduce(wide, words, source_.layout());
    plan.recipe.unrounded = true;
    plan.pair_stride = outputs * size_of(DType::f64);
    return plan;
  }

  /// False, with nothing added, if the device's words cannot hold every sum.
  bool add_on_device(const ReducePlan& plan, ExactTotals& totals) {
    const std::int64_t outputs = totals.outputs();
    backend_.check_may_allocate(queue_);
    const Array<double> stored(allocate(backend_, DType::f64, {unrounded_words, outputs}));
    operands_.destination = stored.view().address();
    Call call(plan, operands_, queue_);
    call.allocated = true;
    backend_.run(call);
    const Array<double> words = stored.download();
    const double* const high = words.data();
    const double* const low = high + outputs;
    const double* const lower = low + outputs;
    const double* const terms = lower + outputs;

    // No sum of f32s overflows an f64, so an infinity or a NaN is that of the terms.
    const auto is_special = [&](std::int64_t j) {
      return plan.recipe.work == DType::f32 && !std::isfinite(high[j]);
    };
    for (std::int64_t j = 0; j < outputs; ++j) {
      if (!is_special(j) && !std::isfinite(high[j] + low[j])) return false;
    }
    totals.add_terms(0, {high, low});
    totals.add_words(0, {low, lower});
    totals.add_words(0, {lower, terms});
    for (std::int64_t j = 0; plan.recipe.selection.filters() && j < outputs; ++j)
      totals.count(j, static_cast<std::int64_t>(terms[j]));
    return true;
  }

  /// The pieces are along the longest of the reduced dims.
  void add_by_way_of_host(ExactTotals& totals) const {
    const Shape& shape = source_.shape();
    int along = -1;
    for (int d = 0; d < shape.size(); ++d) {
      if (contains(checked_.dims, d) && (along < 0 || shape[d] > shape[along])) along = d;
    }
    const std::int64_t extent = along < 0 ? 1 : shape[along];
    const std::int64_t step = std::max<std::int64_t>(
        piece_bytes / (source_.size() / extent * source_.layout().element().size), 1);
    const CopyOptions copying{options_.threads, options_.pool};
    for (std::int64_t first = 0; first < extent; first += step) {
      const auto piece_of = [&](const AnyConstView& array) {
        return AnyArray(
            download(along < 0 ? array : array.slice(along, first, std::min(first + step, extent)),
                     copying));
      };
      ReduceOptions on_cpu = options_;
      on_cpu.queue = {};
      if (const OptionalInput& mask = options_.where) {
        on_cpu.where =
            piece_of(mask->restride(shape, broadcast_strides("where", mask->layout(), shape)));
      }
      const AnyArray piece = piece_of(source_);
      Addend(piece.view(), on_cpu, checked_.type).add_terms_to(totals);
    }
  }

  AnyConstView source_;
  const ReduceOptions& options_;
  Backend& backend_;
  CheckedReduction checked_;
  Operands operands_;
  Queue queue_;
};

void add_init(ExactTotals& totals, const Recipe& recipe) {
  for (std::int64_t j = 0; j < totals.outputs(); ++j) {
    const std::uint64_t bits = recipe.init[j & 1];
    totals.add(j, recipe.work == DType::f32 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                                            : std::bit_cast<double>(bits));
  }
  totals.count_for_all(1);
}

}  // namespace

std::int64_t outputs_of(DType type, const Shape& shape) {
  // Each output has limbs of 8 bytes, whose size must not overflow either.
  return Layout(is_complex(type) ? DType::c128 : DType::f64, shape).high() / size_of(DType::f64);
}

std::shared_ptr<ExactTotals> unrounded_sum(const RawView& source, const ReduceOptions& options,
                                           DType type, const Shape& shape) {
  if (options.segments) refuse("segments is given, but a partial sum takes none");
  if (options.dtype.value_or(type) != type)
    refuse("dtype is ", name(*options.dtype), ", but the partial sum's is ", name(type));
  const DefaultArithmetic arithmetic;
  ReduceOptions exactly = options;
  exactly.exact = true;
  checked_result_type(Op::sum, source.layout().element(), options.map, type, "PartialSum's type");
  Addend addend(source, exactly, type);
  if (addend.checked().shape != shape) {
    refuse("source has sums of shape ", to_string(addend.checked().shape),
           " along dims, but the partial sum has shape ", to_string(shape));
  }
  auto totals = std::make_shared<ExactTotals>(outputs_of(type, shape));
  addend.add_terms_to(*totals);
  if (options.init) add_init(*totals, addend.checked().recipe);
  return totals;
}

}  // namespace flipfold::detail
