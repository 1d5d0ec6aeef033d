#include "judge/invariance.hpp"

#include <fmt/format.h>

#include <map>

#include "cases/rows.hpp"
#include "cases/values.hpp"

namespace flipfold::conformance {
namespace {

constexpr const char* clause = "call.batch_invariant";
/// Two trees agree on a row about half of the time, so one row would miss much.
constexpr int drawn_outputs = 6;

/// The elements of one output, in the source or in a side that is broadcast to it.
Place elements_of(const Place& view, const Case& c, const Index& offsets, std::int64_t output) {
  if (offsets.empty()) return place_of_row(view, c, output);
  const std::vector<bool> named = named_dims(c);
  const std::int64_t inner = element_count(
      {c.shape.begin() + (std::ranges::find(named, true) - named.begin()) + 1, c.shape.end()});
  const std::int64_t segments = std::ssize(offsets) - 1;
  const std::int64_t segment = output / inner % segments;
  Place row = place_of_row(view, c, output / inner / segments * inner + output % inner);
  row.first += offsets[segment] * row.strides[0] * row.element.size;
  row.shape[0] = offsets[segment + 1] - offsets[segment];
  return row;
}

/// The same call on one row of this many terms, as the target declares it.
std::optional<Case> call_on_one_row(const Case& c, std::int64_t terms,
                                    std::span<const Support> supports) {
  Case alone;
  alone.op = c.op;
  alone.element = c.element;
  alone.map = c.map;
  alone.init = c.init;
  alone.dtype = c.dtype ? c.dtype : c.out_type;
  alone.exact = c.exact;
  alone.correction = c.correction;
  alone.skip_nan = c.skip_nan;
  alone.batch_invariant = true;
  alone.form = c.form == Form::allocating ? c.form : Form::into;
  if (c.where) alone.where.emplace();
  if (c.weights) alone.weights.emplace();
  for (Index shape{terms}; shape.size() <= std::max<std::size_t>(c.shape.size(), 1);
       shape.insert(shape.begin(), 1)) {
    alone.shape = shape;
    for (const std::optional<Index>& dims : {std::optional(Index{-1}), std::optional<Index>()}) {
      alone.dims = dims;
      if (support_for(supports, alone) != nullptr) return alone;
    }
  }
  return std::nullopt;
}

}  // namespace

Judgement judge_outputs_alone(Target& target, const Case& c, const Memory& before,
                              const Memory& after) {
  const std::int64_t outputs = output_count(c);
  if (outputs == 0 || element_count(c.shape) == 0) return {};
  std::map<std::int64_t, Bytes> in_batch{{0, {}}, {outputs - 1, {}}};
  for (int i = 0; i < drawn_outputs; ++i)
    in_batch[static_cast<std::int64_t>(random_word(c.seed, i) %
                                       static_cast<std::uint64_t>(outputs))];
  for (auto& [output, results] : in_batch) results = output_of(after, c, output);
  const DType result_type = after.destination.element.dtype;  // The next call overwrites `after`.
  const Index offsets = segment_offsets(c);

  for (const auto& [output, results] : in_batch) {
    const std::int64_t terms = element_count(elements_of(before.source, c, offsets, output).shape);
    if (terms == 0) continue;
    const std::optional<Case> alone = call_on_one_row(c, terms, target.declaration().supports);
    if (!alone) return {Verdict::inconclusive, "not judged, since it declares no call on one row"};
    Case stored = *alone;
    stored.out_type = result_type;
    Memory memory = make_unfilled_memory(stored);
    const auto copy_row = [&](const Place& to, const Place& from) {
      const Place row = elements_of(from.broadcast_to(c.shape), c, offsets, output);
      write_row(memory, to, read_row(before, row));
    };
    copy_row(memory.source, before.source);
    if (c.where) copy_row(memory.where.value(), before.where.value());
    if (c.weights) copy_row(memory.weights.value(), before.weights.value());

    Memory got;
    const Outcome outcome = target.run(*alone, memory, got);
    if (outcome.status != Outcome::Status::done) {
      const Judgement ended = judge_outcome(outcome);
      return {ended.verdict, "for one output alone, " + ended.detail, clause, outcome.log};
    }
    if (const Bytes own = output_of(got, *alone, 0); own != results) {
      return {Verdict::fail,
              fmt::format("output {} is {}, and {} alone", output, describe_output(results, got),
                          describe_output(own, got)),
              clause};
    }
  }
  return {};
}

}  // namespace flipfold::conformance
