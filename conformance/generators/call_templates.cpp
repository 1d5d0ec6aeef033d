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

}  // namespace

std::vector<CallTemplate> call_templates(const Kernel& kernel) {
  std::vector<CallTemplate> templates = kernel.op ? for_reduction() : for_reverse();
  if (kernel.path != Path::whole) return templates;
  // With one output, a case has room for half as many needles, and costs half as much.
  for (CallTemplate& call_template : templates) {
    if (call_template.proportions != balanced) call_template.proportions = many_terms;
    if (call_template.dims == none) call_template.dims = fewest;
  }
  return templates;
}

}  // namespace flipfold::conformance
