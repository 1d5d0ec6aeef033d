#include "generators/ladder.hpp"

namespace flipfold::conformance {
namespace {

using enum DimSet;
using enum Feature;
using enum Length;
using enum Proportions;

std::vector<Rung> for_reverse() {
  return {
      {many_terms, single, ragged, {negative_dims, offset, out_offset, long_range}},
      {many_terms, split, ragged, {offset, odd_block}, Form::in_place},
      {many_terms, split, ragged, {permuted, backwards, out_backwards, least_knobs}, Form::shared},
      {one_term, none, ragged, {out_backwards}},
      {many_terms, single, ragged, {negative_dims}, Form::in_place},
      {balanced, high_rank, any_length, {permuted, offset}},
      {many_terms, fewest, round_length, {backwards, stepped}, Form::allocating},
      {balanced, split, ragged, {padded, out_stepped}, Form::into, true},
      {many_terms, single, any_length, {long_range}, Form::shared},
      {many_outputs, single, ragged, {long_range, offset}, Form::in_place},
      {balanced, split, ragged, {permuted}, Form::in_place},
      {one_term, fewest, ragged, {}},
  };
}

std::vector<Rung> for_reduction() {
  return {
      {many_terms, fewest, ragged, {negative_dims, offset, out_offset, counted_init, odd_block}},
      {many_terms, split, ragged, {negative_dims, permuted, backwards, least_knobs}},
      {one_term, none, ragged, {keepdims, out_backwards}},
      {many_terms, fewest, ragged, {square, losing_init, counted_init, offset}},
      {many_terms, fewest, round_length, {odd_block}, Form::allocating},
      {no_terms, fewest, ragged, {needed_init}},
      {balanced, high_rank, any_length, {permuted, offset}},
      {many_terms, split, ragged, {padded, out_stepped}, Form::into, true},
      {many_terms, fewest, ragged, {winning_init, counted_init}},
      {many_outputs, fewest, ragged, {}, Form::shared},
      {one_term, fewest, ragged, {out_stepped}},
      {many_terms, fewest, any_length, {stepped, odd_block}},
  };
}

}  // namespace

std::vector<Rung> ladder_of(const Kernel& kernel) {
  std::vector<Rung> rungs = kernel.op ? for_reduction() : for_reverse();
  if (kernel.path != Path::whole) return rungs;
  // With one output, a case has room for half as many needles, and costs half as much.
  for (Rung& rung : rungs) {
    if (rung.proportions != balanced) rung.proportions = many_terms;
    if (rung.dims == none) rung.dims = fewest;
  }
  return rungs;
}

}  // namespace flipfold::conformance
