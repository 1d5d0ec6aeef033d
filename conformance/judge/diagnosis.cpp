#include "judge/diagnosis.hpp"

#include <algorithm>
#include <map>

#include "core/reduce_plan.hpp"
#include "core/reverse_plan.hpp"
#include "flipfold/error.hpp"
#include "operators/operator_checks.hpp"

namespace flipfold::conformance {
namespace {

/// Longer than any example that needs no tile or vector to go wrong.
constexpr std::int64_t few_elements = 16;

/// Only the size of so large a case is shrunk. If it is still this large, the size is the cause.
constexpr std::int64_t huge_elements = std::int64_t{1} << 28;

std::string clause_of_refusal(const Case& c, const std::string& argument) {
  const std::int64_t rank = std::ssize(c.shape);
  if (argument == "dims") {
    const bool inside = std::all_of(c.dims->begin(), c.dims->end(),
                                    [&](std::int64_t d) { return -rank <= d && d < rank; });
    return inside ? "dims.duplicate" : "dims.bounds";
  }
  if (argument == "destination")
    return c.out_shape || c.out_type ? "destination.match" : "destination.distinct";
  if (argument == "empty" && c.user) return "custom.init";
  if (argument == "where" || argument == "weights" || argument == "segments") {
    if (!is_valid_recipe(c)) return argument == "weights" ? "select.refused" : "select.nothing";
    return argument == "segments" ? "select.segments.bounds" : "select." + argument;
  }
  if (argument == "type") {
    return c.element.dtype == DType::opaque ? "type.opaque"
           : is_complex(c.element.dtype)    ? "type.complex"
                                            : "reduce.bits";
  }
  const std::map<std::string, std::string> others{
      {"exact", "exact.refused"},        {"correction", "reduce.variance.divisor"},
      {"skip_nan", "select.refused"},    {"indices", "select.refused"},
      {"range", "reverse.range.bounds"}, {"rank", "view.rank"},
      {"dtype", "reduce.dtype"},         {"map", "reduce.map"},
      {"init", "reduce.init.refused"},   {"empty", "reduce.empty.extreme"}};
  return others.contains(argument) ? others.at(argument) : "knobs.range";
}

/// Of an option or a layout. Null if the call is a plain one.
const char* clause_of_call(const Case& c) {
  const std::int64_t rank = std::ssize(c.shape);
  if (has_selection(c)) return clause_of_selection(c);
  if (c.correction) return "reduce.variance.divisor";
  if (element_count(c.shape) == 0) return c.op ? "reduce.empty" : "reverse.empty";
  if (c.items_per_thread || c.block_size || c.threads) return "knobs.result";
  if (c.form == Form::shared) return "destination.overlap";
  if (c.range) return "reverse.range";
  if (c.init) return "reduce.init";
  if (c.map != Map::identity) return "reduce.map";
  if (c.source.strides || c.destination.strides) return "view.strides";
  if (c.source.offset != 0 || c.destination.offset != 0) return "view.start";
  if (c.form == Form::in_place) return "reverse.inplace";
  if (c.form == Form::allocating) return c.op ? "reduce.type" : "reverse.allocating";
  if (c.keepdims) return "reduce.shape";
  if (c.dims && c.dims->empty()) return "dims.none";
  if (c.dims && (!std::is_sorted(c.dims->begin(), c.dims->end()) || c.dims->front() < 0))
    return "dims.numbering";
  if (rank == 0 || rank > 4) return "view.rank";
  // A target may have no result type but the input's.
  return (c.dtype || c.out_type) && destination_element(c) != c.element ? "reduce.dtype" : nullptr;
}

bool has_literal(const Case& c, std::string_view part) {
  const auto has = [&](const std::string& literal) {
    return part == "-0" ? literal == part : literal.find(part) != std::string::npos;
  };
  return std::any_of(c.data.begin(), c.data.end(), has) ||
         std::any_of(c.plants.begin(), c.plants.end(),
                     [&](const Plant& plant) { return has(plant.literal); });
}

/// Of particular values of floats. Null if there are none.
const char* clause_of_floats(const Case& c) {
  if (!c.op) return nullptr;
  const FloatClauses& clauses = checks_of(*c.op).float_clauses;
  const bool drawn = c.data.empty();
  const bool nan =
      has_literal(c, "nan") || (drawn && (c.values == Values::special || c.values == Values::bits));
  const bool zero = has_literal(c, "-0") || (drawn && c.values == Values::zeros);
  if (nan && clauses.nan != nullptr) return clauses.nan;
  if (has_literal(c, "inf") && clauses.infinity != nullptr) return clauses.infinity;
  if (zero && clauses.minus_zero != nullptr) return clauses.minus_zero;
  return c.element.size == 2 ? clauses.half : nullptr;
}

const char* clause_of_exact_sum(const Case& c) {
  if (c.op == Op::mean || has_selection(c)) return "exact.mean";
  const char* const clause = clause_of_floats(c);
  return clause == nullptr || clause == std::string_view("reduce.half") ? "exact.rounding"
                                                                        : "exact.special";
}

const char* clause_of_user_operator(const Case& c) {
  if (c.element.size != plain_user_size) return "custom.size";
  if (c.group && c.shape[0] > 1) return "group.scratch";
  if (c.group) return c.shape[1] == element_count(*c.group) ? "group.reduce" : "group.joint";
  return c.init && c.user != UserOperator::finished ? "custom.init" : clause_of(*c.user);
}

const char* clause_of_operator(const Case& c, const Judgement& judgement) {
  const bool plain = c.data.empty() ? c.values == plain_values(c) : !c.op && c.data.front() == "1";
  const bool needs_length = plain && c.shape.size() <= 2 && element_count(c.shape) > few_elements;
  if (c.op) return checks_of(*c.op).clause(c, {plain, needs_length, judgement.is_inexact()});
  return needs_length ? "view.size" : plain ? "reverse.dims" : "reverse.bits";
}

}  // namespace

Values plain_values(const Case& c) { return c.op ? Values::whole : Values::positive; }

const char* clause_of_selection(const Case& c) {
  return c.weights             ? "select.weights"
         : !c.segments.empty() ? "select.segments"
         : c.where             ? "select.where"
         : c.skip_nan          ? "select.nan"
                               : "reduce.indices";
}

std::string diagnose(const Case& c, const Judgement& judgement, int max_block_size) {
  if (!judgement.clause.empty()) return judgement.clause;
  if (const auto invalid = invalid_arguments(c, max_block_size); !invalid.empty())
    return clause_of_refusal(c, invalid.front());
  if (element_count(c.shape) > huge_elements) return "view.size";
  if (c.user) return clause_of_user_operator(c);
  if (c.exact) return clause_of_exact_sum(c);
  if (const char* const clause = clause_of_call(c)) return clause;
  const DType type = c.element.dtype;
  if (type == DType::opaque) return "type.opaque";
  if (type == DType::boolean) return "type.bool";
  if (const char* const clause = is_float(type) || is_complex(type) ? clause_of_floats(c) : nullptr)
    return clause;
  return is_complex(type) && !judgement.is_inexact() ? "type.complex"
                                                     : clause_of_operator(c, judgement);
}

std::string path_kind(const Case& c) {
  if (!invalid_arguments(c, INT32_MAX).empty()) return "invalid";
  if (element_count(c.shape) == 0) return "empty";
  if (c.user) return c.group ? "group" : "custom";
  return std::string(name(path_of(c)));
}

std::string plan_kind(const Case& c) {
  if (std::string path = path_kind(c); path != name(path_of(c)) || has_selection(c)) return path;
  const auto layout = [](Element element, const Index& shape, const Placement& placement) {
    return Layout(element, shape, placement.strides.value_or(row_major_strides(shape)));
  };
  const Layout source = layout(c.element, c.shape, c.source);
  const bool in_place = c.form == Form::in_place;
  const Layout destination =
      in_place ? source : layout(destination_element(c), destination_shape(c), c.destination);
  std::string kind = "empty";
  if (c.op) {
    const detail::CheckedReduction checked =
        detail::checked_reduction(*c.op, source, reduce_options(c), destination.element().dtype);
    kind = detail::reduce_kind_names[static_cast<std::size_t>(
        plan_reduce(checked, destination, source).kind)];
  } else {
    const detail::ReversePlan plan = plan_reverse(
        destination, source, detail::checked_flips(c.shape, reverse_options(c)), in_place);
    if (!plan.moves.empty())
      kind = detail::move_kind_names[static_cast<std::size_t>(
          plan.moves[in_place ? 0 : plan.moves.size() - 1].kind)];
  }
  std::replace(kind.begin(), kind.end(), ' ', '_');
  return kind;
}

}  // namespace flipfold::conformance
