#include "generators/call_templates.hpp"

namespace flipfold::conformance {
namespace {

using enum DimSet;
using enum Feature;
using enum Length;
using enum Proportions;

std::vector<CallTemplate> for_reverse() {
  return {
      {many_terms, single, ragged, {negative_dims, offset, out_offset, long_range}},
      {many_terms, split, ragged, {offset, odd_block}, Form::in_place},
      {many_terms, split, ragged, {permuted, backwards, out_backwards, least_knobs}, Form::shared},
      {one_term, none, ragged, {out_backwards}},
      {many_terms, single, ragged, {negative_dims}, Form::in_place},
      {balanced, split, ragged, {unit_dim}},
      {balanced, high_rank, any_length, {permuted, offset}},
      {many_terms, fewest, round_length, {backwards, stepped}, Form::allocating},
      {balanced, split, ragged, {padded, out_stepped}, Form::into, true},
      {many_terms, single, any_length, {long_range}, Form::shared},
      {many_outputs, single, ragged, {long_range, offset}, Form::in_place},
      {balanced, split, ragged, {permuted}, Form::in_place},
      {one_term, fewest, ragged, {}},
  };
}

std::vector<CallTemplate> for_reduction() {
  return {
      {many_terms,
       fewest,
       ragged,
       {negative_dims, offset, out_offset, counted_init, odd_block, correction}},
      {many_terms, split, ragged, {negative_dims, permuted, backwards, least_knobs}},
      {one_term, none, ragged, {keepdims, out_backwards}},
      {many_terms, fewest, ragged, {square, losing_init, counted_init, offset}},
      {many_terms, fewest, round_length, {odd_block}, Form::allocating},
      {no_terms, fewest, ragged, {needed_init}},
      {balanced, high_rank, any_length, {permuted, offset}},
      {many_terms, split, ragged, {padded, out_stepped}, Form::into, true},
      {many_terms, fewest, ragged, {winning_init, counted_init, whole_correction}},
      {many_outputs, fewest, ragged, {}, Form::shared},
      {one_term, fewest, ragged, {out_stepped}},
      {many_terms, fewest, any_length, {stepped, odd_block}},
  };
}

/// Segments mostly have a kernel of their own, so they do not stand in for the other options.
std::vector<CallTemplate> for_selections() {
  using enum SideChoice;
  const auto with = [](Selections selections, SideChoice sides, CallTemplate call_template) {
    call_template.selections = selections;
    call_template.sides = sides;
    return call_template;
  };
  constexpr Selections whole{.where = true, .skip_nan = true, .weights = true, .indices = true};
  constexpr Selections all{true, true, true, true, true};
  return {
      with(whole, dense,
           {many_terms, split, ragged, {permuted, backwards, counted_init, correction}}),
      with(all, dense, {many_terms, single, ragged, {offset, counted_init}}),
      with({.where = true, .weights = true, .indices = true}, repeated,
           {many_terms, split, ragged, {negative_dims}}),
      with({.skip_nan = true, .indices = true}, drawn, {many_terms, fewest, ragged, {offset}}),
      with({.segments = true, .indices = true}, drawn,
           {many_terms, single, round_length, {counted_init, odd_block}}),
      with({.where = true, .indices = true}, by_output, {many_terms, fewest, ragged, {}}),
      with({.weights = true, .indices = true}, drawn,
           {many_terms, fewest, ragged, {backwards}, Form::allocating}),
      with({.where = true}, drawn, {many_terms, fewest, any_length, {square, least_knobs}}),
      with(whole, drawn, {many_outputs, fewest, ragged, {keepdims, out_stepped}}),
      with(all, drawn, {balanced, single, any_length, {permuted, offset}}),
  };
}

}  // namespace

std::vector<CallTemplate> call_templates(const Kernel& kernel) {
  std::vector<CallTemplate> templates = kernel.selects ? for_selections()
                                        : kernel.op    ? for_reduction()
                                                       : for_reverse();
  if (kernel.path != Path::whole) return templates;
  // With one output, a case has room for half as many needles, and costs half as much.
  for (CallTemplate& call_template : templates) {
    if (call_template.proportions != balanced) call_template.proportions = many_terms;
    if (call_template.dims == none) call_template.dims = fewest;
  }
  return templates;
}

}  // namespace flipfold::conformance
